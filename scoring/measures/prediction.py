"""The usual measures of a classifier and of a regressor, by name."""

import math
from collections.abc import Mapping
from typing import Any

import numpy as np

from scoring.measures.agreement import qwk
from scoring.measures.pairs import Codes, Floats, Scores, Weights, centred, code_pairs, score_pairs


def classification_measures(
    gold: Codes, predicted: Codes, scores: Mapping[Any, float | None] | None = None, *, weights: Weights = None
) -> dict[str, float | None]:
    """Accuracy, QWK (where the codes have `scores`), Matthews' correlation, and the one-against-the-rest rates.

    A rate is the plain mean over the classes that occur on either side, in which a class that is never predicted
    has precision 0. `weighted_f1` weighs the classes by size.
    """
    pairs = code_pairs(gold, predicted, weights)
    classes = sorted({code for pair in pairs for code in pair}, key=str)
    table = np.array([[pairs.get((row, column), 0.0) for column in classes] for row in classes])
    table = table.reshape(len(classes), len(classes))
    total, hits, actual, called = table.sum(), table.diagonal(), table.sum(axis=1), table.sum(axis=0)

    def mean(part: Floats, whole: Floats) -> float | None:
        return float(np.mean(part / np.where(whole > 0, whole, 1))) if len(part) else None

    recall = mean(hits, actual)
    # A class that every row has can have no false positives.
    false_positive_rate = mean((called - hits)[actual < total], (total - actual)[actual < total])
    spread = (total**2 - called @ called) * (total**2 - actual @ actual)
    scale = scores or {}
    return {
        "accuracy": float(hits.sum() / total) if total else None,
        "precision": mean(hits, called),
        "recall": recall,
        "f1": mean(2 * hits, actual + called),
        "weighted_f1": float((2 * hits / (actual + called) * actual).sum() / total) if total else None,
        "specificity": None if false_positive_rate is None else 1 - false_positive_rate,
        "false_positive_rate": false_positive_rate,
        "false_negative_rate": None if recall is None else 1 - recall,
        "qwk": qwk([scale.get(a) for a, _ in pairs], [scale.get(b) for _, b in pairs], weights=list(pairs.values())),
        "mcc": float((hits.sum() * total - actual @ called) / math.sqrt(spread)) if spread > 0 else None,
    }


def regression_measures(gold: Scores, predicted: Scores, *, weights: Weights = None) -> dict[str, float | None]:
    """Mean squared error, its root, mean absolute error, Pearson's r and R²."""
    first, second, share = score_pairs(gold, predicted, weights)
    if not len(first):
        return dict.fromkeys(("mse", "rmse", "mae", "pearson", "r2"))
    x, y = centred(first, share), centred(second, share)
    mse, variance, predicted_variance = float(share @ (first - second) ** 2), float(share @ x**2), float(share @ y**2)
    spread = math.sqrt(variance * predicted_variance)
    return {
        "mse": mse,
        "rmse": math.sqrt(mse),
        "mae": float(share @ abs(first - second)),
        "pearson": float(share @ (x * y) / spread) if spread else None,
        "r2": 1 - mse / variance if variance else None,
    }
