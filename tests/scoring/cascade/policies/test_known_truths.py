"""The promise on items whose true agreement is known. At 90% assurance it may be missed in 13% of 500 runs."""

import numpy as np
import pytest
from scipy.stats import binom

from benchmarks.known_truths import DEFAULT, cases, from_history, from_nothing, known_models


@pytest.fixture(autouse=True)
def models():
    with known_models():
        yield


@pytest.mark.parametrize("name", ["pool, 94.9%", "89.9% hidden among 99%", "100 items at 93%, floor"])
def test_history_keeps_the_promise(name):
    assert np.mean(list(cases(500, trained=500)[name]())) <= 0.13


@pytest.mark.parametrize("name", ["from nothing, 94.9%", "from nothing, pool at 94.9%"])
def test_retraining_keeps_the_promise(name):
    """Whole replays are slow, so these few find only a gross fault. The benchmark runs 500."""
    assert sum(cases(20)[name]()) <= binom.ppf(0.99, 20, 0.1)


def test_a_sound_model_codes_nearly_all_that_it_could():
    runs = from_history([("calibrated", 800, 1)], DEFAULT, 30, trained=30)
    assert np.mean([run.coded.sum() for run in runs]) > 0.9 * 0.85


def test_a_sound_model_is_automated_from_nothing():
    assert np.mean([run.coded.sum() for run in from_nothing(["calibrated"], 1400, DEFAULT, 8)]) > 0.45 * 1400
