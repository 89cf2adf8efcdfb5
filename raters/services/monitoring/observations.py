"""Reads raters' blind codes. Answers to exemplars are no ratings, so none of them can arrive here."""

from collections import defaultdict
from dataclasses import dataclass, field
from itertools import groupby
from operator import itemgetter
from typing import NamedTuple

from django.db.models import Avg, Count, Q, QuerySet
from django.utils import timezone

from raters.models import Assignment
from raters.reliability.records import MACHINE, Comparison, Scales
from raters.services.selection import Selection
from scoring.models import Audit, Purpose, Rating
from scoring.services.figures.pace import BREAK_SECONDS


@dataclass(frozen=True)
class Observations:
    scales: Scales
    sample: list[Comparison] = field(default_factory=list)
    """The reliability sample's responses that two or more raters have coded."""
    audits: list[Comparison] = field(default_factory=list)
    """A rater's code, then the machine's as it was when the audit was drawn."""

    def by_rater(self) -> dict[int, "Observations"]:
        """Each rater's part, with their own code first."""
        parts: dict[int, Observations] = defaultdict(lambda: Observations(self.scales))
        for one in self.sample:
            parts[one.raters[0]].sample.append(one)
            for at in range(1, len(one.raters)):
                raters, codes = one.raters[at:] + one.raters[:at], one.codes[at:] + one.codes[:at]
                parts[raters[0]].sample.append(Comparison(one.item, one.subsample, one.day, raters, codes))
        for one in self.audits:
            parts[one.raters[0]].audits.append(one)
        return parts


class Pace(NamedTuple):
    codes: int
    seconds: float | None


def given_ratings(selection: Selection) -> QuerySet[Rating]:
    """The ratings that raters gave here and that still stand."""
    return _blind(selection).filter(withdrawn_at=None, **selection.period("created_at"))


def paces(selection: Selection) -> dict[int, Pace]:
    timed = Avg("seconds", filter=Q(seconds__gt=0, seconds__lte=BREAK_SECONDS))
    rows = given_ratings(selection).values_list("user_id").annotate(Count("pk"), mean=timed)
    return {user: Pace(codes, seconds) for user, codes, seconds in rows}


def observe(selection: Selection) -> Observations:
    """A rater's own correction counts. A lead's ruling or sending back does not, or review would raise reliability."""
    found, zone = Observations(selection.scales()), timezone.get_current_timezone()
    items = dict(selection.subsamples().values_list("pk", "item_id"))
    machine = dict(Audit.objects.filter(**selection.lookups()).values_list("response_id", "code"))
    # A rater's own correction moves their assignment on to the new rating; a lead's leaves it on the old one.
    taken_away = Assignment.objects.filter(rating__withdrawn_at__isnull=False, **selection.lookups("response__"))
    compared = Q(response__raters_needed__gt=1) | Q(response__audited=True) | Q(response__codings__gt=1)
    rows = (
        _blind(selection)
        .filter(compared | Q(purpose__in=[Purpose.RELIABILITY, Purpose.SECOND]))
        .filter(Q(withdrawn_at=None) | Q(pk__in=taken_away.values("rating_id")))
        .values_list(
            "response_id", "pk", "user_id", "code", "purpose", "created_at", "response__subsample_id",
            "response__raters_needed",
        )
    )  # fmt: skip
    for response, group in groupby(sorted(rows), itemgetter(0)):
        ratings = list(group)
        *_, subsample, needed = ratings[0]
        item, firsts = items[subsample], {}
        for _, _, user, code, _, moment, _, _ in ratings:
            if user not in firsts and code in found.scales[item]:
                firsts[user] = (code, moment)
        raters = tuple(firsts)[: max(needed, selection.assessment.double_code_raters)]
        if not raters:
            continue
        codes, day = tuple(firsts[user][0] for user in raters), firsts[raters[-1]][1].astimezone(zone).date()
        if selection.since and day < selection.since:
            continue
        # Two codes can also meet after a lease ran out, but on a response that was deferred, and so no random one.
        if len(raters) > 1 and (needed > 1 or any(rating[4] == Purpose.RELIABILITY for rating in ratings)):
            found.sample.append(Comparison(item, subsample, day, raters, codes))
        if response in machine:
            found.audits.append(Comparison(item, subsample, day, (raters[0], MACHINE), (codes[0], machine[response])))
    return found


def _blind(selection: Selection) -> QuerySet[Rating]:
    ratings = Rating.objects.filter(user__isnull=False, **selection.lookups("response__"))
    return ratings.exclude(purpose=Purpose.ADJUDICATION)
