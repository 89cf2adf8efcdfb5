"""What the audit shows: how often machine codes agree with a rater, and how far they move the mean score.

A small subsample is audited at a higher rate than a large one. So each audit is weighted by the machine codes that it
stands for in its subsample and batch, and intervals use the effective sample size (Korn and Graubard, 1998).
"""

import math
from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any, TypeVar

from django.db.models import Count, Q, Sum
from scipy.special import stdtrit

from scoring.cascade.records import COMPONENTS, Policy
from scoring.measures import Estimate, lower_bound
from scoring.measures.intervals import UNDEFINED
from scoring.models import Amendment, Assessment, Audit, Batch, Subsample, Tally

Key = TypeVar("Key", bound=Hashable)

EACH_SIDE = 0.975


@dataclass(frozen=True, slots=True)
class AuditCell:
    """Coded audits that are alike."""

    subsample_id: int
    batch_id: int
    language: str
    source: str
    agreed: bool
    difference: float | None
    """The machine's score minus the human's; None if either code is a missing code."""
    count: int
    weight: float
    subgroups: Any = None
    sampling_weight: float | None = None
    """None in a batch without sampling weights."""


@dataclass(frozen=True)
class AuditFigures:
    agreement: Estimate = UNDEFINED
    shift: Estimate = UNDEFINED
    """In score points, among machine-coded responses. Above zero, the machine is the more lenient."""


def audit_cells(
    assessment: Assessment, *, batch: Batch | None = None, subsample: Subsample | None = None, subgroups: bool = False
) -> list[AuditCell]:
    scope = Q(batch=batch) if batch else Q(batch__assessment=assessment)
    scope &= Q(subsample=subsample) if subsample else Q()
    columns = ["subsample_id", "batch_id", "subsample__language", "subsample__item_id", "source", "code", "human_code"]
    weighted = set(assessment.batches.filter(weighted=True).values_list("pk", flat=True))
    columns += ["response__sampling_weight"] if weighted else []
    coded = Audit.objects.counted().filter(scope)
    rows = list(coded.values(*columns, *(["response__subgroups"] if subgroups else [])).annotate(count=Count("id")))
    if not rows:
        return []

    scores, policies = assessment.scores_by_item(), _policies(assessment)
    sampled: Counter[tuple[int, int]] = Counter()
    for row in rows:
        sampled[row["subsample_id"], row["batch_id"]] += row["count"]
    tallies = Tally.objects.filter(scope).values_list("subsample_id", "batch_id")
    totals = tallies.annotate(machine=Sum("count", filter=Q(source__in=COMPONENTS), default=0), drawn=Sum("audited"))
    population = {(one, its_batch): machine + drawn for one, its_batch, machine, drawn in totals}
    amended = Amendment.objects.filter(batch__assessment=assessment, old_source__in=COMPONENTS).order_by()
    for one, its_batch, count in amended.values_list("response__subsample_id", "batch_id").annotate(Count("id")):
        population[one, its_batch] = population.get((one, its_batch), 0) + count

    cells = []
    for row in rows:
        stratum, scale = (row["subsample_id"], row["batch_id"]), scores[row["subsample__item_id"]]
        machine, human = scale.get(row["code"]), scale.get(row["human_code"])
        cells.append(
            AuditCell(
                *stratum,
                language=row["subsample__language"],
                source=row["source"],
                agreed=policies[row["batch_id"]].agrees(scale, row["human_code"], row["code"]),
                difference=None if machine is None or human is None else machine - human,
                count=row["count"],
                weight=max(1, population.get(stratum, 0) / sampled[stratum]),
                subgroups=row.get("response__subgroups"),
                sampling_weight=(row["response__sampling_weight"] or 0.0) if row["batch_id"] in weighted else None,
            )
        )
    return cells


def summarise(cells: Sequence[AuditCell]) -> AuditFigures:
    """Agreement and shift, each with a 95% interval."""
    scored = [cell for cell in cells if cell.difference is not None]
    if all(cell.sampling_weight is not None for cell in cells):
        scored = [replace(cell, weight=cell.weight * cell.sampling_weight) for cell in scored if cell.sampling_weight]
    return AuditFigures(_agreement(cells), _shift(scored))


def summarise_by(cells: Iterable[AuditCell], key: Callable[[AuditCell], Key]) -> dict[Key, AuditFigures]:
    groups = defaultdict(list)
    for cell in cells:
        groups[key(cell)].append(cell)
    return {name: summarise(group) for name, group in groups.items()}


def _policies(assessment: Assessment) -> dict[int, Policy]:
    """By batch id, so that a later change of policy leaves the verdict on a closed batch alone."""
    closed = assessment.batches.filter(state=Batch.State.CLOSED)
    return defaultdict(lambda: assessment.policy, {batch.pk: batch.settings.policy for batch in closed})


def _effective(cells: Sequence[AuditCell]) -> list[float]:
    """Each cell's part of Kish's effective sample size: its count, if all weights are equal."""
    scale = sum(cell.count * cell.weight for cell in cells) / sum(cell.count * cell.weight**2 for cell in cells)
    return [cell.count * cell.weight * scale for cell in cells]


def _agreement(cells: Sequence[AuditCell]) -> Estimate:
    if not cells:
        return UNDEFINED
    sizes = _effective(cells)
    agreed = sum(size for size, cell in zip(sizes, cells, strict=True) if cell.agreed)
    differed = sum(size for size, cell in zip(sizes, cells, strict=True) if not cell.agreed)
    size = agreed + differed
    low, high = lower_bound(agreed, size, EACH_SIDE), 1 - lower_bound(differed, size, EACH_SIDE)
    return Estimate(agreed / size, low, high, sum(cell.count for cell in cells))


def _shift(cells: Sequence[AuditCell]) -> Estimate:
    """The weighted form of `measures.mean_shift`, with its two added pairs, one step up and one down."""
    if not cells:
        return UNDEFINED
    pairs = [(size, cell.difference or 0.0) for size, cell in zip(_effective(cells), cells, strict=True)]
    size, total = sum(size for size, _ in pairs), sum(size * difference for size, difference in pairs)
    shift = Estimate(total / size, None, None, sum(cell.count for cell in cells))
    if shift.n == 1:
        return shift
    step = min([1.0, *(abs(difference) for _, difference in pairs if difference)])
    padded, centre = size + 2, total / (size + 2)
    squares = sum(size * (difference - centre) ** 2 for size, difference in [*pairs, (1, step), (1, -step)])
    margin = float(stdtrit(padded - 1, EACH_SIDE)) * math.sqrt(squares / (padded - 1) / padded)
    return replace(shift, low=min(centre - margin, total / size), high=max(centre + margin, total / size))
