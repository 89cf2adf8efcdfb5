"""Which subsamples and responses a rater may be given, best first. Nothing here writes."""

from collections import defaultdict
from datetime import date, datetime, timedelta
from itertools import chain
from typing import Any, NamedTuple

from django.db.models import Exists, OuterRef, Q, QuerySet, Subquery
from django.utils import timezone

from raters.models import Assignment, Seat
from scoring.cascade.languages import speaks
from scoring.cascade.records import UNROUTED_RANK, Reason
from scoring.cascade.routing.queue_order import Tier
from scoring.models import Decision, Member, Rating, Response, Subsample, User
from scoring.services.accounts.access import item_ids_of
from scoring.services.prepared import prepared

AT_WORK = timedelta(minutes=5)
SKIP = timedelta(minutes=10)
"""How long a skipped response stays away from its rater, unless they run out of others."""
WINDOW = 60
"""How far down a subsample's queue a rater looks: far enough that a room of raters does not collide."""


class Candidate(NamedTuple):
    id: int
    match_key: str
    rank: float


def subsamples_of(member: Member) -> QuerySet[Subsample]:
    """`access.coded_by` as a query, so that a rater's cost does not grow with other people's languages."""
    if member.pk is None:
        return Subsample.objects.none()
    every = Subsample.objects.filter(item__assessment=member.assessment_id)
    languages = [tag for tag in every.values_list("language", flat=True).distinct() if speaks(member.languages, tag)]
    items = item_ids_of(member.pk)
    named = Q(item__in=items) | Q(item__domain__in=member.domains) if items or member.domains else Q()
    return every.filter(named, language__in=languages)


def unseen_by(user_id: int, responses: QuerySet[Response]) -> QuerySet[Response]:
    """Leave out what the rater has rated or met as an exemplar. One that was sent back may come to them again."""
    rated = Rating.objects.filter(response=OuterRef("pk"), user=user_id, withdrawn_at=None)
    met = Assignment.objects.filter(response=OuterRef("pk"), user=user_id).exclude(kind=Assignment.Kind.LIVE)
    returned = Decision.objects.filter(response=OuterRef("pk"), reason=Reason.RETURNED)
    return responses.filter(~Exists(rated), ~Exists(met) | Exists(returned), flagged=False)


def _free_for(user_id: int, now: datetime, skipped_since: datetime) -> QuerySet[Response]:
    skipped = Assignment.objects.filter(response=OuterRef("pk"), user=user_id, skipped_at__gt=skipped_since)
    return unseen_by(user_id, Response.objects.free(now)).filter(~Exists(skipped)).order_by("rank")


@prepared
def _window(subsample_id: int, user_id: int, now: datetime, skipped_since: datetime) -> QuerySet[Response, Any]:
    free = _free_for(user_id, now, skipped_since).filter(subsample=subsample_id)
    return free.values_list(*Candidate._fields)[:WINDOW]


def subsamples_with_work(member: Member, subsamples: QuerySet[Subsample], item_id: int | None) -> list[int]:
    """Ids of those with a free response: routed work first, then the rater's item, priority, deadline and samples."""
    now, languages = timezone.now(), dict(subsamples.values_list("pk", "language"))
    heads = (_heads(member.assessment_id, tag, member.user_id, now, now - SKIP) for tag in set(languages.values()))
    order = {
        pk: (rank >= UNROUTED_RANK, item != item_id, -priority, deadline or date.max, rank >= Tier.GROUP_OPENERS, item)
        for pk, item, priority, deadline, rank in chain.from_iterable(heads)
        if rank is not None and pk in languages
    }
    return sorted(sorted(order), key=order.__getitem__)


@prepared
def _heads(assessment_id: int, language: str, user_id: int, now: datetime, since: datetime) -> QuerySet[Subsample, Any]:
    head = Subquery(_free_for(user_id, now, since).filter(subsample=OuterRef("pk")).values("rank")[:1])
    subsamples = Subsample.objects.filter(item__assessment=assessment_id, language=language)
    return subsamples.annotate(head=head).values_list("pk", "item_id", "priority", "deadline", "head")


def free_responses(member: Member, subsample: Subsample) -> list[Candidate]:
    """The head of a subsample's queue. A group's opener that is better left to another rater moves back."""
    now = timezone.now()
    window = [Candidate(*row) for row in _window(subsample.pk, member.user.pk, now, now - SKIP)]
    openers = {one.match_key for one in window if int(one.rank) == Tier.GROUP_OPENERS}
    if not openers or window[0].rank < Tier.GROUP_OPENERS:
        return window
    left = _left_to_others(member, subsample, openers)
    # They stay ahead of the groups' remainders, which their codes will release.
    return sorted(window, key=lambda one: (one.rank >= Tier.GROUP_REMAINDERS, one.match_key in left))


def _left_to_others(member: Member, subsample: Subsample, keys: set[str]) -> set[str]:
    """Groups that the rater holds a response of, or has coded one of while a colleague at work has not."""
    met: dict[str, set[int]] = defaultdict(set)
    left = set()
    states = (Assignment.State.OPEN, Assignment.State.CODED)
    assignments = Assignment.objects.filter(subsample=subsample, match_key__in=keys, state__in=states)
    for key, user_id, state in assignments.values_list("match_key", "user_id", "state").distinct():
        met[key].add(user_id)
        if user_id == member.user_id and state == Assignment.State.OPEN:
            left.add(key)
    at_work = set(_seated(subsample.pk, timezone.now() - AT_WORK))
    return left | {key for key, users in met.items() if member.user_id in users and at_work - users}


@prepared
def _seated(subsample_id: int, since: datetime) -> QuerySet[Seat, int]:
    return Seat.objects.filter(subsample=subsample_id, seen_at__gt=since).values_list("member__user_id", flat=True)


def skipped_responses(user: User, subsamples: QuerySet[Subsample]) -> QuerySet[Assignment]:
    """The rater's skips that are still free, oldest first."""
    free = unseen_by(user.pk, Response.objects.free(timezone.now())).filter(pk=OuterRef("response_id"))
    skips = Assignment.objects.filter(user=user, state=Assignment.State.SKIPPED, subsample__in=subsamples)
    return skips.filter(Exists(free), kind=Assignment.Kind.LIVE).order_by("skipped_at")
