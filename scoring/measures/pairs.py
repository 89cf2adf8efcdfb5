"""Lines up two columns of codes or scores, leaving out the pairs that lack one side."""

from collections.abc import Hashable, Iterable, Sequence
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

Floats: TypeAlias = NDArray[np.float64]
Codes: TypeAlias = Sequence[Hashable]
Scores: TypeAlias = Sequence[float | None] | Floats
Weights: TypeAlias = Sequence[float] | NDArray[Any] | None
"""How many times each row counts. None counts each once."""


def is_missing(value: object) -> bool:
    """True for None and NaN. The code 0 is a code."""
    return value is None or value != value


def weighted(rows: Iterable[Any], weights: Weights) -> Iterable[tuple[Any, float]]:
    """Each row that counts at all, with its weight."""
    if weights is None:
        return ((row, 1.0) for row in rows)
    return ((row, weight) for row, weight in zip(rows, np.asarray(weights, float).tolist(), strict=True) if weight)


def code_pairs(a: Codes, b: Codes, weights: Weights = None) -> dict[tuple[Hashable, Hashable], float]:
    """How often each complete pair of codes occurs."""
    counts: dict[tuple[Hashable, Hashable], float] = {}
    for pair, weight in weighted(zip(a, b, strict=True), weights):
        counts[pair] = counts.get(pair, 0.0) + weight
    return {pair: count for pair, count in counts.items() if not (is_missing(pair[0]) or is_missing(pair[1]))}


def score_pairs(a: Scores, b: Scores, weights: Weights = None) -> tuple[Floats, Floats, Floats]:
    """Both sides of the complete pairs, and weights that sum to one."""
    first, second = np.asarray(a, float), np.asarray(b, float)
    counts = np.ones(len(first)) if weights is None else np.asarray(weights, float)
    if not len(first) == len(second) == len(counts):
        raise ValueError(f"The columns differ in length: {len(first)}, {len(second)} and {len(counts)} weights.")
    kept = np.isfinite(first) & np.isfinite(second) & (counts > 0)
    return first[kept], second[kept], counts[kept] / (counts[kept].sum() or 1.0)


def centred(values: Floats, weights: Floats) -> Floats:
    """Deviations from the mean, exactly zero for equal values: rounding must not pass for variance."""
    shifted = values - values[0]
    return shifted - weights @ shifted
