"""Closes a batch, and says beforehand what that would make final."""

from collections import Counter
from dataclasses import dataclass
from enum import StrEnum

from django.db import transaction
from django.db.models import Count, QuerySet
from django.utils import timezone
from django.utils.translation import gettext as _

from scoring.cascade.records import Json
from scoring.cascade.routing.verdicts import VerdictState
from scoring.errors import OmethiError
from scoring.models import Assessment, Batch, Job, Response, Subsample, User
from scoring.models.assessments import SETTINGS
from scoring.services.activity import log
from scoring.services.coding.audits import restore_machine_codes, withheld_codes
from scoring.services.coding.ledger import leave_queue, ledger_for, lock_subsamples
from scoring.services.coding.merging import finish_merges, unfinished_merges
from scoring.services.coding.rescoring import request_pooling, request_verdicts
from scoring.services.coding.tallies import counts, counts_by
from scoring.services.verdicts.pools import verdicts_of


class ConcernKind(StrEnum):
    """Gravest first."""

    BELOW = "below"
    WAITING = "waiting"
    FLAGGED = "flagged"
    OUTDATED = "outdated"
    UNCONFIRMED = "unconfirmed"
    DIFFERING = "differing"


@dataclass(frozen=True)
class Concern:
    """Some responses of one subsample that a coordinator should know of."""

    subsample: Subsample
    kind: str
    count: int

    @property
    def blocks(self) -> bool:
        return self.kind != ConcernKind.DIFFERING

    def to_json(self) -> Json:
        where = {"item": self.subsample.item.key, "language": self.subsample.language}
        return {**where, "kind": self.kind, "count": self.count}


def closing_concerns(batch: Batch) -> list[Concern]:
    """Of a closed batch, what was left open. Machine codes that closing would give back count among the others."""
    is_open, by_subsample = batch.state == Batch.State.OPEN, counts_by(batch.assessment, "subsample_id", batch)
    flagged = _by_subsample(batch.responses.filter(flagged=True))
    differing = _by_subsample(batch.responses.differing())
    withheld = Counter(withheld_codes(batch).values_list("subsample", flat=True))
    states = {pk: verdict.state for verdict in verdicts_of(batch, withheld.elements()) for pk in verdict.machine_codes}
    subsamples = Subsample.objects.filter(pk__in=by_subsample).select_related("item")
    pooling = batch.assessment.jobs.filter(kind=Job.Kind.POOL).exclude(state=Job.State.DONE)
    unpooled = set(pooling.values_list("title", flat=True))
    concerns = []
    for subsample in subsamples.defer(*Subsample.LARGE).order_by("item__key", "language"):
        total, state = by_subsample[subsample.pk], states.get(subsample.pk)
        due = subsample.unrouted or subsample.outdated or (subsample.stale and not subsample.pinned_version_id)
        marked = total.machine + withheld[subsample.pk]
        due = due or subsample.language in unpooled
        found = {
            ConcernKind.BELOW: marked * (state == VerdictState.REFUTED),
            ConcernKind.WAITING: total.waiting,
            ConcernKind.FLAGGED: flagged[subsample.pk],
            ConcernKind.OUTDATED: total.machine * bool(is_open and due),
            ConcernKind.UNCONFIRMED: marked * (state == VerdictState.UNCONFIRMED),
            ConcernKind.DIFFERING: differing[subsample.pk],
        }
        concerns += [Concern(subsample, kind.value, count) for kind, count in found.items() if count]
    return concerns


@transaction.atomic
def close_if_ready(batch: Batch, *, force: bool, actor: User | None) -> list[Concern]:
    """Close it unless a concern blocks that, as `batch.state` then tells. Returns all concerns."""
    _lock(batch)
    concerns = closing_concerns(batch)
    if force or not any(concern.blocks for concern in concerns):
        close_batch(batch, actor=actor)
    return concerns


@transaction.atomic
def close_batch(batch: Batch, *, actor: User | None) -> None:
    """Make its codes final, each machine code with its verdict. What still waits stays without a code."""
    _lock(batch)
    for subsample in unfinished_merges(Subsample.objects.filter(tallies__batch=batch)):
        finish_merges(subsample)
    restored = list(withheld_codes(batch).values_list("subsample", flat=True))
    verdicts = verdicts_of(batch, restored)
    for subsample_id in sorted(set(restored)):
        with ledger_for(subsample_id) as ledger:
            restore_machine_codes(ledger, batch)
    batch.state, batch.closed_at = Batch.State.CLOSED, timezone.now()
    batch.settings_at_close = {name: getattr(batch.assessment, name) for name in SETTINGS}
    batch.verdicts_at_close = [verdict.to_json() for verdict in verdicts]
    batch.save(update_fields=["state", "closed_at", "settings_at_close", "verdicts_at_close"])
    # Another batch's last audits may have been held back while these responses waited.
    request_verdicts(Subsample.objects.filter(pk__in=batch.responses.filter(wanted__gt=0).values("subsample")))
    leave_queue(batch)
    if batch.assessment.policy.shares_evidence:  # The subsamples now weigh otherwise in their pools.
        for subsample in Subsample.objects.filter(tallies__batch=batch).select_related("item__assessment").distinct():
            request_pooling(subsample)
    total = counts(batch.assessment, batch)
    summary = f"Closed batch “{batch.name}”: {total.responses} responses, {total.deferred} of them without a code."
    if unconfirmed := sum(verdict.total for verdict in verdicts if verdict.state != VerdictState.CONFIRMED):
        summary += f" {unconfirmed} machine codes are marked as not confirmed."
    log(batch.assessment, actor, "batch.closed", summary)


def _lock(batch: Batch) -> None:
    """Every writer locks subsamples before a batch, or two could deadlock."""
    subsamples = Subsample.objects.filter(tallies__batch=batch)
    lock_subsamples(subsamples)
    if not Batch.objects.select_for_update(no_key=True).filter(pk=batch.pk, state=Batch.State.OPEN):
        raise OmethiError(_("Batch “%(name)s” is already closed.") % {"name": batch.name})
    lock_subsamples(subsamples)  # A delivery may have just added one.
    batch.assessment = Assessment.objects.get(pk=batch.assessment_id)


def _by_subsample(responses: QuerySet[Response]) -> Counter[int]:
    return Counter(dict(responses.values_list("subsample_id").annotate(Count("pk"))))
