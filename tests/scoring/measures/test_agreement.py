import numpy as np
import pytest
from sklearn.metrics import cohen_kappa_score
from sklearn.metrics import confusion_matrix as reference_confusion

from scoring.measures import cohen_kappa, exact_agreement, krippendorff_alpha, qwk
from scoring.measures.agreement import confusion_matrix


def coders(seed, scale=(0, 1, 2, 3), n=80):
    generator = np.random.default_rng(seed)
    first = generator.choice(scale, n)
    return first.tolist(), np.where(generator.random(n) < 0.6, first, generator.choice(scale, n)).tolist()


def test_qwk_matches_the_vector_of_rsmtool():
    assert qwk([8, 4, 6, 3], [9, 4, 5, 12]) == pytest.approx(-0.0921053, abs=1e-7)


@pytest.mark.parametrize("seed", range(10))
def test_kappas_and_confusion_match_scikit_learn(seed):
    a, b = coders(seed)
    assert cohen_kappa(a, b) == pytest.approx(cohen_kappa_score(a, b))
    assert qwk(a, b) == pytest.approx(cohen_kappa_score(a, b, weights="quadratic"))
    assert confusion_matrix(a, b, [3, 1, 0]) == reference_confusion(a, b, labels=[3, 1, 0]).tolist()


def test_qwk_keeps_the_gap_of_a_score_that_nobody_gave():
    a, b = coders(0, scale=(0, 1, 4))
    assert qwk(a, b) == pytest.approx(cohen_kappa_score(a, b, labels=range(5), weights="quadratic"))
    assert qwk(a, b) != pytest.approx(cohen_kappa_score(a, b, weights="quadratic"))


def test_half_points_are_not_rounded():
    a, b = coders(1)
    assert qwk([score / 2 for score in a], [score / 2 for score in b]) == pytest.approx(qwk(a, b))
    assert exact_agreement([0.5, 2.5], [0, 2.5]) == 0.5


@pytest.mark.parametrize("measure", [exact_agreement, cohen_kappa, qwk])
class TestEveryPairMeasure:
    def test_missing_codes_are_left_out(self, measure):
        a, b = coders(2)
        assert measure([*a, None, 3, None, float("nan")], [*b, None, None, 0, 1]) == pytest.approx(measure(a, b))

    def test_no_pairs_give_no_figure(self, measure):
        assert measure([], []) is None
        assert measure([None, 1], [1, None]) is None

    def test_the_coders_can_change_places(self, measure):
        a, b = coders(3)
        assert measure(a, b) == pytest.approx(measure(b, a))
        assert measure(a, a) == pytest.approx(1)

    def test_a_weight_is_a_number_of_repeats(self, measure):
        a, b = coders(4)
        times = np.random.default_rng(0).integers(0, 4, len(a))
        repeated = measure(np.repeat(a, times).tolist(), np.repeat(b, times).tolist())
        assert measure(a, b, weights=times) == pytest.approx(repeated)

    def test_columns_of_unequal_length_are_refused(self, measure):
        with pytest.raises(ValueError, match=r"length|shorter|longer"):
            measure([1, 2], [1])


@pytest.mark.parametrize("score", [0, 1, 0.1])
def test_kappa_is_undefined_when_all_scores_are_equal(score):
    same = [score] * 7
    assert exact_agreement(same, same) == 1
    assert cohen_kappa(same, same) is None
    assert qwk(same, same) is None
    assert krippendorff_alpha([[score, score]] * 7, "interval") is None


def test_a_coder_who_always_gives_one_code_is_no_better_than_chance():
    assert cohen_kappa([0, 1, 1, 1], [1] * 4) == 0
    assert qwk([0, 1, 1, 1], [1] * 4) == 0


def test_codes_that_look_alike_as_numbers_stay_apart():
    assert exact_agreement(["0", "00"], ["00", "00"]) == 0.5


def test_alpha_matches_krippendorffs_worked_example():
    n = None
    observers = [
        [1, 2, 3, 3, 2, 1, 4, 1, 2, n, n, n],
        [1, 2, 3, 3, 2, 2, 4, 1, 2, 5, n, 3],
        [n, 3, 3, 3, 2, 3, 4, 2, 2, 5, 1, n],
        [1, 2, 3, 3, 2, 4, 4, 1, 2, 5, 1, n],
    ]
    units = list(zip(*observers, strict=True))
    assert krippendorff_alpha(units) == pytest.approx(0.743, abs=5e-4)
    assert krippendorff_alpha(units, "interval") == pytest.approx(0.849, abs=5e-4)
    assert krippendorff_alpha(units, weights=[2] * 12) == pytest.approx(krippendorff_alpha(units * 2))


def test_alpha_needs_a_response_that_was_coded_twice():
    assert krippendorff_alpha([["0"], ["1", None], []]) is None
