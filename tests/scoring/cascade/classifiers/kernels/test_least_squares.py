import numpy as np
import pytest

from scoring.cascade.classifiers.kernels.least_squares import decisions, solve_exactly, solve_on_basis

COUNT = 60


def problem(seed):
    generator = np.random.default_rng(seed)
    points = generator.normal(size=(COUNT, 4))
    points[1] = points[0]
    kernel = np.exp(-((points[:, None] - points) ** 2).sum(-1) / 4).astype(np.float32)
    return kernel, np.eye(3)[generator.integers(3, size=COUNT)]


@pytest.mark.parametrize("fold_count", [2, 7, COUNT])
def test_out_of_fold_decisions_equal_those_of_a_refit(fold_count):
    kernel, targets = problem(fold_count)
    folds = np.array_split(np.arange(COUNT), fold_count)
    solution = solve_exactly(kernel, targets, folds)
    for fold in folds:
        rest = np.setdiff1d(np.arange(COUNT), fold)
        refit = solve_exactly(kernel[np.ix_(rest, rest)], targets[rest], [])
        assert solution.out_of_fold[fold] == pytest.approx(decisions(kernel[np.ix_(fold, rest)], refit.weights))


@pytest.mark.parametrize("fold_count", [2, 7, COUNT])
def test_a_centred_fit_leaves_the_fold_out_of_the_mean_too(fold_count):
    kernel, targets = problem(fold_count)
    folds = np.array_split(np.arange(COUNT), fold_count)
    solution = solve_exactly(kernel, targets, folds, ridge=0.05, centred=True)
    for fold in folds:
        rest = np.setdiff1d(np.arange(COUNT), fold)
        mean = targets[rest].mean(0)
        refit = solve_exactly(kernel[np.ix_(rest, rest)], targets[rest] - mean, [], ridge=0.05)
        assert solution.out_of_fold[fold] == pytest.approx(mean + decisions(kernel[np.ix_(fold, rest)], refit.weights))


@pytest.mark.parametrize("fold_count", [2, 5, COUNT - 10])
def test_on_a_basis_too_they_equal_those_of_a_refit(fold_count):
    kernel, targets = problem(fold_count)
    basis = np.arange(10)
    folds = np.array_split(np.arange(10, COUNT), fold_count)
    solution = solve_on_basis(kernel[:, basis], basis, targets, folds)
    for fold in folds:
        rest = np.setdiff1d(np.arange(COUNT), fold)
        refit = solve_on_basis(kernel[np.ix_(rest, basis)], basis, targets[rest], [])
        expected = decisions(kernel[np.ix_(fold, basis)], refit.weights)
        assert solution.out_of_fold[fold] == pytest.approx(expected, abs=1e-3)


def test_a_basis_of_all_examples_comes_close_to_the_exact_solution():
    kernel, targets = problem(0)
    exact, approximate = (
        solve_exactly(kernel, targets, []),
        solve_on_basis(kernel.copy(), np.arange(COUNT), targets, []),
    )
    assert decisions(kernel, approximate.weights) == pytest.approx(decisions(kernel, exact.weights), abs=0.06)
