"""How far two or more coders agree."""

from collections import Counter, defaultdict
from collections.abc import Hashable, Sequence
from typing import Any, Literal

from scoring.measures.pairs import Codes, Scores, Weights, centred, code_pairs, is_missing, score_pairs, weighted


def exact_agreement(a: Codes, b: Codes, *, weights: Weights = None) -> float | None:
    """The share of pairs with the same code."""
    pairs = code_pairs(a, b, weights)
    if not pairs:
        return None
    return sum(count for (first, second), count in pairs.items() if first == second) / sum(pairs.values())


def cohen_kappa(a: Codes, b: Codes, *, weights: Weights = None) -> float | None:
    """(observed - chance) / (1 - chance), after Cohen (1960). Undefined when only one code was ever given."""
    pairs = code_pairs(a, b, weights)
    if len({code for pair in pairs for code in pair}) < 2:
        return None
    total, observed = sum(pairs.values()), 0.0
    rows: dict[Hashable, float] = defaultdict(float)
    columns: dict[Hashable, float] = defaultdict(float)
    for (first, second), count in pairs.items():
        rows[first] += count
        columns[second] += count
        observed += count if first == second else 0.0
    chance = sum(count * columns[code] for code, count in rows.items()) / total
    return (observed - chance) / (total - chance)


def qwk(human: Scores, system: Scores, *, weights: Weights = None) -> float | None:
    """Quadratic weighted kappa, as 2 cov / (var + var + squared difference of the means), after Haberman (2019).

    This form equals the tabular one over the item's whole scale, so a score that nobody gave still keeps its
    neighbours apart, and half points need no rounding. Undefined when only one score was ever given.
    """
    first, second, share = score_pairs(human, system, weights)
    if not len(first):
        return None
    x, y = centred(first, share), centred(second, share)
    spread = share @ x**2 + share @ y**2 + (share @ (first - second)) ** 2
    return float(2 * (share @ (x * y)) / spread) if spread else None


def krippendorff_alpha(
    units: Sequence[Sequence[Any]], level: Literal["nominal", "interval"] = "nominal", *, weights: Weights = None
) -> float | None:
    """1 - observed / expected disagreement, after Krippendorff (2011), for any number of coders.

    A unit is the codes (nominal) or scores (interval) of one response. One with fewer than two says nothing.
    """
    disagreement = {"nominal": _nominal_disagreement, "interval": _interval_disagreement}[level]
    observed = 0.0
    overall: dict[Any, float] = defaultdict(float)
    for unit, weight in weighted(units, weights):
        values = [value for value in unit if not is_missing(value)]
        if len(values) < 2:
            continue
        for value in values:
            overall[value] += weight
        if len(set(values)) > 1:
            observed += weight * disagreement(dict(Counter(values))) / (len(values) - 1)
    if len(overall) < 2:
        return None
    return 1 - observed * (sum(overall.values()) - 1) / disagreement(overall)


def _nominal_disagreement(counts: dict[Any, float]) -> float:
    return sum(counts.values()) ** 2 - sum(count**2 for count in counts.values())


def _interval_disagreement(counts: dict[Any, float]) -> float:
    total = sum(counts.values())
    mean = sum(value * count for value, count in counts.items()) / total
    return float(2 * total * sum(count * (value - mean) ** 2 for value, count in counts.items()))


def confusion_matrix(a: Codes, b: Codes, labels: Codes) -> list[list[int]]:
    """Counts with a row for each of `a`'s labels and a column for each of `b`'s. Other codes are left out."""
    pairs = code_pairs(a, b)
    return [[int(pairs.get((row, column), 0)) for column in labels] for row in labels]
