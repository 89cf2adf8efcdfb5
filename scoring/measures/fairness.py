"""Whether a scorer moves scores, for everyone or for one subgroup, and the usual screen for a machine scorer."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
from scipy.special import stdtrit

from scoring.measures.agreement import qwk
from scoring.measures.intervals import UNDEFINED, Estimate
from scoring.measures.pairs import Scores, Weights, centred, score_pairs

MIN_QWK = 0.70
MAX_BELOW_HUMANS = 0.10
MAX_SMD = 0.15
MAX_SUBGROUP_DIFFERENCE = 0.10
SMALLEST_CELL = 10
"""A smaller subgroup's figures are withheld: they say little, and could point to a person."""


@dataclass(frozen=True, slots=True)
class SubgroupDifference:
    n: int
    difference: float | None
    """System minus human, in standard deviations. Above 0, the system favours this subgroup more than people do."""


@dataclass(frozen=True, slots=True)
class Criterion:
    """One line of the screen. `passed` is None when the figure is undefined or there was nothing to measure."""

    name: str
    value: float | None
    limit: float
    passed: bool | None


def smd(human: Scores, system: Scores, pooled: bool = True, *, weights: Weights = None) -> float | None:
    """The system's mean minus the human's, over their pooled standard deviation or the human's alone (ddof 0)."""
    first, second, share = score_pairs(human, system, weights)
    if not len(first):
        return None
    variance = share @ centred(first, share) ** 2
    if pooled:
        variance = (variance + share @ centred(second, share) ** 2) / 2
    return float(share @ (second - first) / math.sqrt(variance)) if variance else None


def mean_shift(human: Scores, system: Scores, confidence: float = 0.95) -> Estimate:
    """The mean of system minus human score, with a paired t interval.

    Most differences are zero, and a few agreeing pairs would give an interval of no width. So the interval counts
    two more pairs, one score step up and one down, as Bonett and Price (2012) do for paired proportions.
    """
    first, second, _ = score_pairs(human, system)
    if not len(first):
        return UNDEFINED
    shift = float(np.mean(second - first))
    if len(first) == 1:
        return Estimate(shift, None, None, 1)
    steps = np.diff(np.unique(np.concatenate([first, second])))
    step = steps.min() if len(steps) else 1.0
    padded = np.append(second - first, [step, -step])
    margin = stdtrit(len(padded) - 1, (1 + confidence) / 2) * padded.std(ddof=1) / math.sqrt(len(padded))
    low, high = float(padded.mean() - margin), float(padded.mean() + margin)
    return Estimate(shift, min(low, shift), max(high, shift), len(first))


def subgroup_differences(human: Scores, system: Scores, groups: Sequence[str | None]) -> dict[str, SubgroupDifference]:
    """The difference of standardised means in each subgroup (Williamson, Xi and Breyer, 2012).

    Each side is standardised over all rows, so a shift that hits everyone alike is no difference.
    A row with no subgroup counts in that standardising only.
    """
    first, second, share = score_pairs(human, system)
    if not len(first):
        return {}
    complete = np.isfinite(np.asarray(human, float)) & np.isfinite(np.asarray(system, float))
    members: dict[str, list[int]] = {}
    for position, group in enumerate(group for group, kept in zip(groups, complete, strict=True) if kept):
        if group is not None and group != "":
            members.setdefault(group, []).append(position)
    x, y = centred(first, share), centred(second, share)
    gaps = y / y.std() - x / x.std() if x.any() and y.any() else None
    return {
        group: SubgroupDifference(len(rows), None if gaps is None else float(gaps[rows].mean()))
        for group, rows in sorted(members.items())
    }


def screen(
    human: Scores, system: Scores, *, human_qwk: float | None = None, differences: Sequence[float | None] = ()
) -> list[Criterion]:
    """The screen of Williamson, Xi and Breyer (2012): `qwk`, `below_humans`, `smd` and `subgroups`, in that order.

    `human_qwk` is the agreement of two people, and `differences` are those of `subgroup_differences`.
    """
    agreement = qwk(human, system)
    below = None if agreement is None or human_qwk is None else human_qwk - agreement
    shift = smd(human, system)
    widest = max((value for value in differences if value is not None), key=abs, default=None)

    def criterion(name: str, value: float | None, limit: float, excess: Callable[[float], float]) -> Criterion:
        return Criterion(name, value, limit, None if value is None else round(excess(value), 9) <= 0)

    return [
        criterion("qwk", agreement, MIN_QWK, lambda value: MIN_QWK - value),
        criterion("below_humans", below, MAX_BELOW_HUMANS, lambda value: value - MAX_BELOW_HUMANS),
        criterion("smd", shift, MAX_SMD, lambda value: abs(value) - MAX_SMD),
        criterion("subgroups", widest, MAX_SUBGROUP_DIFFERENCE, lambda value: abs(value) - MAX_SUBGROUP_DIFFERENCE),
    ]
