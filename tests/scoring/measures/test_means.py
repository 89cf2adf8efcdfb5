from collections import Counter

import numpy as np
import pytest
from scipy import stats

from scoring.measures import Estimate
from scoring.measures.means import Alike, AuditedPair, change, corrected_change, corrected_mean, correlation, mean_of


def cells(scores):
    return [Alike(score, n, n, n) for score, n in Counter(scores).items()]


def test_a_weighted_mean_leaves_missing_codes_out():
    mean = mean_of([Alike(2, 1, 3, 9), Alike(0, 1, 1, 1), Alike(None, 5, 5, 5)])
    assert (mean.value, mean.size, mean.n) == (1.5, 1.6, 2)
    assert mean_of([Alike(None, 5, 5, 5)]) is None


def test_a_change_has_welchs_interval():
    before, after = [0, 0, 1, 2, 2, 2, 1], [0, 1, 2, 2, 2, 2, 2, 2, 2]
    found = change(mean_of(cells(before)), mean_of(cells(after)))
    assert (found.low, found.high) == pytest.approx(
        stats.ttest_ind(after, before, equal_var=False).confidence_interval()
    )


def test_a_corrected_change_adds_the_margins_in_squares():
    found = corrected_change(Estimate(1, 0.7, 1.3, 9), Estimate(1, None, None, 0), Estimate(1.5, 1.1, 1.9, 5))
    assert (found.value, found.low, found.high) == pytest.approx((0.5, 0, 1))


def test_a_correlation_needs_variance():
    assert correlation([0, 1, 2, 2], [1, 1, 3, 2]) == pytest.approx(9 / 11)
    assert correlation([1, 1, 1], [0, 1, 2]) is None


def test_the_audits_correct_points_and_the_number_of_scores():
    people, machine = cells([1] * 20), cells([1] * 80)
    lenient = [AuditedPair(1, 0, 1)] + [AuditedPair(1, 1, 1)] * 3
    assert corrected_mean(people, machine, lenient, (0, 1)).value == pytest.approx(0.8)
    invalid = [AuditedPair(1, None, 1), AuditedPair(1, 0, 1), AuditedPair(1, 1, 2)]
    assert corrected_mean(people, machine, invalid, (0, 1)).value == pytest.approx(60 / 80)
    assert corrected_mean(people, machine, [], (0, 1)).value is None
    assert corrected_mean(people, [], [], (0, 1)).value == 1


def test_the_interval_stays_within_what_the_machines_codes_could_change():
    found = corrected_mean(cells([1] * 90), cells([0] * 10), [AuditedPair(0, 0, 1)] * 2, (0, 3))
    assert (found.value, found.low, found.high) == pytest.approx((0.9, 0.9, 1.2))


@pytest.mark.parametrize("weighted", [False, True])
@pytest.mark.parametrize(
    ("audits", "errors", "top"), [(15, 0.1, 3), (40, 0.05, 1), (100, 0.04, 3), (40, 0.3, 3), (150, 0.1, 2)]
)
def test_the_interval_covers_the_all_human_mean_under_a_lenient_machine(audits, errors, top, weighted):
    """Of 1,000 responses the machine codes 700, and gives some of them full credit, whatever they deserve."""
    random, runs, covered, delivered, corrected = np.random.default_rng(0), 400, 0, 0, 0
    for _ in range(runs):
        truth = random.integers(0, top + 1, 1000)
        weights = random.lognormal(0, 0.6, 1000) if weighted else np.ones(1000)
        machine = np.where(random.random(1000) < errors * (top + 1) / top, top, truth)

        def alike(scores, part, weights=weights):
            own = [(score, weights[part][scores[part] == score]) for score in range(top + 1)]
            return [Alike(score, len(w), w.sum(), w @ w) for score, w in own]

        known, audited = 300 + audits, slice(300, 300 + audits)
        people, unaudited = alike(truth, slice(known)), alike(machine, slice(known, None))
        pairs = list(map(AuditedPair, machine[audited], truth[audited], weights[audited]))
        found, human = corrected_mean(people, unaudited, pairs, (0, top)), np.average(truth, weights=weights)
        covered += found.low <= human <= found.high
        delivered += mean_of(people + unaudited).value - human
        corrected += found.value - human
    print(f"\ncovered {covered / runs:.3f}, bias {delivered / runs:+.3f} delivered, {corrected / runs:+.3f} corrected")
    assert covered / runs >= 0.93
    assert abs(corrected) < delivered / 5
