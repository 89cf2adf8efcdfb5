from functools import partial

import numpy as np
import pytest
from scipy.stats import binom, binomtest, sem

from scoring.measures import (
    Estimate,
    bootstrap,
    cohen_kappa,
    exact_agreement,
    krippendorff_alpha,
    lower_bound,
    proportion,
    qwk,
)
from scoring.measures.intervals import WeightedMean, bootstrap_each, weighted_mean
from scoring.measures.prediction import regression_measures


def test_45_agreements_without_an_error_are_the_fewest_that_show_95_percent():
    assert lower_bound(44, 44, 0.9) < 0.95 <= lower_bound(45, 45, 0.9)


def test_nothing_seen_shows_nothing():
    assert lower_bound(0, 0, 0.9) == lower_bound(0, 9, 0.9) == 0
    assert proportion(0, 0) == Estimate(None, None, None, 0)


@pytest.mark.parametrize("truth", [0.5, 0.9, 0.94, 0.99])
@pytest.mark.parametrize("n", [10, 45, 300])
def test_the_bound_exceeds_the_truth_no_more_often_than_allowed(truth, n):
    assert sum(binom.pmf(k, n, truth) for k in range(n + 1) if lower_bound(k, n, 0.9) > truth) <= 0.1


@pytest.mark.parametrize(("successes", "n"), [(0, 5), (5, 5), (37, 40)])
def test_a_proportion_has_the_exact_interval(successes, n):
    estimate = proportion(successes, n)
    assert (estimate.low, estimate.high) == pytest.approx(tuple(binomtest(successes, n).proportion_ci()))


def test_a_weighted_mean_leaves_out_undefined_values():
    assert weighted_mean([1.0, None, 0.0], [3, 100, 1]).value == 0.75
    assert weighted_mean([0.4], [9]) == WeightedMean(pytest.approx(0.4), None)
    assert weighted_mean([None], [9]) == WeightedMean(None, None)


def test_equal_weights_give_the_plain_standard_error():
    values = [0.2, 0.9, 0.4, 0.7]
    assert weighted_mean(values, [50] * 4).standard_error == pytest.approx(sem(values))


def test_the_bootstrap_comes_close_to_the_exact_interval():
    estimate, exact = bootstrap(exact_agreement, [1] * 1000, [1] * 900 + [0] * 100), proportion(900, 1000)
    assert (estimate.value, estimate.n) == (0.9, 1000)
    assert (estimate.low, estimate.high) == pytest.approx((exact.low, exact.high), abs=0.005)


def test_the_bootstrap_ignores_row_order_and_how_the_measure_is_called():
    a, b = np.random.default_rng(0).integers(0, 3, (2, 60)).tolist()
    estimate = bootstrap(cohen_kappa, a, b)
    assert bootstrap(cohen_kappa, a[::-1], b[::-1]) == estimate
    assert bootstrap(lambda x, y: cohen_kappa(x, y), a, b).low == pytest.approx(estimate.low)


def test_the_bootstrap_gives_a_measure_each_distinct_row_once():
    sizes = set()

    def measure(a, b, weights=None):
        sizes.add(len(a))
        return qwk(a, b, weights=weights)

    assert bootstrap(measure, *np.random.default_rng(0).integers(0, 3, (2, 50_000))).n == 50_000
    assert sizes == {9}


def test_perfect_agreement_claims_no_interval():
    assert bootstrap(cohen_kappa, [0, 1] * 5, [0, 1] * 5) == Estimate(1, None, None, 10)


def test_the_bootstrap_counts_complete_rows_only():
    assert bootstrap(qwk, [0, 1, None], [0, 1, 1]).n == 2
    assert bootstrap(qwk, [], []) == Estimate(None, None, None, 0)


def test_the_bootstrap_resamples_whole_units_for_alpha():
    units = [[0, 0], [1, 1, 1], [0, 1], [2, 2, None]] * 10
    estimate = bootstrap(partial(krippendorff_alpha, level="interval"), units)
    assert estimate.low < estimate.value == pytest.approx(krippendorff_alpha(units, "interval"))


def test_several_measures_share_their_resamples():
    gold, predicted = np.random.default_rng(0).random((2, 40))
    estimates = bootstrap_each(regression_measures, gold, predicted)
    assert estimates["rmse"].low ** 2 == pytest.approx(estimates["mse"].low, rel=1e-3)
