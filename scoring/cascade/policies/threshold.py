"""The threshold rule: the most lenient cut at which held-out errors show a level of agreement to be met.

Each cut gets an exact binomial test. Their common level is so low that a model which is exactly at the required
agreement passes at any of them with no more than the error rate (a simultaneous bound). So one unlucky stretch of
errors does not end the search. From the last cut that passes, the rule goes on at the whole error rate until one
fails (fixed-sequence testing).
"""

from dataclasses import dataclass
from functools import lru_cache
from math import ceil, log

import numpy as np
from scipy.special import betainc, gammainccinv, gammaln


@dataclass(frozen=True)
class Rule:
    """Passes a cut whose true agreement is below `agreement` with a chance of at most `error_rate`.

    The counts that it reads are cumulative, strictest cut first, and need not be whole.
    """

    agreement: float
    error_rate: float
    onward_rate: float = 0.0
    """The level of the tests that follow a pass, if that is higher."""

    @property
    def fewest(self) -> int:
        """The accepted responses that pass if none is wrong."""
        return ceil(log(self.error_rate) / log(self.agreement)) if self.agreement else 0

    def most_lenient(self, accepted: np.ndarray, errors: np.ndarray) -> int | None:
        """The position of the cut, or None."""
        p_values = self._p_values(accepted, errors)
        passed = np.flatnonzero(p_values <= _level(self.error_rate, self._span(accepted)))
        if not len(passed):
            return None
        further = np.logical_and.accumulate(p_values[passed[-1] + 1 :] <= max(self.error_rate, self.onward_rate))
        return int(passed[-1] + further.sum())

    def p_value(self, accepted: np.ndarray, errors: np.ndarray) -> float:
        """The least error rate at which some cut passes."""
        return _crossing_chance(float(self._p_values(accepted, errors).min(initial=1)), self._span(accepted))

    def _p_values(self, accepted: np.ndarray, errors: np.ndarray) -> np.ndarray:
        right = accepted - errors
        return np.where(right > 0, betainc(np.maximum(right, 1e-9), errors + 1, self.agreement), 1.0)

    def _span(self, accepted: np.ndarray) -> int:
        """The errors that a model exactly at the required agreement would make, as a Poisson count."""
        return ceil(-log(self.agreement) * accepted.max(initial=0))


@lru_cache(maxsize=1024)
def _level(error_rate: float, span: int) -> float:
    from scipy.optimize import brentq  # Slow to import, and most processes never test a threshold.

    return brentq(lambda level: _crossing_chance(level, span) - error_rate, error_rate / 1000, error_rate, rtol=1e-3)


def _crossing_chance(level: float, span: int) -> float:
    """The chance that a Poisson process passes a test at `level` anywhere within `span` expected errors.

    With e errors it passes once `due[e]` were expected. Kendall's identity gives the chance that this is its first
    pass, if the boundary were its own tangent there. The boundary is concave, so the sum errs on the high side.
    """
    if not 1e-12 < level < 0.5:
        return level if level < 0.5 else 1.0
    errors = np.arange(span + 1)
    due = gammainccinv(errors + 1, level)
    intercept = due - errors * np.diff(due, prepend=0)
    first_passes = intercept / due * np.exp(errors * np.log(due) - due - gammaln(errors + 1))
    return min(max(float(first_passes[due <= span].sum()), level), 1.0)
