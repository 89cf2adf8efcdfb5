"""Mean scores: weighted, compared between two samples, and corrected for a machine by its audits."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from statistics import fmean
from typing import NamedTuple

import numpy as np
from scipy.special import stdtrit

from scoring.measures.intervals import EACH_SIDE, UNDEFINED, Estimate
from scoring.measures.pairs import Scores, centred, score_pairs


class Alike(NamedTuple):
    """Responses with one score, or with a missing code: their number, and the sums of their weights and squares."""

    score: float | None
    n: int
    weight: float
    squares: float


class AuditedPair(NamedTuple):
    machine: float | None
    human: float | None
    weight: float
    """In proportion to the weight of the machine codes that it stands for."""


@dataclass(frozen=True, slots=True)
class Mean:
    value: float
    variance: float
    """Of the scores, not of their mean."""
    size: float
    """Kish's effective sample size, which is `n` under equal weights."""
    n: int


def mean_of(cells: Iterable[Alike]) -> Mean | None:
    scored = [(cell.score, cell) for cell in cells if cell.score is not None]
    if not (weight := sum(cell.weight for _, cell in scored)):
        return None
    value = sum(score * cell.weight for score, cell in scored) / weight
    size = weight**2 / sum(cell.squares for _, cell in scored)
    spread = sum(cell.weight * (score - value) ** 2 for score, cell in scored) / weight
    return Mean(value, spread * size / (size - 1) if size > 1 else 0.0, size, sum(cell.n for _, cell in scored))


def change(before: Mean | None, after: Mean | None, confidence: float = 0.95) -> Estimate:
    """With Welch's interval, on the effective sample sizes."""
    if before is None or after is None:
        return UNDEFINED
    value = after.value - before.value
    if min(before.size, after.size) < 2:
        return Estimate(value, None, None, after.n)
    first, second = before.variance / before.size, after.variance / after.size
    if not first + second:
        return Estimate(value, value, value, after.n)
    freedom = (first + second) ** 2 / (first**2 / (before.size - 1) + second**2 / (after.size - 1))
    margin = float(stdtrit(freedom, (1 + confidence) / 2)) * math.sqrt(first + second)
    return Estimate(value, value - margin, value + margin, after.n)


def corrected_mean(
    people: Sequence[Alike], machine: Sequence[Alike], audits: Sequence[AuditedPair], scale: tuple[float, float]
) -> Estimate:
    """The mean that people would have given all these responses: the difference estimator of survey sampling.

    The audits estimate what people would add to the machine's points, and to its number of scored responses. Most
    differences are zero, so the t interval counts two more audits, one off in each direction. `n` counts the audits.
    """
    scored = [(cell.score, cell.weight) for cell in (*people, *machine) if cell.score is not None]
    points, weight = sum(score * weight for score, weight in scored), sum(weight for _, weight in scored)
    unaudited, audits = sum(cell.weight for cell in machine), [audit for audit in audits if audit.weight]
    if not unaudited:
        return Estimate(points / weight, None, None, 0) if weight else UNDEFINED
    if len(audits) < 2:
        return UNDEFINED
    given, blind, shares = np.array(audits, float).T
    shares /= shares.sum()
    gained, counted = np.nan_to_num(blind) - np.nan_to_num(given), np.isnan(given) * 1.0 - np.isnan(blind)
    weight += unaudited * float(shares @ counted)
    if weight <= 0:
        return UNDEFINED
    value = (points + unaudited * float(shares @ gained)) / weight

    errors, size, span = gained - value * counted, 1 / float(shares @ shares), scale[1] - scale[0]
    seen = errors[errors != 0]
    step = max(span / 2, math.sqrt(np.mean(seen**2))) if len(seen) else span
    average = float(shares @ errors)
    centre = size * average / (size + 2)
    squares = size * float(shares @ (errors - centre) ** 2) + (step - centre) ** 2 + (step + centre) ** 2
    # The unaudited codes' own mean error varies too, which matters when they are few.
    variance = squares / (size + 1) * (1 / (size + 2) + sum(cell.squares for cell in machine) / unaudited**2)
    middle = value + (centre - average) * unaudited / weight
    margin = float(stdtrit(size + 1, EACH_SIDE)) * math.sqrt(variance) * unaudited / weight
    ends = (value, min(middle - margin, value), max(middle + margin, value))
    # People's own codes are certain, so the mean cannot go further than all machine codes at one end of the scale.
    certain = [(cell.score, cell.weight) for cell in people if cell.score is not None]
    least, most = (fmean(*zip(*certain, (end, unaudited), strict=True)) for end in scale)
    value, low, high = (min(max(end, least), most) for end in ends)
    return Estimate(value, low, high, len(audits))


def corrected_change(delivered: Estimate, before: Estimate, after: Estimate) -> Estimate:
    """Between two corrected means. The margins of the students' variation and of both audits add in squares."""
    if before.value is None or after.value is None or delivered.low is None:
        return UNDEFINED
    margins = [
        (one.high - one.low) / 2 for one in (delivered, before, after) if one.high is not None and one.low is not None
    ]
    value, margin = after.value - before.value, math.hypot(*margins)
    return Estimate(value, value - margin, value + margin, delivered.n)


def correlation(first: Scores, second: Scores) -> float | None:
    """Pearson's. It needs three pairs, and both sides must vary."""
    x, y, share = score_pairs(first, second)
    if len(x) < 3:
        return None
    x, y = centred(x, share), centred(y, share)
    spread = math.sqrt((x @ x) * (y @ y))
    return float(x @ y / spread) if spread > 1e-12 else None
