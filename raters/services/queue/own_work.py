"""What a rater may know of their own work: what is left, what they gave, and why nothing is free."""

from dataclasses import dataclass
from datetime import datetime, timedelta

from django.db.models import QuerySet, Sum
from django.db.models.functions import Coalesce
from django.utils import timezone
from django.utils.translation import gettext as _

from raters.models import Assignment, Qualification
from raters.services.queue.candidates import subsamples_of, unseen_by
from raters.services.review.flags import open_flags
from scoring.models import Item, Member, Response, Subsample, Tally

RECENT = 20
RECENT_DAYS = 7
Kind, State = Assignment.Kind, Assignment.State


@dataclass(frozen=True)
class Pause:
    item: str
    since: datetime
    why: str


@dataclass(frozen=True)
class Obstacles:
    assigned: bool
    held_by_others: int
    flagged: int
    held_items: list[str]
    pauses: list[Pause]
    failed_items: list[str]
    unqualified_items: list[str]

    @property
    def blocked(self) -> bool:
        return bool(self.held_items or self.pauses or self.failed_items or self.unqualified_items)


def obstacles_of(member: Member) -> Obstacles:
    """Why the queue has nothing for this rater."""
    mine = subsamples_of(member)
    wanted = unseen_by(member.user.pk, Response.objects.open().filter(wanted__gt=0))
    leases = Assignment.objects.filter(state=State.OPEN, kind=Kind.LIVE, response__leased_until__gt=timezone.now())
    others = leases.exclude(user=member.user).values("response")
    waiting = mine.filter(pk__in=list(backlog(mine)))
    items = Item.objects.filter(pk__in=waiting.values("item"))
    own = Qualification.objects.filter(user=member.user)
    decided = own.exclude(state=Qualification.State.PENDING)
    demanding = items.filter(qualification_rules__required=True)
    return Obstacles(
        assigned=mine.exists(),
        held_by_others=wanted.filter(pk__in=others, subsample__in=mine.filter(held=False)).count(),
        flagged=open_flags(member.assessment).filter(assignment__user=member.user).count(),
        held_items=_keys(items.filter(pk__in=waiting.filter(held=True).values("item"))),
        pauses=pauses_of(member),
        failed_items=_keys(demanding.filter(pk__in=own.filter(state=Qualification.State.FAILED).values("item"))),
        unqualified_items=_keys(demanding.exclude(pk__in=decided.values("item"))),
    )


def pauses_of(member: Member) -> list[Pause]:
    own = Qualification.objects.filter(user=member.user.pk, item__assessment=member.assessment_id)
    paused = own.exclude(paused_at=None).select_related("item").order_by("paused_at")
    why: dict[str, str] = {
        Qualification.PauseCause.CHECKS: _("You missed too many of the checks that are mixed in with its responses."),
        Qualification.PauseCause.LEAD: _("A lead has paused you."),
    }
    return [Pause(one.item.key, one.paused_at, why.get(one.pause_cause, "")) for one in paused if one.paused_at]


def backlog(subsamples: QuerySet[Subsample] | list[int]) -> dict[int, int]:
    """How many responses wait for people, by subsample id. Those with none are left out."""
    deferred = Tally.objects.filter(subsample__in=subsamples, batch__state="open", count__gt=0).exclude(reason="")
    return dict(deferred.values("subsample").annotate(total=Sum("count")).values_list("subsample", "total"))


def recent_codes(member: Member) -> list[Assignment]:
    """The rater's last codes, flags and skips that they can still change, newest first."""
    since = timezone.now() - timedelta(days=RECENT_DAYS)
    own = Assignment.objects.filter(user=member.user, subsample__in=subsamples_of(member))
    own = own.exclude(kind__in=(Kind.PRACTICE, Kind.QUALIFYING)).select_related("response", "subsample__item", "flag")
    # Apart, so that an index finds the last of many thousand codes.
    coded = own.filter(state=State.CODED, coded_at__gt=since, rating__withdrawn_at=None).order_by("-coded_at")
    passed = own.filter(state__in=(State.FLAGGED, State.SKIPPED)).annotate(
        at=Coalesce("flag__created_at", "skipped_at")
    )
    timed = [(one.coded_at, one) for one in coded[:RECENT]]
    timed += [(one.at, one) for one in passed.filter(at__gt=since).order_by("-at")[:RECENT]]
    return [one for _at, one in sorted(timed, key=lambda pair: pair[0] or since, reverse=True)[:RECENT]]


def coded_today(member: Member) -> int:
    midnight = timezone.localtime().replace(hour=0, minute=0, second=0, microsecond=0)
    own = Assignment.objects.filter(user=member.user, subsample__item__assessment=member.assessment)
    return own.filter(state=State.CODED, coded_at__gte=midnight).count()


def guide_last_used(member: Member, subsample: Subsample) -> str:
    """The version of the guide under which the rater last coded in this subsample."""
    coded = Assignment.objects.filter(user=member.user, state=State.CODED, subsample=subsample)
    return coded.order_by("-coded_at").values_list("guide_version", flat=True).first() or ""


def _keys(items: QuerySet[Item]) -> list[str]:
    return list(items.values_list("key", flat=True))
