"""A scorer against the true score that human ratings estimate with error (Loukina et al., 2020)."""

from collections.abc import Sequence

import numpy as np

from scoring.measures.pairs import Scores, is_missing


def rater_error_variance(human_matrix: Sequence[Scores]) -> float | None:
    """The variance of the ratings within a response, pooled. Each row is one response's ratings, however many."""
    repeated = [row for row in map(_ratings, human_matrix) if len(row) > 1]
    if not repeated:
        return None
    squares = sum((score - sum(row) / len(row)) ** 2 for row in repeated for score in row)
    return squares / sum(len(row) - 1 for row in repeated)


def prmse(system: Scores, human_matrix: Sequence[Scores]) -> float | None:
    """Proportional reduction in mean squared error: 1 - MSE against true scores / their variance.

    It needs responses that were rated twice. With few of them the estimate is noisy, and can exceed 1.
    """
    rows = [(score, _ratings(row)) for score, row in zip(system, human_matrix, strict=True) if not is_missing(score)]
    rows = [(score, ratings) for score, ratings in rows if ratings]
    error = rater_error_variance([ratings for _, ratings in rows])
    if error is None or len(rows) < 2:
        return None
    predicted, counts, means = np.array([(score, len(row), sum(row) / len(row)) for score, row in rows], float).T
    total = counts.sum()
    between = counts @ (means - counts @ means / total) ** 2
    true_variance = (between - (len(rows) - 1) * error) / (total - counts @ counts / total)
    if true_variance <= 1e-12:
        return None
    return float(1 - (counts @ (means - predicted) ** 2 - len(rows) * error) / total / true_variance)


def _ratings(row: Scores) -> list[float]:
    return [float(score) for score in row if score is not None and not is_missing(score)]
