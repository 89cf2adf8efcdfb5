"""Opens a loaded batch."""

from django.db import transaction
from django.utils.translation import gettext as _

from scoring.errors import OmethiError
from scoring.models import Batch, Subsample, Tally
from scoring.services.coding.ledger import add_tallies, lock_subsamples
from scoring.services.coding.rescoring import request_routing, request_training


def open_batch(batch: Batch, *, tallies: list[Tally], append: bool = False) -> Batch:
    """Show a loaded batch to every reader at once, start its scoring, and return the batch that holds its responses.

    The caller counts the `tallies` before any transaction. With `append`, a small batch joins the open one of its
    name: alone, each would owe its own minimum of audits.
    """
    subsamples = Subsample.objects.filter(pk__in={tally.subsample_id for tally in tallies})
    with transaction.atomic():
        lock_subsamples(subsamples)
        namesakes = Batch.objects.filter(assessment=batch.assessment, name=batch.name, state=Batch.State.OPEN)
        host = namesakes.select_for_update(no_key=True).last() if append else None
        if not Batch.objects.filter(pk=batch.pk, state=Batch.State.LOADING).update(state=Batch.State.OPEN):
            message = _("Batch “%(name)s” was removed while it loaded. Import the file again.")
            raise OmethiError(message % {"name": batch.name})
        batch.state = Batch.State.OPEN
        if host:
            batch.responses.update(batch=host)
            Batch.objects.filter(pk=batch.pk).delete()
            add_tallies(tallies, host)
        else:
            Tally.objects.bulk_create(tallies)
        request_routing(subsamples)
        request_training(subsamples.filter(pk__in={tally.subsample_id for tally in tallies if tally.imported}))
    return host or batch


def from_an_archive(batch: Batch) -> bool:
    """It has the human codes alone, which are the harder responses, so its means compare with none."""
    return bool(batch.mapping.get("archived"))
