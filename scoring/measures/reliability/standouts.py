"""Finds the raters whose codes differ from their peers' by more than chance, and by enough to matter.

A rater is compared with others only within a subsample, so a hard item counts against nobody. One bad rater also
spoils their partners' figures, so the most extreme is set aside, and the rest are judged again without them.
"""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from enum import StrEnum
from itertools import combinations

import numpy as np
from scipy.special import betainc, gammainc

from scoring.measures.reliability.records import MACHINE, MultipleCoding, Scales

FALSE_ALARMS = 0.01
"""The chance that one look at a centre of equally good raters singles out anybody."""
MIN_GAP = 0.05
"""A difference on fewer of a rater's responses than this is not worth a lead's time, however certain it is."""
CONFIRMING = 0.05
MOSTLY = 2 / 3
TINY = 1e-9


class Trait(StrEnum):
    INCONSISTENT = "inconsistent"
    LENIENT = "lenient"
    SEVERE = "severe"
    # Two raters differ, and too few others coded with them to tell which is off.
    AT_ODDS = "at_odds"


@dataclass(frozen=True)
class Standout:
    """The counts are of responses, and leave out those shared with another rater who stands out."""

    rater: int
    trait: Trait
    compared: int
    differed: int
    higher: int
    lower: int
    peers_differ: float | None
    """The share on which other raters differ, over the same mix of subsamples."""
    partner: int | None = None


@dataclass(frozen=True)
class _Deviations:
    """One entry for each rater. `own` and `peers` have a row each for compared, differed, higher and lower."""

    own: np.ndarray
    peers: np.ndarray
    excess: np.ndarray
    excess_chance: np.ndarray
    lean: np.ndarray
    lean_chance: np.ndarray
    extremity: np.ndarray

    def beyond(self, chance: float) -> np.ndarray:
        differs = (self.excess_chance < chance) & (self.excess >= MIN_GAP)
        return differs | ((self.lean_chance < chance) & (abs(self.lean) >= MIN_GAP))

    def trait(self, rater: int) -> Trait:
        """Random codes shift the mean too, but unlike a bias they also raise the count in the other direction."""
        against = 3 if self.lean[rater] > 0 else 2
        count, usual = self.own[against, rater], self.peers[against, rater]
        both_ways = self.peers[0, rater] > 0 and count > 2 * usual and gammainc(count, usual) < CONFIRMING
        if both_ways or self.lean_chance[rater] >= CONFIRMING or abs(self.lean[rater]) < MIN_GAP:
            return Trait.INCONSISTENT
        return Trait.LENIENT if self.lean[rater] > 0 else Trait.SEVERE


def standouts(codings: Iterable[MultipleCoding], scales: Scales) -> list[Standout]:
    """The most extreme first. Audits count too, each rater's against other raters' audits."""
    pairs = _Pairs(codings, scales)
    if not len(pairs.first):
        return []
    # Two tests for each rater share the allowance.
    chance = FALSE_ALARMS / (2 * (len(pairs.raters) - 1))
    kept = np.ones(len(pairs.first), bool)
    singled: list[int] = []
    found = []
    while (beyond := (deviations := pairs.deviations(kept)).beyond(chance)).any():
        rater = int(np.argmax(np.where(beyond, deviations.extremity, -1)))
        partner = pairs.main_partner(rater, kept)
        together = kept & pairs.of(rater) & pairs.of(partner or rater)
        if partner and not pairs.deviations(kept & ~together).beyond(CONFIRMING)[rater]:
            found.append(pairs.describe(rater, Trait.AT_ODDS, pairs.deviations(together), partner))
            kept &= ~together
        else:
            singled.append(rater)
            kept &= ~pairs.of(rater)
    alone = []
    for rater in singled:
        deviations = pairs.deviations(kept | (pairs.of(rater) & ~pairs.of(*(set(singled) - {rater}))))
        if deviations.beyond(CONFIRMING)[rater]:
            alone.append(pairs.describe(rater, deviations.trait(rater), deviations))
    return alone + found


class _Pairs:
    """Counts for each two raters in each stratum: a subsample's double coding, or its audit. Rater 0 is the machine."""

    def __init__(self, codings: Iterable[MultipleCoding], scales: Scales) -> None:
        strata: dict[tuple[int, bool], int] = {}
        places = {MACHINE: 0}
        rows, counts = [], []
        alike = Counter((one.item, one.subsample, one.raters, one.codes) for one in codings)
        for (item, subsample, raters, codes), count in alike.items():
            stratum = strata.setdefault((subsample, MACHINE in raters), len(strata))
            # Each of a response's raters is compared once in all, however many the others are.
            weight = count / (len(raters) - 1)
            for (one, code), (other, its_code) in combinations(zip(raters, codes, strict=True), 2):
                score, its_score = scales[item].get(code), scales[item].get(its_code)
                gap = 0 if score is None or its_score is None else score - its_score
                rows.append((stratum, places.setdefault(one, len(places)), places.setdefault(other, len(places))))
                counts.append((weight, weight * (code != its_code), weight * (gap > 0), weight * (gap < 0)))
        self.raters = list(places)
        self.audit = np.array([audit for _, audit in strata], bool)
        self.stratum, self.first, self.second = np.array(rows, int).reshape(-1, 3).T
        self.counts = np.array(counts, float).reshape(-1, 4).T
        sides = np.tile(self.stratum, 2) * len(places) + np.concatenate([self.first, self.second])
        cells, self.cell = np.unique(sides, return_inverse=True)
        self.cell_stratum, self.cell_rater = np.divmod(cells, len(places))

    def of(self, *raters: int) -> np.ndarray:
        return np.isin(self.first, raters) | np.isin(self.second, raters)

    def main_partner(self, rater: int, kept: np.ndarray) -> int | None:
        mine = kept & self.of(rater)
        shared = np.bincount((self.first + self.second - rater)[mine], self.counts[0, mine])
        return int(shared.argmax()) if shared.argmax() and shared.max() > MOSTLY * shared.sum() else None

    def deviations(self, kept: np.ndarray) -> _Deviations:
        counts = self.counts * kept
        own = _sums(self.cell, np.hstack([counts, counts[[0, 1, 3, 2]]]), len(self.cell_rater))
        own *= self.cell_rater > 0
        whole = _sums(self.stratum, counts, len(self.audit))[:, self.cell_stratum]
        audit = self.audit[self.cell_stratum]
        others = np.maximum(whole - own, 0)
        others[2:] = np.where(audit, others[2:], np.maximum(whole[2:].sum(0) - own[2:].sum(0), 0) / 2)
        comparable = (others[0] > TINY) & (own[0] > 0)

        def by_rater(*rows: np.ndarray) -> np.ndarray:
            return _sums(self.cell_rater, np.array(rows), len(self.raters))

        # By chance, a stratum's disagreements fall to each rater in proportion to their pairs.
        compared, differed, trials, expected = by_rater(
            *comparable * np.array([own[0], own[1], whole[1], whole[1] * _ratio(own[0], whole[0])])
        )
        peers = by_rater(*comparable * own[0] * _ratio(others, others[0]))
        # Between people, either is as likely to be the higher. The machine may lean, but alike against everybody.
        upward = np.where(audit, _ratio(whole[2], whole[2:].sum(0)), 0.5)
        totals, (expected_higher,) = by_rater(*own), by_rater(own[2:].sum(0) * upward)
        leaning = totals[2:].sum(0)
        up, down = _tail(totals[2], leaning, expected_higher), _tail(totals[3], leaning, leaning - expected_higher)
        return _Deviations(
            own=totals,
            peers=peers * _ratio(totals[0], compared),
            excess=_ratio(differed - peers[1], compared),
            excess_chance=_tail(differed, trials, expected),
            lean=_ratio(2 * (totals[2] - expected_higher), totals[0]),
            lean_chance=2 * np.minimum(up, down),
            extremity=np.maximum(_z(differed, trials, expected), abs(_z(totals[2], leaning, expected_higher))),
        )

    def describe(self, rater: int, trait: Trait, deviations: _Deviations, partner: int | None = None) -> Standout:
        compared, differed, higher, lower = (round(count) for count in deviations.own[:, rater].tolist())
        peers = deviations.peers[:, rater].tolist()
        usual = peers[1] / peers[0] if peers[0] else None
        other = self.raters[partner] if partner else None
        return Standout(self.raters[rater], trait, compared, differed, higher, lower, usual, other)


def _sums(groups: np.ndarray, rows: np.ndarray, size: int) -> np.ndarray:
    return np.array([np.bincount(groups, row, size) for row in rows])


def _ratio(above: np.ndarray, below: np.ndarray) -> np.ndarray:
    return np.where(below > TINY, above / np.maximum(below, TINY), 0)


def _tail(count: np.ndarray, trials: np.ndarray, expected: np.ndarray) -> np.ndarray:
    """The binomial chance of at least `count`. Trials whose odds differ vary less, so this errs on the safe side."""
    odds = np.clip(_ratio(expected, trials), 0, 1)
    return np.where(count > expected + TINY, betainc(count + TINY, np.maximum(trials - count, 0) + 1, odds), 1)


def _z(count: np.ndarray, trials: np.ndarray, expected: np.ndarray) -> np.ndarray:
    return _ratio(count - expected, np.sqrt(np.maximum(expected * (1 - _ratio(expected, trials)), 0)))
