"""The promise on models whose true agreement is known. At 90% assurance it may be missed in 13% of 500 runs."""

from dataclasses import dataclass

import numpy as np
import pytest

from scoring.cascade.policies.looks import Looks, with_reserve
from scoring.cascade.policies.promise import Trial, best_promise, held_out, with_calibration
from scoring.cascade.policies.threshold import MATCHED
from scoring.cascade.records import Policy
from scoring.cascade.routing.retraining import should_retrain

POLICY = Policy(target=0.95, assurance=0.9)
RUNS, MOST_MISSES = 500, 65
GRID = np.linspace(0, 1, 4001)


@dataclass(frozen=True)
class Truth:
    """A response's difficulty is uniform in [0, 1]. It sets the model's confidence, and its true chance to be wrong."""

    confidence: object
    risk: object

    def trials(self, difficulty, luck):
        wrong = luck < self.risk(difficulty)
        return [Trial(*pair) for pair in zip(self.confidence(difficulty).tolist(), wrong.tolist(), strict=True)]

    def agreement(self, threshold):
        return 1 - self.risk(GRID)[self.confidence(GRID) >= threshold].mean()


def graded(difficulty):
    return 0.003 + 0.45 * difficulty**4


TRUTHS = {
    "94% right at every confidence": Truth(lambda d: 1 - 0.1 * d, lambda d: 0.06 + 0 * d),
    "94.9% right at every confidence": Truth(lambda d: 1 - 0.1 * d, lambda d: 0.051 + 0 * d),
    "calibrated": Truth(lambda d: 1 - graded(d), graded),
    "overconfident": Truth(lambda d: 1 - graded(d) / 10, lambda d: 0.03 + 0.1 * d),
    "worst where it is surest": Truth(lambda d: 1 - graded(d), lambda d: 0.09 - 0.07 * d),
    "behind an FLM that is 93% right": Truth(
        lambda d: np.where(d < 0.3, MATCHED, 1 - graded(d)), lambda d: np.where(d < 0.3, 0.07, graded(d))
    ),
}


def train_once(truth, size, rng):
    trials = dict(enumerate(truth.trials(rng.random(size), rng.random(size))))
    return best_promise(trials, Looks().on(trials, 0, POLICY), POLICY)


def retrain(truth, rng, *, history=0, total=700):
    """Each version's promise. Every refit shakes the confidences, and the responses stay the same.

    History is trained on before the other responses arrive. People then code until half of all is coded.
    """
    latent, luck = rng.random(total), rng.random(total)
    looks, size, votes, effort, known = Looks(), history, history, 0.0, history or total
    while votes < total / 2:
        difficulty = np.abs(1 - np.abs(1 - latent[:size] - rng.normal(0, 0.05, size)))
        trials = dict(enumerate(truth.trials(difficulty, luck[:size])))
        policy = with_reserve(POLICY, size, known - size)
        looks = looks.on(trials, known - votes, policy)
        promise = best_promise(trials, looks, policy)
        yield promise
        effort = max(effort, promise.effort if promise else 0.0)
        looks = with_calibration(held_out(list(trials.values())), looks, effort, known - size, policy)
        trained_on, wanted, known = votes, looks.wanted(size), total
        if size < wanted < 0.2 * total and not looks.sequential:
            size = votes = wanted  # Nothing is tested before the first sample is complete.
        while not should_retrain(trained_on, votes, waiting=total - votes, sample=size, sample_wanted=wanted):
            votes, size = votes + 1, size + (size < wanted)


def misses(truth, promise):
    return promise is not None and truth.agreement(promise.threshold) < POLICY.target


@pytest.mark.parametrize("name", TRUTHS)
def test_one_training_keeps_the_promise(name):
    rng = np.random.default_rng(1)
    missed = sum(misses(TRUTHS[name], train_once(TRUTHS[name], 600, rng)) for _ in range(RUNS))
    print(f"{name}: {missed / RUNS:.1%}")
    assert missed <= MOST_MISSES


@pytest.mark.parametrize("name", ["94% right at every confidence", "94.9% right at every confidence", "calibrated"])
def test_no_version_of_repeated_retraining_breaks_the_promise(name):
    rng, truth = np.random.default_rng(2), TRUTHS[name]
    missed = sum(any(misses(truth, promise) for promise in retrain(truth, rng)) for _ in range(RUNS))
    print(f"{name}: {missed / RUNS:.1%}")
    assert missed <= MOST_MISSES


@pytest.mark.parametrize("name", ["94% right at every confidence", "calibrated"])
def test_no_version_breaks_the_promise_when_a_large_batch_follows_history(name):
    rng, truth = np.random.default_rng(5), TRUTHS[name]
    runs = (retrain(truth, rng, history=400, total=1400) for _ in range(RUNS))
    missed = sum(any(misses(truth, promise) for promise in run) for run in runs)
    print(f"{name}: {missed / RUNS:.1%}")
    assert missed <= MOST_MISSES


def test_a_sound_model_codes_nearly_all_that_it_could():
    rng, truth = np.random.default_rng(3), TRUTHS["calibrated"]
    possible = np.mean(np.cumsum(graded(GRID)) / np.arange(1, len(GRID) + 1) <= 1 - POLICY.target)
    promises = [train_once(truth, 800, rng) for _ in range(50)]
    assert all(promises)
    assert np.mean([promise.effort for promise in promises]) > 0.9 * possible


def test_a_sound_model_is_automated_from_nothing():
    rng = np.random.default_rng(4)
    runs = [retrain(TRUTHS["calibrated"], rng, total=1400) for _ in range(10)]
    assert np.mean([max(promise.effort if promise else 0 for promise in run) for run in runs]) > 0.6
