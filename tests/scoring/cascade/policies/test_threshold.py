import numpy as np
import pytest

from scoring.cascade.policies.boundary import Boundary
from scoring.cascade.policies.threshold import MATCHED, HeldOut, certify

ONE_LOOK = Boundary(0.95, 0.1)


def sample(size, wrong=(), lowest=0.9):
    return HeldOut.of(np.linspace(1, lowest, size), np.isin(np.arange(size), wrong))


def test_45_responses_without_error_are_the_fewest_for_95_percent_at_90():
    assert ONE_LOOK.fewest == 45
    assert certify(sample(44), ONE_LOOK) is None
    assert certify(sample(45), ONE_LOOK) == 0.9


@pytest.mark.parametrize(("target", "level"), [(0.95, 0.1), (0.5, 0.5), (0.999, 0.001), (0.8, 1e-7)])
@pytest.mark.parametrize("sequential", [False, True])
def test_allowed_errors_are_exactly_those_whose_bound_clears(target, level, sequential):
    boundary = Boundary(target, level, sequential)
    accepted = np.array([*range(1, 200, 7), 7001, 22_000])
    for count, allowed in zip(accepted.tolist(), boundary.allowed_errors(accepted).tolist(), strict=True):
        assert allowed < 0 or boundary.lower_bound(count - allowed, count) >= target - 1e-7
        assert boundary.lower_bound(count - allowed - 1, count) < target + 1e-7


def test_the_sequential_test_holds_when_read_after_every_response():
    errors = np.cumsum(np.random.default_rng(1).random((2000, 2000)) < 0.05, axis=1)
    counts = np.arange(1, 2001)
    assert (errors <= Boundary(0.95, 0.1, sequential=True).allowed_errors(counts)).any(axis=1).mean() <= 0.1
    assert (errors <= ONE_LOOK.allowed_errors(counts)).any(axis=1).mean() > 0.3


def test_one_early_error_does_not_end_the_sequence():
    assert certify(sample(500, wrong=[3], lowest=0.97), ONE_LOOK) == 0.97


def test_no_slack_goes_to_a_prediction_that_is_more_likely_wrong_than_right():
    held_out = HeldOut.of(np.array([0.99] * 500 + [0.49]), np.zeros(501, bool))
    assert certify(held_out, ONE_LOOK) == 0.99


def test_flm_errors_count_towards_the_bound():
    confidence = np.array([MATCHED] * 100 + [0.99] * 100)
    assert certify(HeldOut.of(confidence, np.arange(200) < 0), ONE_LOOK) == 0.99
    assert certify(HeldOut.of(confidence, np.arange(200) < 10), ONE_LOOK) is None


def test_a_sample_without_predictions_clears_nothing():
    assert certify(HeldOut.of(np.zeros(100), np.zeros(100, bool)), ONE_LOOK) is None
    assert certify(sample(0), ONE_LOOK) is None


def test_unlucky_errors_of_the_classifier_do_not_cost_the_matching():
    confidence = np.array([MATCHED] * 100 + np.linspace(0.97, 0.5, 200).tolist())
    assert certify(HeldOut.of(confidence, np.isin(np.arange(300), range(100, 120))), ONE_LOOK) == MATCHED
