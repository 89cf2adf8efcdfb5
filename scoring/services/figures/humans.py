"""How often people agree with each other: the natural yardstick for a target."""

from collections import defaultdict
from collections.abc import Collection, Iterator
from datetime import datetime
from itertools import combinations, groupby
from operator import itemgetter
from statistics import fmean
from typing import Any, NamedTuple

from django.db.models import OuterRef, Q, QuerySet, Subquery

from scoring.measures import Estimate, proportion
from scoring.models import Assessment, Purpose, Rating, Subsample


class BlindCodes(NamedTuple):
    """What each rater first gave one response, the first rater first."""

    response: int
    item: int
    subsample: int
    raters: tuple[int, ...]
    codes: tuple[str, ...]
    last_at: datetime
    sampled: bool
    """It is of the reliability sample and has two codes or more."""


def blind_codes(ratings: QuerySet[Rating]) -> Iterator[BlindCodes]:
    """Of double-coded and audited responses.

    A rater's own correction counts. A lead's ruling or sending back does not, or review would raise reliability.
    """
    compared = Q(response__raters_needed__gt=1) | Q(response__audit__isnull=False) | Q(response__codings__gt=1)
    rows: Any = (
        ratings.filter(user__isnull=False, first_blind=True)
        .filter(compared | Q(purpose__in=[Purpose.RELIABILITY, Purpose.SECOND]))
        .values_list(
            "response_id", "response__subsample__item_id", "response__subsample_id", "response__raters_needed",
            "pk", "user_id", "code", "purpose", "created_at",
        )
    )  # fmt: skip
    for (response, item, subsample, needed), group in groupby(sorted(rows), itemgetter(0, 1, 2, 3)):
        # A first code that was corrected is the newer rating, and still the first.
        firsts = sorted((row[5:] for row in group), key=lambda first: first[2] == Purpose.SECOND)
        raters, codes, purposes, moments = zip(*firsts, strict=True)
        sampled = len(raters) > 1 and in_reliability_sample(needed, purposes)
        yield BlindCodes(response, item, subsample, raters, codes, max(moments), sampled)


def in_reliability_sample(raters_needed: int, purposes: Collection[str]) -> bool:
    """Two codes can also meet after a lease ran out, but on a response that was deferred, and so no random one."""
    return raters_needed > 1 or Purpose.RELIABILITY in purposes


def human_agreement(assessment: Assessment, subsample: Subsample | None = None) -> Estimate:
    """Over the reliability sample, as rater monitoring counts it, and history that came with two codes."""
    scope = Q(response__subsample=subsample) if subsample else Q(response__batch__assessment=assessment)
    ratings, scores, policy = Rating.objects.filter(scope), assessment.scores_by_item(), assessment.policy
    sample = [(one.item, one.codes) for one in blind_codes(ratings) if one.sampled]
    shares = [
        fmean(policy.agrees(scores[item], *pair) for pair in combinations(codes, 2))
        for item, codes in [*sample, *_history(ratings)]
    ]
    return proportion(sum(shares), len(shares))


def _history(ratings: QuerySet[Rating]) -> Iterator[tuple[int, tuple[str, ...]]]:
    """The item and two codes of each response that was imported with a second code."""
    live = {"user": None, "withdrawn_at": None}
    # Looked up row by row: as a join, it takes minutes while PostgreSQL's statistics say that the tables are empty.
    final = Rating.objects.filter(response=OuterRef("response"), purpose=Purpose.IMPORTED, **live).values("code")[:1]
    own = ratings.filter(purpose__in=[Purpose.RELIABILITY, Purpose.SECOND], **live)
    rows = own.exclude(response__batch__state="loading").order_by("id")
    given: dict[tuple[int, int, str | None], list[str]] = defaultdict(list)
    for response, item, final_code, code in rows.values_list(
        "response_id", "response__subsample__item_id", Subquery(final), "code"
    ):
        given[response, item, final_code].append(code)
    for (_, item, final_code), codes in given.items():
        # Beside two raters' own codes, history's final code is their resolution and no third opinion.
        if len(codes) > 1:
            yield item, tuple(codes[:2])
        elif final_code:
            yield item, (final_code, codes[0])
