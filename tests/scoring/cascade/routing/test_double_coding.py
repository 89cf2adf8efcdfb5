import random

from scoring.cascade.routing.double_coding import reliability_sample
from scoring.cascade.routing.draws import redraw


def draws(count):
    rng = random.Random(1)
    return {id_: rng.random() for id_ in range(count)}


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
