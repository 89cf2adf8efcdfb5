"""The threshold rule: the lowest confidence at which held-out errors show the target to be met.

Thresholds are tested one after another, from strict to lenient, and the first failure ends the sequence. That costs
no error beyond one test's, whatever the true error rates are (fixed-sequence testing; Angelopoulos et al., "Learn
then Test", 2021). The plain sequence often dies on one early error. This one is laid out beforehand, from the
confidences alone: it starts where a pass is most likely, and skips every threshold that is less likely to pass than
a more lenient one.
"""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
from scipy.special import bdtr

from scoring.cascade.policies.boundary import Boundary

MATCHED = 2.0
"""Stands for the confidence of an FLM code: these come first, and are accepted all together or not at all."""

LEAST_CONFIDENCE = 0.5
"""No slack is spent on a prediction that is more likely wrong than right."""

FLM_SHARE = 0.1
"""The share of a look's error rate at which FLM alone is tested."""

LABEL_NOISE = 0.01
"""People slip even where a model has no doubt."""


@dataclass(frozen=True)
class HeldOut:
    """Predictions for a random sample, by models that never saw the response they predict, most confident first."""

    confidence: np.ndarray
    wrong: np.ndarray
    size: int
    """The sample's size, with the responses that got no prediction."""

    @classmethod
    def of(cls, confidence: np.ndarray, wrong: np.ndarray) -> Self:
        """From one row for each response of the sample; a confidence of 0 stands for no prediction."""
        order = np.argsort(-confidence, kind="stable")[: np.count_nonzero(confidence)]
        return cls(confidence[order], wrong[order], len(confidence))

    @cached_property
    def cuts(self) -> np.ndarray:
        """Each number of predictions that some threshold accepts."""
        cuts = np.flatnonzero(np.diff(self.confidence, append=-np.inf)) + 1
        return cuts[self.confidence[cuts - 1] >= LEAST_CONFIDENCE]

    @cached_property
    def errors(self) -> np.ndarray:
        """The errors within each cut."""
        return np.cumsum(self.wrong)[self.cuts - 1]

    @cached_property
    def expected_errors(self) -> np.ndarray:
        """The errors that the confidences foretell within each cut."""
        return np.cumsum(doubt(self.confidence))[self.cuts - 1]


def doubt(confidence: np.ndarray) -> np.ndarray:
    """The chance of an error that each confidence foretells."""
    return LABEL_NOISE + (1 - LABEL_NOISE) * np.clip(1 - confidence, 0, 1)


def certify(sample: HeldOut, boundary: Boundary) -> float | None:
    """The threshold, or None. The chance that true agreement above it misses the target is at most the level.

    A single look has no second chance, so FLM alone gets a small test of its own there: a few unlucky errors of the
    classifier then do not cost the matching too.
    """
    threshold = None
    own = replace(boundary, level=FLM_SHARE * boundary.level)
    if not boundary.sequential and np.count_nonzero(sample.confidence == MATCHED) >= own.fewest:
        threshold = MATCHED if sample.errors[0] <= own.allowed_errors(sample.cuts[:1])[0] else None
        boundary = replace(boundary, level=boundary.level - own.level)
    allowed = boundary.allowed_errors(sample.cuts)
    tested = _sequence(sample.cuts, sample.expected_errors, allowed)
    passed = tested[np.logical_and.accumulate(sample.errors[tested] <= allowed[tested])]
    return float(sample.confidence[sample.cuts[passed[-1]] - 1]) if len(passed) else threshold


def promised_effort(sample: HeldOut, boundary: Boundary) -> float:
    """The share that the test should certify, by the confidences alone."""
    cuts, allowed = sample.cuts, boundary.allowed_errors(sample.cuts)
    tested = _sequence(cuts, sample.expected_errors, allowed)
    chance = bdtr(allowed[tested], cuts[tested], sample.expected_errors[tested] / cuts[tested])
    return float(np.diff(cuts[tested], prepend=0) @ chance / max(sample.size, 1))


def foreseen_effort(sample: HeldOut, size: int, boundary: Boundary) -> float:
    """The share that the test should certify once the sample has grown to `size`.

    It keeps the errors seen so far, and adds those that the confidences foretell for the newcomers.
    """
    scale = size / max(sample.size, 1)
    cuts = np.ceil(sample.cuts * scale).astype(int)
    allowed = boundary.allowed_errors(cuts)
    tested = _sequence(cuts, sample.expected_errors * scale, allowed)
    spare, added = (allowed - sample.errors)[tested], (cuts - sample.cuts)[tested]
    rate = (sample.expected_errors / sample.cuts)[tested]
    chance = np.where(spare < 0, 0.0, bdtr(spare.clip(0, added), added, rate))
    return float(np.diff(cuts[tested], prepend=0) @ np.minimum.accumulate(chance) / max(size, 1))


def _sequence(cuts: np.ndarray, expected: np.ndarray, allowed: np.ndarray) -> np.ndarray:
    """The positions of the cuts to test. It is never shown which predictions are wrong."""
    possible = np.flatnonzero(allowed >= 0)
    cuts, expected, allowed = cuts[possible], expected[possible], allowed[possible]
    # The chance to pass rounds to 1 in a large sample, so the order comes from the chance to fail.
    risk = bdtr(cuts - allowed - 1, cuts, 1 - expected / cuts)
    least_later = np.append(np.minimum.accumulate(risk[::-1])[::-1], np.inf)[1:]
    return possible[risk < least_later]
