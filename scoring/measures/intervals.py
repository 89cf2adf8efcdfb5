"""The uncertainty of a figure: exact bounds for shares, the bootstrap for the rest."""

import inspect
import math
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.special import betaincinv

from scoring.measures.pairs import is_missing

RESAMPLES = 500
CONFIDENCE = 0.95
EACH_SIDE = (1 + CONFIDENCE) / 2


@dataclass(frozen=True, slots=True)
class Estimate:
    """A figure with its interval, and the number of cases behind it."""

    value: float | None
    low: float | None
    high: float | None
    n: int


UNDEFINED = Estimate(None, None, None, 0)


@dataclass(frozen=True, slots=True)
class WeightedMean:
    value: float | None
    standard_error: float | None


def lower_bound(successes: float, n: float, assurance: float) -> float:
    """The one-sided Clopper-Pearson bound: the true share is at least this, with probability `assurance`."""
    if not 0 <= successes <= n:
        raise ValueError(f"{successes} successes in {n} trials is impossible.")
    return float(betaincinv(successes, n - successes + 1, 1 - assurance)) if successes else 0.0


def proportion(successes: float, n: int, confidence: float = 0.95) -> Estimate:
    """A share with its two-sided Clopper-Pearson interval. Successes that count in part only make it cautious."""
    if not n:
        return UNDEFINED
    each_side = (1 + confidence) / 2
    return Estimate(
        successes / n, lower_bound(successes, n, each_side), 1 - lower_bound(n - successes, n, each_side), n
    )


def weighted_mean(values: Sequence[float | None], weights: Sequence[float]) -> WeightedMean:
    """The mean of the defined values, with the standard error of a ratio estimator (Cochran, 1977).

    The error treats the values, such as one figure for each subsample, as the sampled units. It needs two.
    """
    rows = [row for row in zip(values, weights, strict=True) if not is_missing(row[0]) and row[1] > 0]
    if not rows:
        return WeightedMean(None, None)
    x, w = np.array(rows, float).T
    mean = float(w @ x / w.sum())
    if len(rows) == 1:
        return WeightedMean(mean, None)
    return WeightedMean(mean, math.sqrt(len(x) / (len(x) - 1) * (w**2 @ (x - mean) ** 2)) / float(w.sum()))


def bootstrap(
    measure: Callable[..., float | None],
    *columns: Any,
    seed: int = 0,
    confidence: float = 0.95,
    resamples: int = RESAMPLES,
) -> Estimate:
    """`measure(*columns)` with a percentile interval from resampling the complete rows.

    There is no interval when the resamples do not vary, as under perfect agreement, or most are undefined.
    A measure that takes `weights`, as ours do (also through `functools.partial`), is given each distinct row
    once, so a million ratings cost little more than a hundred.
    """
    value, draws, n = _resample(measure, columns, seed, resamples)
    return _percentiles(value, draws, n, confidence)


def bootstrap_each(
    measures: Callable[..., Mapping[str, float | None]], *columns: Any, seed: int = 0
) -> dict[str, Estimate]:
    """`bootstrap` for a function that returns several measures by name."""
    values, draws, n = _resample(measures, columns, seed, RESAMPLES)
    return {name: _percentiles(value, [draw[name] for draw in draws], n, CONFIDENCE) for name, value in values.items()}


def _resample(
    measure: Callable[..., Any], columns: Sequence[Any], seed: int, resamples: int
) -> tuple[Any, list[Any], int]:
    counts = Counter(zip(*map(_hashable, columns), strict=True))
    # Sorted, so that the interval does not depend on the order in which a query returned the rows.
    rows = sorted((row for row in counts if not any(map(is_missing, row))), key=repr)
    distinct = [[row[position] for row in rows] for position in range(len(columns))]
    weights = np.array([counts[row] for row in rows], int)
    n = int(weights.sum())
    takes_weights = "weights" in inspect.signature(measure).parameters

    def apply(times: Any) -> Any:
        if takes_weights:
            return measure(*distinct, weights=times)
        picked = np.repeat(np.arange(len(rows)), times).tolist()
        return measure(*([column[index] for index in picked] for column in distinct))

    generator = np.random.default_rng(seed)
    draws = [apply(generator.multinomial(n, weights / n)) for _ in range(resamples)] if len(rows) > 1 else []
    return apply(weights), draws, n


def _hashable(column: Any) -> Iterator[Any]:
    cells = column.tolist() if isinstance(column, np.ndarray) else column
    return (tuple(cell) if isinstance(cell, list) else cell for cell in cells)


def _percentiles(value: float | None, draws: Sequence[float | None], n: int, confidence: float) -> Estimate:
    defined = [draw for draw in draws if draw is not None]
    if value is None or len(defined) <= len(draws) / 2:
        return Estimate(value, None, None, n)
    low, high = np.quantile(defined, [(1 - confidence) / 2, (1 + confidence) / 2]).tolist()
    if math.isclose(low, high, abs_tol=1e-12):
        return Estimate(value, None, None, n)
    return Estimate(value, min(low, value), max(high, value), n)
