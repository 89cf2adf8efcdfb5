"""From held-out predictions to a threshold that keeps the promise, and to the calibration that is worth asking for."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from math import ceil

import numpy as np

from scoring.cascade.policies.boundary import Boundary
from scoring.cascade.policies.looks import Looks
from scoring.cascade.policies.threshold import HeldOut, certify, doubt, foreseen_effort, promised_effort
from scoring.cascade.records import Policy

LEAST_GAIN = 0.01
"""Calibration that is foreseen to add less effort reduction than this is not asked for."""

USEFUL_EFFORT = 0.1
HOPEFUL_SIZE = 200
"""Below this, a model is still too young for its confidences to rule anything out."""

STEP, HORIZON_STEPS = 1.15, 16
"""The sample grows by this factor at a time. Plans reach this many steps ahead: about nine times its size."""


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
    for sample, boundary in _samples(trials, looks, policy):
        threshold = certify(sample, boundary)
        if threshold is not None and picked and waiting:
            target = _target_for_the_rest(sample, threshold, picked, waiting, policy.target)
            threshold = certify(sample, replace(boundary, target=target))
        if threshold is not None:
            wrong = sample.wrong[sample.confidence >= threshold]
            right, accepted = int((~wrong).sum()), len(wrong)
            bound = boundary.lower_bound(right, accepted)
            promises.append(Promise(threshold, sample.size, accepted / sample.size, right / accepted, bound))
    return min(reversed(promises), key=lambda promise: promise.threshold, default=None)


def prospect(trials: Mapping[int, Trial], looks: Looks, policy: Policy) -> float:
    """The effort reduction that the looks should certify, by the confidences alone."""
    return max((promised_effort(*test) for test in _samples(trials, looks, policy)), default=0.0)


def with_calibration(sample: HeldOut, looks: Looks, effort: float, others: int, policy: Policy) -> Looks:
    """The looks, asking for a few more random codes if those should save more than they cost.

    `effort` is the share certified now, and `others` counts the open responses outside the sample, coded or not.
    History that clears by itself needs no calibration.
    """
    boundary = looks.sequential_boundary(policy)
    if looks.wanted(sample.size) or (effort and not looks.due):
        return looks
    sizes = [size for size in _larger_sizes(sample, boundary) if size < sample.size + others]
    saved = (foreseen_effort(sample, size, boundary) * (others + sample.size - size) for size in sizes)
    too_early_to_tell = not effort and sample.size < HOPEFUL_SIZE
    if sizes and (too_early_to_tell or any(codes > (effort + LEAST_GAIN) * others for codes in saved)):
        return replace(looks, due=sizes[0])
    return looks


def codes_needed(sample: HeldOut, looks: Looks, policy: Policy) -> int | None:
    """About how many more random codes would clear the target for a useful share, or None if none is in sight."""
    boundary = looks.sequential_boundary(policy)
    sizes = _larger_sizes(sample, boundary)
    enough = next((size for size in sizes if foreseen_effort(sample, size, boundary) >= USEFUL_EFFORT), None)
    if enough is None and sample.size < HOPEFUL_SIZE:
        enough = sizes[0] if sample.size < boundary.fewest else max(sizes[0], HOPEFUL_SIZE)
    return None if enough is None else enough - sample.size


def _larger_sizes(sample: HeldOut, boundary: Boundary) -> list[int]:
    first = max(boundary.fewest, STEP * sample.size)
    return [ceil(first * STEP**power) for power in range(HORIZON_STEPS)]


def _samples(trials: Mapping[int, Trial], looks: Looks, policy: Policy) -> list[tuple[HeldOut, Boundary]]:
    return [
        (held_out([trials[id_] for id_ in members if id_ in trials]), boundary)
        for members, boundary in looks.tests(trials, policy)
    ]


def _target_for_the_rest(
    sample: HeldOut, threshold: float, picked: Sequence[Trial], waiting: int, target: float
) -> float:
    """The agreement that all responses above the threshold need, so that those left to the machine meet the target.

    The sample speaks for all of them, but people have since picked some out. If those were easy ones, the rest are
    harder than the sample. If they were hard ones, no credit is taken.
    """
    taken = doubt(np.array([trial.confidence for trial in picked if trial.confidence >= threshold]))
    accepted = np.count_nonzero(sample.confidence >= threshold) / sample.size * (waiting + len(picked))
    rest = max(accepted - len(taken), 1.0)
    return max(target, 1 - ((1 - target) * rest + float(taken.sum())) / (rest + len(taken)))
