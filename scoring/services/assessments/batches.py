"""Opens a loaded batch, and closes a finished one."""

from collections import Counter
from dataclasses import dataclass

from django.db import transaction
from django.db.models import Count
from django.utils import timezone
from django.utils.translation import gettext as _

from scoring.cascade.records import Json
from scoring.errors import OmethiError
from scoring.models import Assessment, Batch, Code, Subsample, Tally, User
from scoring.models.assessments import SETTINGS
from scoring.services.activity import log
from scoring.services.coding.ledger import Cell, add_to_tally, lock_subsamples
from scoring.services.coding.rescoring import request_routing, request_training
from scoring.services.coding.tallies import count_responses, counts, counts_by
from scoring.services.figures.audit import standings


@dataclass(frozen=True)
class Concern:
    """Something that closing would make final: `waiting`, `flagged`, `unconfirmed`, `below` or `outdated`."""

    subsample: Subsample
    kind: str
    count: int

    def to_json(self) -> Json:
        where = {"item": self.subsample.item.key, "language": self.subsample.language}
        return {**where, "kind": self.kind, "count": self.count}


def open_batch(batch: Batch, *, tallies: list[Tally] | None = None, append: bool = False) -> Batch:
    """Show a loaded batch to every reader at once, start its scoring, and return the batch that holds its responses.

    A caller that is already in a transaction counts the `tallies` before it. With `append`, a small batch joins the
    open one of its name: alone, each would owe its own minimum of audits.
    """
    tallies = count_responses(batch) if tallies is None else tallies
    subsamples = Subsample.objects.filter(pk__in={tally.subsample_id for tally in tallies})
    with transaction.atomic():
        lock_subsamples(subsamples)
        namesakes = Batch.objects.filter(assessment=batch.assessment, name=batch.name, state=Batch.State.OPEN)
        host = namesakes.select_for_update(no_key=True).last() if append else None
        if not Batch.objects.filter(pk=batch.pk, state=Batch.State.LOADING).update(state=Batch.State.OPEN):
            message = _("Batch “%(name)s” was removed while it loaded. Import the file again.")
            raise OmethiError(message % {"name": batch.name})
        batch.state = Batch.State.OPEN
        # History may bring a code that was merged away. It stands, but the cascade must not learn to give it.
        for code in Code.objects.filter(item__assessment=batch.assessment, retired=True):
            batch.responses.filter(subsample__item=code.item_id, code=code.value, imported=True).update(excluded=True)
        if host:
            batch.responses.update(batch=host)
            Batch.objects.filter(pk=batch.pk).delete()
            for tally in tallies:
                cell = Cell(tally.subsample_id, host.pk, tally.imported, tally.source, tally.reason)
                add_to_tally(cell, tally.count, tally.audited, tally.second_codings)
        else:
            Tally.objects.bulk_create(tallies)
        request_routing(subsamples)
        request_training(subsamples.filter(pk__in={tally.subsample_id for tally in tallies if tally.imported}))
    return host or batch


def closing_concerns(batch: Batch) -> list[Concern]:
    by_subsample = counts_by(batch.assessment, "subsample_id", batch)
    flagged = Counter(dict(batch.responses.filter(flagged=True).values_list("subsample_id").annotate(Count("pk"))))
    subsamples = Subsample.objects.filter(pk__in=by_subsample).select_related("item")
    audited, concerns = standings(batch.assessment, batch=batch), []
    for subsample in subsamples.defer("transformer_part", "reference_part").order_by("item__key", "language"):
        total = by_subsample[subsample.pk]
        found = {"waiting": total.backlog, "flagged": flagged[subsample.pk]}
        if total.machine:
            found[audited.get((subsample.pk, batch.pk), "unconfirmed")] = total.machine
            found.pop("confirmed", None)
            if subsample.unrouted or (subsample.stale and not subsample.pinned_version_id):
                found["outdated"] = total.machine
        concerns += [Concern(subsample, kind, count) for kind, count in found.items() if count]
    return concerns


@transaction.atomic
def close_batch(batch: Batch, *, actor: User | None) -> None:
    """Make its codes final. Responses that still wait stay without a code, and leave the queue."""
    subsamples = Subsample.objects.filter(tallies__batch=batch)
    # Every writer locks subsamples before a batch, or two could deadlock.
    lock_subsamples(subsamples)
    settings = Assessment.objects.values(*SETTINGS).get(pk=batch.assessment_id)
    closing = {"state": Batch.State.CLOSED, "closed_at": timezone.now(), "settings_at_close": settings}
    if not Batch.objects.filter(pk=batch.pk, state=Batch.State.OPEN).update(**closing):
        raise OmethiError(_("Batch “%(name)s” is already closed.") % {"name": batch.name})
    lock_subsamples(subsamples)  # A delivery may have just added one.
    batch.refresh_from_db(fields=closing)
    batch.responses.filter(wanted__gt=0).update(wanted=0, leased_until=None)
    total = counts(batch.assessment, batch)
    summary = f"Closed batch “{batch.name}”: {total.responses} responses, {total.deferred} of them without a code."
    log(batch.assessment, actor, "batch.closed", summary)
