import numpy as np
import pytest

from scoring.measures import Estimate, mean_shift, smd
from scoring.measures.fairness import screen, subgroup_differences


def test_smd_matches_the_vectors_of_rsmtool():
    human, system = [8, 4, 6, 3], [9, 4, 5, 12]
    assert smd(human, system) == pytest.approx(0.8523247, abs=1e-7)
    assert smd(human, system, pooled=False) == pytest.approx(1.1717002, abs=1e-7)


def test_smd_is_undefined_without_variance():
    assert smd([0.1] * 3, [0.3] * 3) is None
    assert smd([], []) is None


def test_the_shift_is_system_minus_human():
    assert mean_shift([0, 0, 1, None], [1, 1, 2, 2]).value == 1
    assert mean_shift([], []) == Estimate(None, None, None, 0)


def test_a_few_agreeing_pairs_do_not_prove_that_there_is_no_shift():
    few, many = mean_shift([0, 1] * 5, [0, 1] * 5), mean_shift([0, 1] * 500, [0, 1] * 500)
    assert few.low < -0.1 < many.low < 0 == few.value


@pytest.mark.parametrize("n", [10, 40, 400])
def test_the_shifts_interval_covers_the_truth_when_errors_are_rare(n):
    generator = np.random.default_rng(n)
    covered = 0
    for _ in range(400):
        human = generator.integers(0, 2, n)
        estimate = mean_shift(human, human + (generator.random(n) < 0.05))
        covered += estimate.low <= 0.05 <= estimate.high
    assert covered >= 0.93 * 400


def test_a_shift_for_everyone_is_no_subgroup_difference():
    found = subgroup_differences([0, 1, 2, 2], [1, 2, 3, 3], ["f", "f", "m", "m"])
    assert [group.difference for group in found.values()] == pytest.approx([0, 0])


def test_a_favoured_subgroup_stands_out():
    found = subgroup_differences([0, 1, 0, 1, None, 1], [1, 1, 0, 0, 1, 1], ["f", "f", "m", "m", "m", ""])
    assert {name: group.n for name, group in found.items()} == {"f": 2, "m": 2}
    assert found["f"].difference == pytest.approx(0.5 / 0.24**0.5) == -found["m"].difference


def test_equal_scores_leave_subgroup_differences_undefined():
    assert subgroup_differences([1, 1], [1, 1], ["f", "m"])["f"].difference is None


def test_the_screen_passes_fails_and_abstains():
    human = [0, 1, 2] * 10
    assert [line.passed for line in screen(human, human)] == [True, None, True, None]
    assert all(line.passed for line in screen(human, human, human_qwk=0.8, differences=[0.1, None]))
    harsh = screen(human, [0, 0, 1] * 10, human_qwk=0.9, differences=[0.05, -0.2])
    assert [line.passed for line in harsh] == [False] * 4
    assert harsh[-1].value == -0.2
