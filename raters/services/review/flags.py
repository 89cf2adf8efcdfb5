"""Closes raters' flags."""

from django.db.models import QuerySet
from django.utils import timezone

from raters.models import Assignment, Flag
from scoring.models import Assessment, Batch, User
from scoring.services.coding.ledger import ledger_for
from scoring.services.coding.ratings import set_flagged


def open_flags(assessment: Assessment) -> QuerySet[Flag]:
    """A flag on live work is also over once its response has been adjudicated or sent back."""
    flags = Flag.objects.filter(resolved_at=None, assignment__subsample__item__assessment=assessment)
    flags = flags.exclude(assignment__response__batch__state=Batch.State.LOADING)
    return flags.exclude(assignment__kind=Assignment.Kind.LIVE, assignment__response__flagged=False)


def close_flag(flag: Flag, *, actor: User | None) -> None:
    """Close a flag without coding. With its last flag closed, a response that still needs a rater is queued again."""
    assignment = flag.assignment
    with ledger_for(assignment.subsample_id):
        Flag.objects.filter(pk=flag.pk, resolved_at=None).update(resolved_at=timezone.now(), resolved_by=actor)
        live = Flag.objects.filter(assignment__response=assignment.response_id, assignment__kind=Assignment.Kind.LIVE)
        if assignment.kind == Assignment.Kind.LIVE and not live.filter(resolved_at=None).exists():
            set_flagged(assignment.response_id, False)
