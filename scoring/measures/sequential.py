"""The two tests that read an audit. Each is a likelihood ratio, which may be read after every code (Ville, 1939)."""

from math import exp, floor, lgamma, log
from statistics import fmean

TOLERANCE = 0.05
"""A confirmed pool's agreement is no more than this under the target."""

FALLS = (0.05, 0.15, 0.35)
"""The drops in agreement that `refutes` looks for."""


def refutes(audits: float, errors: float, target: float, error_rate: float) -> bool:
    """Whether agreement is below the target. Where it is not, this is ever true with a chance of `error_rate`."""
    if errors <= (1 - target) * audits:
        return False
    fallen = [_log_likelihood(audits, errors, max(target - fall, 0.01)) for fall in FALLS]
    return _log_mean(fallen) - _log_likelihood(audits, errors, target) >= -log(error_rate)


def confirms(audits: float, errors: float, population: int, target: float, assurance: float) -> bool:
    """Whether a random sample shows that at most 1 - target + TOLERANCE of the `population` of codes are wrong.

    The sample is drawn without replacement, so a small population needs fewer audits.
    """
    too_many = floor((1 - target + TOLERANCE) * population + 1e-9) + 1
    if audits - errors > population - too_many:
        return True
    if errors * population >= too_many * audits:
        return False
    unsound = (
        _log_falling(too_many, errors)
        + _log_falling(population - too_many, audits - errors)
        - _log_falling(population, audits)
    )
    sound = [_log_likelihood(audits, errors, agreement) for agreement in (target, (target + 1) / 2)]
    return _log_mean(sound) - unsound >= -log(1 - assurance)


def _log_likelihood(audits: float, errors: float, agreement: float) -> float:
    return (audits - errors) * log(agreement) + errors * log(1 - agreement)


def _log_mean(logarithms: list[float]) -> float:
    largest = max(logarithms)
    return largest + log(fmean(exp(one - largest) for one in logarithms))


def _log_falling(start: float, factors: float) -> float:
    """The logarithm of start × (start - 1) × ..., with so many factors."""
    return lgamma(start + 1) - lgamma(start - factors + 1)
