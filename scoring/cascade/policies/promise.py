"""From held-out predictions to a threshold that keeps the promise, and to the calibration that is worth asking for."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from scoring.cascade.policies.looks import Looks
from scoring.cascade.policies.threshold import HeldOut, certify, foreseen_effort
from scoring.cascade.records import Policy
from scoring.measures import lower_bound

LEAST_EFFORT = 0.03
"""Calibration that is foreseen to certify less than this share is not asked for."""

HOPEFUL_SIZE = 200
"""Below this, a model is still too young for its confidences to rule anything out."""

HORIZON = 10
"""How many times the present sample an estimate of the codes needed may be."""


@dataclass(frozen=True, slots=True)
class Trial:
    """How the cascade did on one response that it had not trained on. A confidence of 0 means that it gave no code."""

    confidence: float
    wrong: bool


@dataclass(frozen=True)
class Promise:
    """A threshold, and the figures of the look that cleared it."""

    threshold: float
    sample_size: int
    effort: float
    agreement: float
    lower_bound: float


def held_out(trials: Sequence[Trial]) -> HeldOut:
    return HeldOut.of(np.array([t.confidence for t in trials], dtype=float), np.array([t.wrong for t in trials], bool))


def best_promise(
    trials: Mapping[int, Trial], looks: Looks, policy: Policy, picked: Sequence[Trial] = (), waiting: int = 0
) -> Promise | None:
    """The most lenient threshold that any look clears. `trials` are by member; one without a trial is left out."""
    promises = []
    for sample, level in _samples(trials, looks, policy):
        threshold = certify(sample, policy.target, level)
        if threshold is not None and picked and waiting:
            threshold = certify(sample, _target_for_the_rest(sample, threshold, picked, waiting, policy.target), level)
        if threshold is not None:
            wrong = sample.wrong[sample.confidence >= threshold]
            right, accepted = int((~wrong).sum()), len(wrong)
            bound = lower_bound(right, accepted, 1 - level)
            promises.append(Promise(threshold, sample.size, accepted / sample.size, right / accepted, bound))
    return min(reversed(promises), key=lambda promise: promise.threshold, default=None)


def foreseen(trials: Mapping[int, Trial], looks: Looks, policy: Policy) -> float:
    """The effort reduction that the looks should certify, by the confidences alone."""
    efforts = (foreseen_effort(s, s.size, policy.target, level) for s, level in _samples(trials, looks, policy))
    return max(efforts, default=0.0)


def with_calibration(sample: HeldOut, looks: Looks, promise: Promise | None, waiting: int, policy: Policy) -> Looks:
    """The looks, heading for a larger sample if that should save more codes than it costs."""
    due = looks.next_size(sample.size, waiting, policy)
    left = waiting - (due - sample.size)
    if left <= 0 or due == looks.due or (promise and not looks.due):
        return looks
    effort = _effort_at(due, sample, looks, policy)
    if promise:
        worthwhile = effort * left > (promise.effort + LEAST_EFFORT) * waiting
    else:
        worthwhile = sample.size < HOPEFUL_SIZE or effort >= LEAST_EFFORT
    return replace(looks, due=due) if worthwhile else looks


def codes_needed(sample: HeldOut, looks: Looks, waiting: int, policy: Policy) -> int | None:
    """About how many more random codes would clear the target for a useful share, or None if none is in sight."""
    size = first = looks.next_size(sample.size, waiting, policy)
    while size <= HORIZON * max(sample.size, first):
        if _effort_at(size, sample, looks, policy) >= 3 * LEAST_EFFORT:
            return size - sample.size
        size = round(1.25 * size) + 1
    return first - sample.size if sample.size < HOPEFUL_SIZE else None


def _effort_at(size: int, sample: HeldOut, looks: Looks, policy: Policy) -> float:
    level = looks.share_at(size, policy) * (1 - policy.assurance)
    return foreseen_effort(sample, size, policy.target, level) if level else 0.0


def _samples(trials: Mapping[int, Trial], looks: Looks, policy: Policy) -> list[tuple[HeldOut, float]]:
    return [
        (held_out([trials[id_] for id_ in looks.members[:size] if id_ in trials]), share * (1 - policy.assurance))
        for size, share in zip(looks.sizes, looks.shares, strict=True)
    ]


def _target_for_the_rest(
    sample: HeldOut, threshold: float, picked: Sequence[Trial], waiting: int, target: float
) -> float:
    """The agreement that all responses above the threshold need, so that those left to the machine meet the target.

    The sample speaks for all of them, but people have since picked some out. If those were easy ones, the rest are
    harder than the sample. If they were hard ones, no credit is taken.
    """
    taken = [trial.wrong for trial in picked if trial.confidence >= threshold]
    accepted = np.count_nonzero(sample.confidence >= threshold) / sample.size * (waiting + len(picked))
    rest = max(accepted - len(taken), 1.0)
    return max(target, 1 - ((1 - target) * rest + sum(taken)) / (rest + len(taken)))
