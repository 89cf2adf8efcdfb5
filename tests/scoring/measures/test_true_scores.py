import numpy as np
import pytest

from scoring.measures import prmse
from scoring.measures.true_scores import rater_error_variance


def test_prmse_sees_through_rater_error():
    generator = np.random.default_rng(0)
    truth = generator.normal(size=10_000)
    ratings = truth[:, None] + generator.normal(scale=0.7, size=(len(truth), 3))
    ratings[::2, 1:] = np.nan
    assert rater_error_variance(ratings) == pytest.approx(0.49, abs=0.02)
    assert prmse(truth + generator.normal(scale=0.5, size=len(truth)), ratings) == pytest.approx(0.75, abs=0.02)


def test_prmse_is_r_squared_with_an_unbiased_variance_when_raters_never_differ():
    assert prmse([0, 1, 1], [[0, 0], [1, 1], [2, 2]]) == pytest.approx(1 - (1 / 3) / 1)


@pytest.mark.parametrize("ratings", [[[0], [1, None]], [[1, 1], [1, 1]], [[0, 2], [2, 0]], [[], []]])
def test_prmse_is_undefined_without_second_ratings_or_true_variance(ratings):
    assert prmse([0, 1], ratings) is None
