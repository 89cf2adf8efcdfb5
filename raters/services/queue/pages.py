"""Which responses a rater may be given on a page of like ones. Nothing here writes."""

from django.db.models import Exists, OuterRef, Q, QuerySet
from django.utils import timezone

from raters.models import Assignment
from raters.services.queue.candidates import unseen_by
from scoring.cascade.records import UNROUTED_RANK, Reason
from scoring.models import Item, Member, Response, Subsample

_UNSAMPLED = Q(reason__in=(Reason.UNTRAINED, Reason.UNCERTAIN, Reason.PAUSED)) & Q(
    in_sample=False, audited=False, raters_needed=1, codings=0
)


def codes_by_groups(member: Member, item: Item) -> bool:
    return member.works_alone if item.by_groups is None else item.by_groups


def free_for(member: Member, subsample: Subsample) -> QuerySet[Response]:
    """Routed responses in the queue's order, less those that the rater has set aside: these come singly at the end."""
    free = Response.objects.free(timezone.now()).filter(subsample=subsample, rank__lt=UNROUTED_RANK)
    skipped = Assignment.objects.filter(response=OuterRef("pk"), user=member.user_id, skipped_at__isnull=False)
    return unseen_by(member.user_id, free.filter(~Exists(skipped))).order_by("rank", "pk")


def ordinary(member: Member, subsample: Subsample) -> QuerySet[Response]:
    """Those that are in no sample, and so may go on a page."""
    return free_for(member, subsample).filter(_UNSAMPLED, exemplar=None)


def blind(member: Member, subsample: Subsample) -> QuerySet[Response]:
    """Those that must be coded singly."""
    return free_for(member, subsample).filter(~_UNSAMPLED, exemplar=None)


def offers_pages(member: Member, subsample: Subsample) -> bool:
    return codes_by_groups(member, subsample.item) and ordinary(member, subsample).exists()
