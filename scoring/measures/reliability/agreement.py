"""Agreement among raters over any number of items.

Kappa, QWK and alpha are each 1 - observed / expected disagreement. Both are summed over items, and the expected part is
worked out within each, so that items which differ in difficulty or scale cannot pass for agreement. For one item these
are the ordinary figures.
"""

import math
from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from itertools import combinations
from typing import TypeAlias

import numpy as np
from scipy.special import stdtrit

from scoring.measures import Estimate, mean_shift, proportion
from scoring.measures.intervals import EACH_SIDE, UNDEFINED
from scoring.measures.reliability.records import MultipleCoding, Scales

Patterns: TypeAlias = Mapping[tuple[int, tuple[str, ...]], int]
"""How many responses of an item got these codes."""


@dataclass(frozen=True)
class Agreement:
    """Each figure has a 95% interval, and counts responses, however many raters coded each."""

    exact: Estimate = UNDEFINED
    kappa: Estimate = UNDEFINED
    qwk: Estimate = UNDEFINED
    alpha: Estimate = UNDEFINED
    severity: Estimate = UNDEFINED
    """The first code's score minus the others', in points."""

    @property
    def with_missing_code(self) -> int:
        return self.exact.n - self.kappa.n


def patterns_of(codings: Iterable[MultipleCoding]) -> Patterns:
    return Counter((one.item, one.codes) for one in codings)


def pairs_of(codes: tuple[str, ...], against_first: bool) -> list[tuple[str, str]]:
    return [(codes[0], code) for code in codes[1:]] if against_first else list(combinations(codes, 2))


def exact(patterns: Patterns, *, against_first: bool = False) -> Estimate:
    """The share of pairs with the same code. Here a missing code is a code like any other."""
    agreed = 0.0
    for (_, codes), count in patterns.items():
        pairs = pairs_of(codes, against_first)
        agreed += count * sum(first == second for first, second in pairs) / len(pairs)
    return proportion(agreed, sum(patterns.values()))


def severity(patterns: Patterns, scales: Scales) -> Estimate:
    gaps: list[float] = []
    for (item, codes), count in patterns.items():
        own, *others = (scales[item].get(code) for code in codes)
        if own is not None and (scores := [score for score in others if score is not None]):
            gaps += [own - sum(scores) / len(scores)] * count
    return mean_shift(np.zeros(len(gaps)), gaps)


def agreement(patterns: Patterns, scales: Scales, *, against_first: bool = False) -> Agreement:
    """Among all pairs of a response's codes or, for one rater's figures, between its first code and each other."""
    rows = []
    for (item, codes), count in patterns.items():
        scored = tuple(code for code in codes if scales[item].get(code) is not None)
        if len(scored) > 1 and (codes[0] in scored or not against_first):
            rows.append((item, scored, count))
    same = exact(patterns, against_first=against_first)
    if not rows:
        return Agreement(same)

    places: dict[int, dict[str, int]] = {}
    for item, codes, _ in rows:
        for code in codes:
            places.setdefault(item, {}).setdefault(code, len(places[item]))
    width = max(map(len, places.values()))
    scores = np.zeros((len(places), width))
    for position, (item, place) in enumerate(places.items()):
        scale = [score for score in scales[item].values() if score is not None]
        scores[position, : len(place)] = np.array([scales[item][code] for code in place]) / (np.ptp(scale) or 1)
    squared = (scores[:, :, None] - scores[:, None, :]) ** 2
    nominal = np.broadcast_to(1 - np.eye(width), squared.shape)

    tables, votes = np.zeros((len(rows), width, width)), np.zeros((len(rows), width))
    for row, (item, codes, _) in enumerate(rows):
        pairs = pairs_of(codes, against_first)
        for first, second in pairs:
            tables[row, places[item][first], places[item][second]] += 1 / len(pairs)
        for code in codes:
            votes[row, places[item][code]] += 1
    positions = {item: position for position, item in enumerate(places)}
    sample = _Sample(np.array([positions[row[0]] for row in rows]), np.array([row[2] for row in rows]))
    left, right, raters = tables.sum(2), tables.sum(1), votes.sum(1)
    return Agreement(
        exact=same,
        kappa=sample.corrected((tables * nominal[sample.items]).sum((1, 2)), left, right, nominal),
        qwk=sample.corrected((tables * squared[sample.items]).sum((1, 2)), left, right, squared),
        alpha=sample.corrected((raters**2 - (votes**2).sum(1)) / (raters - 1), votes, votes, nominal, drawn=1),
        severity=severity(patterns, scales),
    )


@dataclass(frozen=True)
class _Sample:
    """For each pattern, the position of its item and the number of its responses."""

    items: np.ndarray
    counts: np.ndarray

    def corrected(
        self, observed: np.ndarray, left: np.ndarray, right: np.ndarray, distance: np.ndarray, drawn: int = 0
    ) -> Estimate:
        """1 - observed / expected. Alpha's chance draws without replacement, so one code is already `drawn`.

        The interval is the jackknife's, on the logarithm of the ratio: disagreements are rare, so their count is
        skewed. It needs two of them.
        """

        def chance(first: np.ndarray, second: np.ndarray, apart: np.ndarray) -> np.ndarray:
            return np.einsum("si,sij,sj->s", first, apart, second) / np.maximum(first.sum(1) - drawn, 1)

        margins = np.zeros((2, len(distance), left.shape[1]))
        for margin, side in zip(margins, (left, right), strict=True):
            np.add.at(margin, self.items, side * self.counts[:, None])
        expected, n = chance(margins[0], margins[1], distance), int(self.counts.sum())
        if expected.sum() < 1e-9:
            return Estimate(None, None, None, n)
        total = float(observed @ self.counts)
        ratio = total / float(expected.sum())
        rest = chance(margins[0, self.items] - left, margins[1, self.items] - right, distance[self.items])
        rest += expected.sum() - expected[self.items]
        if self.counts[observed > 0].sum() < 2 or rest.min() < 1e-9:
            return Estimate(1 - ratio, None, None, n)
        without = (total - observed) / rest
        error = math.sqrt((n - 1) / n * (self.counts @ (without - self.counts @ without / n) ** 2))
        if error < 1e-9:
            return Estimate(1 - ratio, None, None, n)
        factor = math.exp(min(float(stdtrit(n - 1, EACH_SIDE)) * error / ratio, 50))
        return Estimate(1 - ratio, min(max(1 - ratio * factor, -1), 1 - ratio), 1 - ratio / factor, n)
