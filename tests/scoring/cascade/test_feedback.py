import random

from scoring.cascade.draws import redraw
from scoring.cascade.feedback import reliability_sample, should_fine_tune, should_retrain


def draws(count):
    rng = random.Random(1)
    return {id_: rng.random() for id_ in range(count)}


def test_classifiers_retrain_on_a_fifth_more_votes():
    assert not should_retrain(100, 119, waiting=5)
    assert should_retrain(100, 120, waiting=5)
    assert not should_retrain(0, 9, waiting=5)


def test_a_complete_calibration_sample_retrains_at_once():
    assert not should_retrain(85, 89, waiting=5, sample=89, sample_wanted=90)
    assert should_retrain(85, 90, waiting=5, sample=90, sample_wanted=90)


def test_nothing_trains_when_nobody_waits():
    assert not should_retrain(100, 500, waiting=0)
    assert not should_fine_tune(None, 500, waiting=0)


def test_fine_tuning_waits_for_enough_votes_and_then_for_twice_as_many():
    assert [should_fine_tune(None, votes, waiting=9) for votes in (99, 100)] == [False, True]
    assert [should_fine_tune(150, votes, waiting=9) for votes in (299, 300)] == [False, True]


def test_the_reliability_sample_keeps_its_members_as_responses_arrive():
    assert reliability_sample(draws(1000), 0.1, 0) < reliability_sample(draws(2000), 0.1, 0)


def test_the_reliability_sample_is_filled_up_to_its_count():
    assert len(reliability_sample(draws(100), 0.01, 30)) == 30
    assert reliability_sample(draws(10), 0.0, 30) == set(range(10))


def test_the_reliability_sample_is_independent_of_calibration_and_audit():
    numbers = draws(20_000)
    chosen = reliability_sample(numbers, 0.1, 0)
    assert 1850 < len(chosen) < 2150
    assert 150 < sum(numbers[id_] < 0.1 for id_ in chosen) < 250
    assert 150 < sum(redraw(numbers[id_], b"audit") < 0.1 for id_ in chosen) < 250
