"""Ends the leases of raters who have gone away."""

from django.utils import timezone

from raters.models import Assignment
from raters.services.queue.leases import give_back
from scoring.models import Batch
from scoring.services.coding.ledger import ledger_for


def end_expired_leases() -> None:
    """Others could take such a response anyway, but the cascade passed it by and has to be told."""
    live = Assignment.objects.filter(state=Assignment.State.OPEN, kind=Assignment.Kind.LIVE)
    expired = live.exclude(response__leased_until__gt=timezone.now()).exclude(
        response__batch__state=Batch.State.LOADING
    )
    for assignment in expired:
        with ledger_for(assignment.subsample_id):
            # Its rater may have come back and taken it again.
            if expired.filter(pk=assignment.pk).exists():
                give_back(assignment)
