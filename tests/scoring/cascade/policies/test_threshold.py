import numpy as np
import pytest

from scoring.cascade.policies.held_out import FLM_ALONE, Attempt, HeldOut, cut_of, threshold_of
from scoring.cascade.policies.threshold import Rule

RULE = Rule(0.95, 0.1)


def counts(size, wrong=()):
    return np.arange(1, size + 1), np.isin(np.arange(size), wrong).cumsum()


def test_it_takes_45_responses_without_an_error():
    assert RULE.fewest == 45
    assert (RULE.most_lenient(*counts(44)), RULE.most_lenient(*counts(45))) == (None, 44)


def test_a_sure_beginning_is_automated_however_bad_the_rest_is():
    assert 143 <= RULE.most_lenient(*counts(400, range(144, 400, 2))) < 155


def test_an_unlucky_beginning_does_not_end_the_search():
    assert RULE.most_lenient(*counts(600, range(5))) == 599


@pytest.mark.parametrize(("agreement", "size"), [(0.95, 100), (0.95, 800), (0.9, 400), (0.6, 200)])
def test_a_model_exactly_at_the_target_passes_about_as_often_as_the_error_rate_allows(agreement, size):
    rule, errors = Rule(agreement, 0.1), (np.random.default_rng(0).random((1500, size)) > agreement).cumsum(axis=1)
    accepted = np.arange(1, size + 1)
    passed = [rule.most_lenient(accepted, row) is not None for row in errors]
    assert 0.05 < np.mean(passed) < 0.12
    assert np.mean(passed[:200] == np.array([rule.p_value(accepted, row) <= 0.1 for row in errors[:200]])) > 0.99


@pytest.mark.parametrize("confidence", [0.5, 0.5004, 0.9, 0.9371, 0.9999, 1.0])
def test_a_cut_accepts_the_confidence_that_it_was_made_for(confidence):
    assert confidence - 0.0011 <= threshold_of(cut_of(confidence)) <= confidence


def test_a_code_that_is_more_likely_wrong_than_right_is_never_accepted():
    held_out = HeldOut.of([Attempt(FLM_ALONE, False), Attempt(cut_of(0.49), False), None, Attempt(cut_of(0.7), True)])
    saved = HeldOut.from_json(held_out.to_json())
    assert (saved.size, saved.accepted.tolist(), saved.errors.tolist()) == (4, [1, 2], [0, 1])


def test_picking_out_the_easy_responses_raises_the_bar_for_the_rest():
    sample = [Attempt(FLM_ALONE, False)] * 500 + [Attempt(50, number % 15 == 0) for number in range(500)]
    whole, thinned = HeldOut.of(sample, [], 1000), HeldOut.of(sample, sample[:480], 520)
    assert RULE.most_lenient(whole.credited(0.95), whole.errors) == 1
    assert RULE.most_lenient(thinned.credited(0.95), thinned.errors) != 1
