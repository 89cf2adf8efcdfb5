"""Kernel ridge regression (a least-squares SVM), whose out-of-fold decisions follow from one fit in closed form.

With H the matrix that turns targets into fitted values and r the residuals, leaving out a fold f gives the residuals
(I - H[f, f])^-1 r[f]. So no fold is ever refitted, and leaving out one example at a time costs no more than any other.
A constant added to the kernel serves as the intercept.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy import linalg

RIDGE = 0.2
INTERCEPT = 1.0
BLOCK = 2048


@dataclass(frozen=True)
class Solution:
    """A weight for each answer of the basis and each code, and each example's decisions without its fold."""

    weights: np.ndarray
    out_of_fold: np.ndarray


def decisions(similarities: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Near 1 for an answer's code, near 0 for the others."""
    return (similarities.astype(float) + INTERCEPT) @ weights


def solve_exactly(
    kernel: np.ndarray,
    targets: np.ndarray,
    folds: Sequence[np.ndarray],
    *,
    ridge: float = RIDGE,
    intercept: float = INTERCEPT,
    centred: bool = False,
) -> Solution:
    """Every example is in the basis. `folds` holds each fold's positions; an example in none is left out alone.

    With `centred` the weights predict deviations from the targets' mean, which too is taken without the fold.
    """
    system = kernel.astype(float)
    system += intercept
    system[np.diag_indices_from(system)] += ridge
    inverse = linalg.inv(system, overwrite_a=True, assume_a="pos")
    solved, per_unit_of_mean, total = inverse @ targets, centred * inverse.sum(1, keepdims=True), targets.sum(0)
    residuals = (solved - per_unit_of_mean * (total - targets) / (len(targets) - 1)) / np.diag(inverse)[:, None]
    for fold in folds:
        if len(fold) > 1:
            others = len(targets) - len(fold)
            mean = (total - targets[fold].sum(0)) / others if others else 1 / max(len(total), 2)
            residuals[fold] = np.linalg.solve(inverse[np.ix_(fold, fold)], solved[fold] - per_unit_of_mean[fold] * mean)
    return Solution(solved - per_unit_of_mean * targets.mean(0), targets - residuals)


def solve_on_basis(kernel: np.ndarray, basis: np.ndarray, targets: np.ndarray, folds: Sequence[np.ndarray]) -> Solution:
    """Learns from every example with only some in the basis (Nyström's method), in time linear in the examples.

    `kernel` has a column for each position in `basis`. It is overwritten, to spare memory.
    """
    identity = np.eye(len(basis))
    # The jitter makes up for equal answers in the basis, and for the kernel's single precision.
    factor = linalg.cholesky(kernel[basis].astype(float) + INTERCEPT + 1e-2 * identity)
    kernel += INTERCEPT
    coordinates = _divide(kernel, factor)
    ridge_factor = linalg.cholesky(_gram(coordinates) + RIDGE * identity)
    # Now H = whitened @ whitened.T.
    whitened = _divide(coordinates, ridge_factor)
    projected = (whitened.T @ targets.astype(np.float32)).astype(float)
    fitted_residuals = targets - whitened @ projected.astype(np.float32)
    residuals = fitted_residuals / (1 - np.einsum("ij,ij->i", whitened, whitened))[:, None]
    for fold in folds:
        if len(fold) > 1:
            residuals[fold] = _without_fold(whitened[fold], fitted_residuals[fold])
    weights = linalg.solve_triangular(factor, linalg.solve_triangular(ridge_factor, projected))
    return Solution(weights, targets - residuals)


def _divide(rows: np.ndarray, upper: np.ndarray) -> np.ndarray:
    """rows @ inverse(upper), in place."""
    return linalg.solve_triangular(upper.astype(np.float32), rows.T, trans="T", overwrite_b=True, check_finite=False).T


def _gram(rows: np.ndarray) -> np.ndarray:
    """rows.T @ rows, summed in double precision."""
    total = np.zeros((rows.shape[1], rows.shape[1]))
    for start in range(0, len(rows), BLOCK):
        block = rows[start : start + BLOCK]
        total += block.T @ block
    return total


def _without_fold(whitened: np.ndarray, residuals: np.ndarray) -> np.ndarray:
    """(I - W W')^-1 r, through the smaller of its two equivalent systems."""
    size, width = whitened.shape
    if size <= width:
        return np.linalg.solve(np.eye(size) - whitened @ whitened.T, residuals)
    return residuals + whitened @ np.linalg.solve(np.eye(width) - _gram(whitened), whitened.T @ residuals)
