"""The threshold rule: the lowest confidence at which held-out errors show the target to be met.

Thresholds are tested one after another, from strict to lenient, and the first failure ends the sequence. That costs
no error beyond one test's, whatever the true error rates are (fixed-sequence testing; Angelopoulos et al., "Learn
then Test", 2021). The plain sequence often dies on one early error. This one is laid out beforehand, from the
confidences alone: it starts where a pass is most likely, and skips every threshold that is less likely to pass than
a more lenient one.
"""

from dataclasses import dataclass
from functools import cached_property
from math import ceil, log
from typing import Self

import numpy as np
from scipy.special import bdtr, bdtrin

MATCHED = 2.0
"""Stands for the confidence of an FLM code: these come first, and are accepted all together or not at all."""

LEAST_CONFIDENCE = 0.5
"""No slack is spent on a prediction that is more likely wrong than right."""

LABEL_NOISE = 0.01
"""People slip even where a model has no doubt. It shapes the sequence only, and no test relies on it."""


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
    def expected_errors(self) -> np.ndarray:
        """The running total of errors that the confidences foretell."""
        return np.cumsum(LABEL_NOISE + (1 - LABEL_NOISE) * np.clip(1 - self.confidence, 0, 1))


def fewest_accepted(target: float, level: float) -> int:
    """The number of accepted responses that clears the target if none is wrong."""
    return ceil(log(level) / log(target))


def allowed_errors(accepted: np.ndarray, target: float, level: float) -> np.ndarray:
    """The most errors with which the Clopper-Pearson bound still clears the target; -1 if none does."""
    errors = np.arange(ceil((1 - target) * accepted.max(initial=0)) + 1)
    return np.searchsorted(bdtrin(errors, level, 1 - target), accepted, side="right") - 1


def certify(sample: HeldOut, target: float, level: float) -> float | None:
    """The threshold, or None. The chance that true agreement above it is below `target` is at most `level`."""
    cuts, allowed, _ = _sequence(sample.cuts, sample.expected_errors[sample.cuts - 1], target, level)
    passed = np.logical_and.accumulate(np.cumsum(sample.wrong)[cuts - 1] <= allowed)
    return float(sample.confidence[cuts[passed][-1] - 1]) if passed.any() else None


def foreseen_effort(sample: HeldOut, size: int, target: float, level: float) -> float:
    """The share that a sample of `size` would be expected to certify, if the confidences are true."""
    scale = size / max(sample.size, 1)
    cuts = np.ceil(sample.cuts * scale).astype(int)
    cuts, _, chance = _sequence(cuts, sample.expected_errors[sample.cuts - 1] * scale, target, level)
    return float(np.diff(cuts, prepend=0) @ chance / max(size, 1))


def _sequence(
    cuts: np.ndarray, expected: np.ndarray, target: float, level: float
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The cuts to test, the errors that each allows, and its chance to pass. It is never shown which are wrong."""
    allowed = allowed_errors(cuts, target, level)
    cuts, expected, allowed = (column[allowed >= 0] for column in (cuts, expected, allowed))
    # The chance to pass rounds to 1 in a large sample, so the order comes from the chance to fail.
    risk = bdtr(cuts - allowed - 1, cuts, 1 - expected / cuts)
    keep = risk < np.append(np.minimum.accumulate(risk[::-1])[::-1][1:], np.inf)[: len(risk)]
    return cuts[keep], allowed[keep], 1 - risk[keep]
