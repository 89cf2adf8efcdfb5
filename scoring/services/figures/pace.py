"""How fast raters code, how much time the cascade spared them, and when they will finish."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import date, datetime, timedelta

from django.db.models import Count, Min, QuerySet, Sum
from django.utils import timezone

from scoring.models import Assessment, Batch, Rating, Subsample
from scoring.services.coding.tallies import Counts

FEWEST_RATINGS = 5
BREAK_SECONDS = 300
"""A longer time on one response is taken for a break."""
WINDOW = timedelta(days=7)
WORKING_DAY = timedelta(hours=8)


@dataclass(frozen=True)
class Forecast:
    finish: Mapping[int, date | None]
    """For each subsample with a backlog, by id. None if its language has too few recent codes to tell."""
    late: tuple[Subsample, ...]

    @property
    def end(self) -> date | None:
        days = [day for day in self.finish.values() if day]
        return max(days) if days and len(days) == len(self.finish) else None


def _ratings(assessment: Assessment) -> QuerySet[Rating]:
    # Naming the users lets the database take the index that leaves imported history out.
    users = list(assessment.members.values_list("user_id", flat=True))
    return Rating.objects.filter(user__isnull=False, user__in=users, withdrawn_at=None)


def seconds_per_code(assessment: Assessment, batch: Batch | None = None) -> float | None:
    """The raters' mean time on a response."""
    batches = [batch.pk] if batch else list(assessment.batches.values_list("pk", flat=True))
    timed = _ratings(assessment).filter(seconds__gt=0, seconds__lte=BREAK_SECONDS)
    by_batch = timed.values_list("response__batch_id").annotate(Count("id"), Sum("seconds"))
    kept = [(count, seconds) for one, count, seconds in by_batch if one in batches]
    count = sum(count for count, _ in kept)
    return sum(seconds for _, seconds in kept) / count if count >= FEWEST_RATINGS else None


def seconds_saved(counts: Counts, pace: float | None) -> float | None:
    """The time that raters would have spent on the codes that they were spared, net of audits and second codings."""
    if pace is None or counts.net_effort_reduction is None:
        return None
    return counts.net_effort_reduction * counts.arrived * pace


def forecast(assessment: Assessment, subsamples: Sequence[Subsample], backlog: Mapping[int, int]) -> Forecast:
    """Each language works down its subsamples, most urgent first, at its rate of the past week."""
    now = timezone.now()
    rates = _codes_a_day(assessment, subsamples, now)
    today = timezone.localdate(now)
    ahead: dict[str, int] = defaultdict(int)
    finish: dict[int, date | None] = {}
    waiting = [one for one in subsamples if backlog.get(one.pk)]
    for one in sorted(waiting, key=lambda one: (one.held, -one.priority, one.deadline or date.max, one.pk)):
        ahead[one.language] += backlog[one.pk]
        days = ahead[one.language] // rates[one.language] if one.language in rates else None
        finish[one.pk] = None if days is None else today + timedelta(days=min(days, 36_500))
    late = tuple(one for one in waiting if one.deadline and (finish[one.pk] or today) > one.deadline)
    return Forecast(finish, late)


def _codes_a_day(assessment: Assessment, subsamples: Sequence[Subsample], now: datetime) -> dict[str, float]:
    language_of = {one.pk: one.language for one in subsamples}
    recent = _ratings(assessment).filter(created_at__gte=now - WINDOW).values_list("response__subsample_id")
    codes: dict[str, int] = defaultdict(int)
    began: dict[str, datetime] = {}
    for subsample, count, first in recent.annotate(Count("id"), Min("created_at")):
        if language := language_of.get(subsample):
            codes[language] += count
            began[language] = min(first, began.get(language, first))
    return {name: count / _working_days(now - began[name]) for name, count in codes.items() if count >= FEWEST_RATINGS}


def _working_days(elapsed: timedelta) -> float:
    """Counts eight hours of each day, so that a first morning's rate is not carried through the night."""
    days, rest = divmod(max(elapsed, timedelta(minutes=1)), timedelta(days=1))
    return days + min(1, rest / WORKING_DAY)
