"""The pooled measures, against the ordinary ones and against known truths."""

import random
from collections import Counter

import pytest

from scoring.measures import cohen_kappa, krippendorff_alpha, proportion, qwk
from scoring.measures.reliability.agreement import Agreement, agreement

SCALE = {"0": 0.0, "1": 1.0, "2": 2.0, "9": None}


def figures(units, scale=SCALE, **options):
    return agreement(Counter((1, tuple(unit)) for unit in units), {1: scale}, **options)


def noisy(chance, count, raters=2, slips=0.1, shares=(5, 3, 2)):
    truths = chance.choices("012", shares, k=count)
    return [[chance.choice("012") if chance.random() < slips else truth for _ in range(raters)] for truth in truths]


@pytest.mark.parametrize("seed", range(10))
def test_one_item_gives_the_ordinary_figures(seed):
    units = noisy(random.Random(seed), 60, slips=0.3)
    first, second = zip(*units, strict=True)
    found = figures(units)
    assert found.exact == proportion(sum(a == b for a, b in units), 60)
    assert found.kappa.value == pytest.approx(cohen_kappa(first, second))
    assert found.qwk.value == pytest.approx(qwk(list(map(float, first)), list(map(float, second))))
    assert found.alpha.value == pytest.approx(krippendorff_alpha(units))


def test_alpha_takes_any_number_of_raters_and_missing_codes():
    units = [*noisy(random.Random(0), 40, raters=4, slips=0.3), ["0", "9", "1"], ["2", "9"]]
    without_missing = [[code for code in unit if code != "9"] for unit in units]
    assert figures(units).alpha.value == pytest.approx(krippendorff_alpha(without_missing))


def test_missing_codes_stay_out_of_kappa():
    scored = ["00", "01", "11", "11", "22", "21"]
    found, plain = figures([*scored, *["99"] * 20, "90"]), figures(scored)
    assert (found.kappa, found.qwk, found.alpha) == (plain.kappa, plain.qwk, plain.alpha)
    assert found.with_missing_code == 21
    assert found.exact.value == pytest.approx(24 / 27)


def test_code_zero_is_a_code():
    assert figures(["00", "00", "11", "01"]).kappa.value == pytest.approx(0.5)


def test_half_points_are_not_rounded():
    found = figures(["ab", "bb", "cc", "aa", "bc"], {"a": 0.0, "b": 0.5, "c": 1.0})
    assert found.qwk.value == pytest.approx(qwk([0, 0.5, 1, 0, 0.5], [0.5, 0.5, 1, 0, 1]))
    assert found.severity.value == pytest.approx(-0.2)


def test_two_codes_of_one_score_differ_for_kappa_and_not_for_qwk():
    found = figures([("11", "12"), ("11", "11"), ("00", "00")], {"00": 0.0, "11": 1.0, "12": 1.0})
    assert found.kappa.value < 1
    assert found.qwk.value == 1


def test_equal_scores_leave_the_corrected_measures_undefined():
    found = figures(["11"] * 30)
    assert found.exact.value == 1
    assert (found.kappa.value, found.qwk.value, found.alpha.value) == (None, None, None)


def test_nothing_to_compare_is_undefined():
    assert figures([]) == Agreement()


def test_items_of_different_difficulty_do_not_pass_for_agreement():
    easy, hard = {"22": 81, "20": 9, "02": 9, "00": 1}, {"00": 81, "20": 9, "02": 9, "22": 1}
    patterns = {(item, tuple(codes)): count for item, table in ((1, easy), (2, hard)) for codes, count in table.items()}
    assert agreement(patterns, {1: SCALE, 2: SCALE}).kappa.value == pytest.approx(0)


def test_a_rater_answers_for_their_own_pairs_alone():
    found = figures(["001", "211"], against_first=True)
    assert found.exact.value == 0.25
    assert found.severity.value == pytest.approx((-0.5 + 1) / 2)


@pytest.mark.parametrize("raters", [2, 3])
def test_intervals_hold_the_true_figure_about_as_often_as_they_say(raters):
    chance = random.Random(raters)
    truth = figures(noisy(chance, 60_000, raters))
    samples = [figures(noisy(chance, 120, raters)) for _ in range(300)]
    for name in ("kappa", "qwk", "alpha"):
        estimates = [getattr(sample, name) for sample in samples]
        held = sum(one.low <= getattr(truth, name).value <= one.high for one in estimates)
        assert 0.92 <= held / len(samples) <= 0.99, name


def test_ten_responses_to_each_hard_item_pull_no_figure_down():
    """A mean of the items' own figures is 0.04 to 0.06 too low here."""

    def ten_items(count):
        units = ((item, tuple(unit)) for item in range(10) for unit in noisy(chance, count, shares=(8, 1, 1)))
        return agreement(Counter(units), dict.fromkeys(range(10), SCALE))

    chance = random.Random(0)
    truth, samples = ten_items(4000), [ten_items(10) for _ in range(300)]
    for name in ("kappa", "qwk", "alpha"):
        true, estimates = getattr(truth, name).value, [getattr(sample, name) for sample in samples]
        assert sum(one.value for one in estimates) / 300 == pytest.approx(true, abs=0.03), name
        assert sum(one.low <= true <= one.high for one in estimates) >= 0.93 * 300, name
