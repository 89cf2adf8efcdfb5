"""Rater figures by rater, by subsample, by day and by pair of codes."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import date
from typing import Any, TypeVar

from django.db.models import Count, Q

from raters.models import Assignment, Qualification
from raters.services.monitoring.observations import Observations, Pace, paces
from raters.services.review.reading import reading_results
from raters.services.selection import Selection
from scoring.measures import Estimate, proportion
from scoring.measures.intervals import UNDEFINED
from scoring.measures.reliability.agreement import Agreement, exact, pairs_of, patterns_of, severity
from scoring.measures.reliability.records import MultipleCoding, Scales
from scoring.measures.reliability.standouts import Standout, standouts
from scoring.models import Subsample, User

Row = TypeVar("Row")


@dataclass(frozen=True)
class RaterRow:
    user: User
    pace: Pace
    peers: Agreement
    machine_agreement: Estimate
    machine_severity: Estimate
    checks: Estimate
    read_behind: Estimate
    paused: bool
    standout: Standout | None
    partner: User | None


@dataclass(frozen=True)
class SubsampleRow:
    subsample: Subsample
    agreement: Agreement


@dataclass(frozen=True)
class Day:
    day: date
    exact: Estimate
    severity: Estimate


@dataclass(frozen=True)
class CodePairs:
    """Each row is a code with its cells, and each cell a count with its heat from 0 to 5."""

    codes: list[str]
    rows: list[tuple[str, list[tuple[int, int]]]]


def against_threshold(estimate: Estimate, threshold: float) -> str:
    """`meets`; `below`; `doubtful` if it is below but its interval reaches the threshold; empty if undefined."""
    if estimate.value is None or estimate.high is None:
        return ""
    if round(estimate.value - threshold, 9) >= 0:
        return "meets"
    return "below" if estimate.high < threshold else "doubtful"


def rater_rows(selection: Selection, seen: Observations, *, only: User | None = None) -> list[RaterRow]:
    """Everybody who has coded in the selection: those who stand out first, then by name."""
    pace, parts, checks, read = paces(selection), seen.by_rater(), _checks(selection), reading_results(selection)
    found: dict[int, Standout] = {}
    for standout in standouts(seen.sample + seen.audits, seen.scales):
        found.setdefault(standout.rater, standout)
    users = User.objects.in_bulk({*pace, *parts, *checks})
    pauses = Qualification.objects.filter(item__in=selection.subsamples().values("item"), paused_at__isnull=False)
    paused = set(pauses.values_list("user_id", flat=True))
    rows = []
    for user in [only] if only else users.values():
        part, own = parts[user.pk], found.get(user.pk)
        audits = patterns_of(part.audits)
        rows.append(
            RaterRow(
                user=user,
                pace=pace.get(user.pk, Pace(0, None)),
                peers=part.agreement(part.sample),
                machine_agreement=exact(audits),
                machine_severity=severity(audits, seen.scales),
                checks=checks.get(user.pk, UNDEFINED),
                read_behind=read.get(user.pk, UNDEFINED),
                paused=user.pk in paused,
                standout=own,
                partner=users[own.partner] if own and own.partner else None,
            )
        )
    return sorted(rows, key=lambda row: (row.standout is None, row.user.username.casefold()))


def grouped(rows: Iterable[Row], attribute: str) -> dict[Any, list[Row]]:
    groups = defaultdict(list)
    for row in rows:
        groups[getattr(row, attribute)].append(row)
    return groups


def weakest_first(seen: Observations) -> list[list[MultipleCoding]]:
    """Each subsample's comparisons. Full figures are left to `subsample_rows`, for the page that is shown."""
    groups = grouped(seen.sample, "subsample").values()
    return sorted(
        groups,
        key=lambda group: (exact(patterns_of(group), against_first=seen.against_first).value, group[0].subsample),
    )


def subsample_rows(selection: Selection, seen: Observations, groups: list[list[MultipleCoding]]) -> list[SubsampleRow]:
    subsamples = selection.subsamples().select_related("item").in_bulk()
    return [SubsampleRow(subsamples[group[0].subsample], seen.agreement(group)) for group in groups]


def days(seen: Observations) -> list[Day]:
    patterns = {day: patterns_of(group) for day, group in grouped(seen.sample, "day").items()}
    return [
        Day(day, exact(patterns[day], against_first=seen.against_first), severity(patterns[day], seen.scales))
        for day in sorted(patterns)
    ]


def matrix(comparisons: Sequence[MultipleCoding], scales: Scales, *, against_first: bool = False) -> CodePairs | None:
    """One item's pairs of codes, the earlier or the rater's own in rows. Heat is a cell's share of its row."""
    if not comparisons:
        return None
    counts = Counter(pair for one in comparisons for pair in pairs_of(one.codes, against_first))
    given = {code for pair in counts for code in pair}
    scale = scales[comparisons[0].item]
    codes = [code for code in dict.fromkeys([*scale, *sorted(given)]) if code in given or scale[code] is not None]
    rows = []
    for code in codes:
        cells = [counts[code, other] for other in codes]
        rows.append((code, [(count, -(-5 * count // max(sum(cells), 1))) for count in cells]))
    return CodePairs(codes, rows)


def _checks(selection: Selection) -> dict[int, Estimate]:
    answers = Assignment.objects.filter(
        kind=Assignment.Kind.CHECK,
        state=Assignment.State.CODED,
        exemplar__retired=False,
        subsample__in=selection.subsamples().values("pk"),
        **selection.period("coded_at"),
    )
    rows = answers.values_list("user_id").annotate(right=Count("pk", filter=Q(correct=True)), total=Count("pk"))
    return {user: proportion(right, total) for user, right, total in rows}
