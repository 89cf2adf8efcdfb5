from collections import Counter

from scoring.cascade.routing.retraining import should_fine_tune, should_retrain

WAITING = Counter(uncertain=5)


def test_classifiers_retrain_on_a_tenth_more_votes():
    assert not should_retrain(200, 19, WAITING, sample_grew=False)
    assert should_retrain(200, 20, WAITING, sample_grew=False)
    assert not should_retrain(0, 9, WAITING, sample_grew=False)


def test_a_complete_calibration_sample_retrains_at_once():
    assert not should_retrain(85, 4, Counter(calibration=1), sample_grew=True)
    assert should_retrain(85, 5, WAITING, sample_grew=True)


def test_nothing_trains_when_nobody_waits():
    assert not should_retrain(100, 400, Counter(), sample_grew=False)
    assert not should_fine_tune(None, 500, waiting=0)


def test_fine_tuning_waits_for_enough_votes_and_then_for_twice_as_many():
    assert [should_fine_tune(None, votes, waiting=9) for votes in (99, 100)] == [False, True]
    assert [should_fine_tune(150, votes, waiting=9) for votes in (299, 300)] == [False, True]
