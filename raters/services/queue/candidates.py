"""Which subsamples and responses a rater may be given, best first. Nothing here writes."""

from collections import defaultdict
from collections.abc import Collection
from datetime import date, timedelta
from itertools import chain
from typing import Any, NamedTuple

from django.db.models import BooleanField, Q, QuerySet
from django.db.models.expressions import RawSQL
from django.utils import timezone

from raters.models import Assignment
from raters.models.assignments import SKIP
from scoring.cascade.languages import speaks
from scoring.cascade.records import UNROUTED_RANK
from scoring.cascade.routing.queue_order import Tier
from scoring.models import Member, Response, Subsample
from scoring.services.accounts.access import item_ids_of
from scoring.services.bulk import select_rows
from scoring.services.coding.ledger import RESPONSES, STATE_COLUMNS, State, state_from

AT_WORK = timedelta(minutes=5)
WINDOW = 60
"""How far down a subsample's queue a rater looks for a response that is not better left to a colleague."""

_UNSEEN = """NOT {r}.flagged
    AND ({r}.codings > 0 OR NOT EXISTS (
        SELECT 1 FROM raters_exemplar WHERE response_id = {r}.id AND "use" = 'pilot' AND NOT retired))
    AND NOT EXISTS (
        SELECT 1 FROM scoring_rating WHERE response_id = {r}.id AND user_id = {user} AND withdrawn_at IS NULL)
    AND (NOT EXISTS (SELECT 1 FROM raters_assignment
            WHERE response_id = {r}.id AND user_id = {user} AND kind NOT IN ('live', 'pilot'))
        OR {r}.codings > 0
        OR EXISTS (SELECT 1 FROM scoring_decision WHERE response_id = {r}.id AND reason = 'returned'))"""
"""It waits for no lead, and the rater has neither rated it nor met it as a test.

A test that is sent back or needs a second code comes again, since every rater may have met it.
"""

_FREE = f"""r.wanted > 0 AND b.state = 'open' AND (r.leased_until IS NULL OR r.leased_until <= %(now)s)
    AND {_UNSEEN.format(r="r", user="%(user)s")}"""
_SKIPPED = "raters_assignment WHERE response_id = r.id AND user_id = %(user)s AND skipped_at > %(since)s"
_QUEUE = f"FROM {RESPONSES} WHERE {_FREE} AND NOT EXISTS (SELECT 1 FROM {_SKIPPED})"


class Candidate(NamedTuple):
    state: State
    text: str
    context: str
    leased_before: bool


def subsamples_of(member: Member) -> QuerySet[Subsample]:
    """`access.coded_by` as a query, so that a rater's cost does not grow with other people's languages."""
    if member.pk is None:
        return Subsample.objects.none()
    every = Subsample.objects.filter(item__assessment=member.assessment_id)
    languages = [tag for tag in every.values_list("language", flat=True).distinct() if speaks(member.languages, tag)]
    items = item_ids_of(member)
    named = Q(item__in=items) | Q(item__domain__in=member.domains) if items or member.domains else Q()
    return every.filter(named, language__in=languages)


def unseen_by(user_id: int, responses: QuerySet[Response]) -> QuerySet[Response]:
    """Never use the result as a subquery: it names the outer query's row, and would be run again for each."""
    return responses.filter(RawSQL(_UNSEEN.format(r="scoring_response", user=int(user_id)), (), BooleanField()))


def subsamples_with_work(member: Member, subsamples: QuerySet[Subsample], item_id: int | None) -> list[int]:
    """Ids of those with a free response: routed work first, then the rater's item, priority, deadline and samples."""
    # The tally spares a walk through all the hidden responses of an import that is loading.
    sql = f"""SELECT s.id, s.item_id, s.priority, s.deadline,
        (SELECT r.rank {_QUEUE} AND r.subsample_id = s.id ORDER BY r.rank LIMIT 1)
        FROM scoring_subsample s JOIN scoring_item i ON i.id = s.item_id
        WHERE i.assessment_id = %(assessment)s AND s.language = %(language)s
        AND EXISTS (SELECT 1 FROM scoring_tally WHERE subsample_id = s.id AND codes_owed > 0)"""
    languages, own = dict(subsamples.values_list("pk", "language")), _parameters(member)
    heads = (select_rows(sql, assessment=member.assessment_id, language=tag, **own) for tag in set(languages.values()))
    order = {
        pk: (rank >= UNROUTED_RANK, item != item_id, -priority, deadline or date.max, rank >= Tier.GROUP_OPENERS, item)
        for pk, item, priority, deadline, rank in chain.from_iterable(heads)
        if rank is not None and pk in languages
    }
    return sorted(sorted(order), key=order.__getitem__)


def next_response(member: Member, subsample: Subsample) -> Candidate | None:
    """The head of a subsample's queue. A group's opener that is better left to another rater moves back."""
    queue = f"{_QUEUE} AND r.subsample_id = %(subsample)s"
    own = _parameters(member) | {"subsample": subsample.pk}
    head = _first(f"{queue} ORDER BY r.rank", own)
    if head is None or int(head.state.rank) != Tier.GROUP_OPENERS:
        return head
    window = select_rows(f"SELECT r.id, r.match_key, r.rank {queue} ORDER BY r.rank LIMIT {WINDOW}", **own)
    left = _left_to_others(member, subsample, {key for _, key, rank in window if int(rank) == Tier.GROUP_OPENERS})
    # They stay ahead of the groups' remainders, which their codes will release.
    best = min(window, key=lambda row: (row[2] >= Tier.GROUP_REMAINDERS, row[1] in left))[0]
    return head if best == head.state.id else _first(f"{queue} AND r.id = %(id)s", own | {"id": best})


def oldest_skip(member: Member, subsample: Subsample) -> Candidate | None:
    skips = f"{RESPONSES} JOIN raters_assignment a ON a.response_id = r.id AND a.user_id = %(user)s"
    own = "a.state = 'skipped' AND a.kind = 'live' AND a.subsample_id = %(subsample)s"
    parameters = _parameters(member) | {"subsample": subsample.pk}
    return _first(f"FROM {skips} WHERE {own} AND {_FREE} ORDER BY a.skipped_at", parameters)


def subsamples_with_skips(member: Member, subsamples: QuerySet[Subsample]) -> list[int]:
    """Ids of those in which the rater has skipped a response that still waits, oldest skip first."""
    skips = Assignment.objects.filter(user=member.user, state=Assignment.State.SKIPPED, kind=Assignment.Kind.LIVE)
    waiting = skips.filter(subsample__in=subsamples, response__wanted__gt=0)
    return list(waiting.order_by("skipped_at").values_list("subsample", flat=True))


def with_ids(ids: Collection[int]) -> dict[int, Candidate]:
    names = {f"id{number}": pk for number, pk in enumerate(ids)}
    sql = f"FROM {RESPONSES} WHERE r.id IN ({', '.join(f'%({name})s' for name in names)})"
    return {candidate.state.id: candidate for candidate in _candidates(sql, names)} if ids else {}


def _parameters(member: Member) -> dict[str, Any]:
    now = timezone.now()
    return {"user": member.user_id, "now": now, "since": now - SKIP}


def _first(sql: str, parameters: dict[str, Any]) -> Candidate | None:
    return next(iter(_candidates(f"{sql} LIMIT 1", parameters)), None)


def _candidates(sql: str, parameters: dict[str, Any]) -> list[Candidate]:
    leased = "EXISTS (SELECT 1 FROM raters_assignment WHERE response_id = r.id AND kind = 'live')"
    rows = select_rows(f"SELECT r.text, r.context, {leased}, {STATE_COLUMNS} {sql}", **parameters)
    return [Candidate(state_from(state), text, context, bool(before)) for text, context, before, *state in rows]


def _left_to_others(member: Member, subsample: Subsample, keys: set[str]) -> set[str]:
    """Groups that the rater holds a response of, or has coded one of while a colleague at work has not."""
    met: dict[str, set[int]] = defaultdict(set)
    left = set()
    names = {f"key{number}": key for number, key in enumerate(keys)}
    sql = f"""SELECT DISTINCT match_key, user_id, state FROM raters_assignment WHERE subsample_id = %(subsample)s
        AND state IN ('open', 'coded') AND match_key IN ({", ".join(f"%({name})s" for name in names)})"""
    for key, user_id, state in select_rows(sql, subsample=subsample.pk, **names):
        met[key].add(user_id)
        if user_id == member.user_id and state == Assignment.State.OPEN:
            left.add(key)
    sql = """SELECT m.user_id FROM raters_seat s JOIN scoring_member m ON m.id = s.member_id
        WHERE s.subsample_id = %(subsample)s AND s.seen_at > %(since)s"""
    at_work = {user for (user,) in select_rows(sql, subsample=subsample.pk, since=timezone.now() - AT_WORK)}
    return left | {key for key, users in met.items() if member.user_id in users and at_work - users}
