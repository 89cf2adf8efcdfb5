"""What leads tell a rater: the answers to their flags, and the rulings that went against their codes."""

from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Any

from django.db.models import Exists, F, OuterRef, Q, QuerySet, Subquery
from django.utils import timezone

from raters.models import Assignment, Exemplar
from scoring.cascade.records import Source
from scoring.models import Member, Purpose, Rating, Response

KEPT = timedelta(days=60)
MOST_SHOWN = 50
Kind, State, Use = Assignment.Kind, Assignment.State, Exemplar.Use


@dataclass(frozen=True)
class LeadReply:
    assignment: Assignment
    at: datetime
    ruling: str
    """The lead's code. Empty if there is none, or none that the rater may know."""

    @property
    def unread(self) -> bool:
        return self.assignment.reply_read_at is None or self.assignment.reply_read_at < self.at


def write_reply(response: Response, text: str, *, with_ruling: bool) -> None:
    """Call it before the flags close. Words that explained an earlier ruling do not stay beside a new one."""
    readers = Q(flag__isnull=False, flag__resolved_at=None)
    if with_ruling:
        readers |= Q(kind__in=(Kind.LIVE, Kind.PILOT), state__in=(State.CODED, State.FLAGGED))
    if text or (with_ruling and response.source == Source.ADJUDICATION):
        Assignment.objects.filter(readers, response=response).update(reply=text)


def drop_words_of_rulings(response_ids: list[int]) -> None:
    """For a door that replaces rulings and takes no words."""
    rulings = Rating.objects.filter(response__in=response_ids, purpose=Purpose.ADJUDICATION, withdrawn_at=None)
    Assignment.objects.filter(response__in=rulings.values("response")).update(reply="")


def replies_to(member: Member) -> list[LeadReply]:
    """The unread first, led by those in words, then the newest. They follow the rulings, whichever door gave them."""
    user, since = member.user.pk, timezone.now() - KEPT
    own = Assignment.objects.filter(user=user, subsample__item__assessment=member.assessment_id)
    # A ruling or a sending back ends a flag on live work, even where nobody closed it.
    answered = Q(flag__resolved_at__isnull=False) & ~Q(flag__resolved_by=user)
    answered |= Q(flag__resolved_at=None, kind=Kind.LIVE, response__flagged=False)
    differs = Q(kind=Kind.LIVE, rating__withdrawn_at=None) & ~Q(rating__code=F("response__code"))
    # A merge renames a pilot's answers and its exemplar's code, but not the code in a closed batch.
    differs |= Q(kind=Kind.PILOT) & ~Q(code=F("response__code")) & ~Q(code=F("exemplar__code"))
    flagged = own.filter(answered, flag__created_at__gt=since)
    overruled = own.filter(differs, state=State.CODED, coded_at__gt=since, response__source=Source.ADJUDICATION)
    replies = {}
    for one in _with_rulings(overruled, user):
        if one.ruled_at and not one.withheld:
            replies[one.pk] = LeadReply(one, one.ruled_at, one.response.code)
    for one in _with_rulings(flagged, user):
        ruled_at = None if one.withheld else one.ruled_at
        at = max(filter(None, (one.flag.created_at, one.flag.resolved_at, ruled_at)))
        replies[one.pk] = LeadReply(one, at, one.response.code if ruled_at else "")
    return sorted(
        replies.values(), key=lambda one: (one.unread, one.unread and bool(one.assignment.reply), one.at), reverse=True
    )


def read_replies(member: Member) -> tuple[list[LeadReply], int]:
    """The first replies, which count as read from now on, and how many unread ones are left."""
    now, replies = timezone.now(), replies_to(member)
    shown = replies[:MOST_SHOWN]
    Assignment.objects.filter(pk__in=[one.assignment.pk for one in shown if one.unread]).update(reply_read_at=now)
    return shown, sum(reply.unread for reply in replies[MOST_SHOWN:])


def _with_rulings(assignments: QuerySet[Assignment], user_id: int) -> QuerySet[Any]:
    """A ruling is withheld while somebody may still be coding that response blind, or be tested on it."""
    response = OuterRef("response")
    rulings = Rating.objects.filter(response=response, purpose=Purpose.ADJUDICATION, withdrawn_at=None)
    tests = Exemplar.objects.filter(response=response, retired=False, use__in=(Use.QUALIFYING, Use.CHECK, Use.ANCHOR))
    held = Assignment.objects.filter(response=response, state=State.OPEN, response__leased_until__gt=timezone.now())
    return assignments.select_related("response__subsample__item", "flag").annotate(
        ruled_at=Subquery(rulings.exclude(user=user_id).values("created_at")[:1]),
        withheld=Exists(tests) | Exists(held) | ~Q(kind__in=(Kind.LIVE, Kind.PILOT)),
    )
