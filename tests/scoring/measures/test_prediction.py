import numpy as np
import pytest
from sklearn import metrics

from scoring.measures.prediction import classification_measures, regression_measures


@pytest.mark.parametrize("seed", range(8))
def test_classification_measures_match_scikit_learn(seed):
    generator = np.random.default_rng(seed)
    gold, predicted = generator.integers(0, 4, 60).tolist(), generator.integers(0, 3 + seed % 3, 60).tolist()
    found = classification_measures(gold, predicted, {code: code for code in range(6)})
    precision, recall, f1, _ = metrics.precision_recall_fscore_support(
        gold, predicted, average="macro", zero_division=0
    )
    tables = metrics.multilabel_confusion_matrix(gold, predicted)
    specificity = np.mean(tables[:, 0, 0] / tables[:, 0].sum(axis=1))
    assert found == pytest.approx(
        {
            "accuracy": metrics.accuracy_score(gold, predicted),
            "precision": precision,
            "recall": recall,
            "f1": f1,
            "weighted_f1": metrics.f1_score(gold, predicted, average="weighted"),
            "specificity": specificity,
            "false_positive_rate": 1 - specificity,
            "false_negative_rate": 1 - recall,
            "qwk": metrics.cohen_kappa_score(gold, predicted, weights="quadratic"),
            "mcc": metrics.matthews_corrcoef(gold, predicted),
        }
    )


def test_the_false_negative_rate_is_the_mean_share_of_each_class_that_was_missed():
    found = classification_measures(["yes"] * 4 + ["no"] * 6, ["yes"] * 3 + ["no"] * 7)
    assert (found["false_negative_rate"], found["false_positive_rate"], found["qwk"]) == (0.125, 0.125, None)


def test_regression_measures_match_scikit_learn():
    gold, predicted = np.random.default_rng(0).random((2, 50))
    assert regression_measures(gold, predicted) == pytest.approx(
        {
            "mse": metrics.mean_squared_error(gold, predicted),
            "rmse": metrics.root_mean_squared_error(gold, predicted),
            "mae": metrics.mean_absolute_error(gold, predicted),
            "pearson": np.corrcoef(gold, predicted)[0, 1],
            "r2": metrics.r2_score(gold, predicted),
        }
    )


def test_a_constant_prediction_has_no_correlation():
    assert regression_measures([0, 1, 2], [0.1] * 3)["pearson"] is None
    assert classification_measures(["0", "1"], ["1", "1"])["mcc"] is None


def test_no_rows_give_no_figures():
    assert set(classification_measures([], []).values()) == set(regression_measures([], []).values()) == {None}
