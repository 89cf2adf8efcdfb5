"""How many errors a number of accepted responses may hold while the lower bound still clears the target."""

from dataclasses import dataclass
from functools import lru_cache
from math import ceil, log

import numpy as np
from scipy.special import bdtrin

from scoring.measures import lower_bound

ALTERNATIVES = np.array([0.15, 0.45, 0.75])
WEIGHTS = np.array([0.6, 0.3, 0.1])
"""The error rates that the sequential test bets on, as fractions of the rate allowed, and its stake on each. The first
wins in a hundred responses or two, the last in thousands."""


@dataclass(frozen=True)
class Boundary:
    """A test that passes agreement below `target` with a chance of at most `level`.

    The plain test is Clopper and Pearson's, and holds for one look. The sequential test is a mixture of Wald's
    likelihood ratios: it asks for more, and by Ville's inequality holds however often a growing sample is looked at.
    """

    target: float
    level: float
    sequential: bool = False

    @property
    def fewest(self) -> int:
        """The accepted responses that pass if none is wrong."""
        return ceil(_accepted_for(self, 1)[0])

    def allowed_errors(self, accepted: np.ndarray) -> np.ndarray:
        """-1 where even none is too many."""
        most = ceil((1 - self.target) * accepted.max(initial=0))
        return np.searchsorted(_accepted_for(self, 1 << most.bit_length()), accepted, side="right") - 1

    def lower_bound(self, right: int, accepted: int) -> float:
        """The highest target that these counts pass."""
        if not self.sequential:
            return lower_bound(right, accepted, 1 - self.level)
        low, high = 0.0, right / accepted
        for _ in range(30):
            middle = (low + high) / 2
            gain, loss = _stakes(middle)
            passes = np.logaddexp.reduce(right * gain - (accepted - right) * loss + np.log(WEIGHTS)) >= -log(self.level)
            low, high = (middle, high) if passes else (low, middle)
        return low


@lru_cache(maxsize=64)
def _accepted_for(boundary: Boundary, count: int) -> np.ndarray:
    """For each number of errors below `count`, the accepted responses from which it passes."""
    errors = np.arange(count)
    if not boundary.sequential:
        return bdtrin(errors, boundary.level, 1 - boundary.target)
    gain, loss = _stakes(boundary.target)
    debt = errors[:, None] * loss - np.log(WEIGHTS * boundary.level)
    # One bet alone pays off its debt here. The ratio is convex in the count, so Newton's steps stay above the root.
    right = (debt / gain).min(axis=1)
    for _ in range(4):
        ratios = np.exp(right[:, None] * gain - debt)
        right -= ratios.sum(axis=1) * np.log(ratios.sum(axis=1)) / (ratios @ gain)
    return right + errors


def _stakes(target: float) -> tuple[np.ndarray, np.ndarray]:
    """What each bet's log likelihood ratio gains on a right code, and loses on a wrong one."""
    return np.log((1 - ALTERNATIVES * (1 - target)) / target), -np.log(ALTERNATIVES)
