"""Turns a kernel machine's decisions into probabilities, by a small multinomial logistic model.

A code's logit is its own decision times a slope that grows with the answer's familiarity, plus a little of every other
code's decision, since neighbouring codes are confused more often than distant ones. Every weight is drawn towards a
plain softmax. That steadies small samples. It also stops the model from inferring an example's code from the small
drop in that code's decision when the example is left out.
"""

import numpy as np
from scipy.optimize import minimize
from scipy.special import log_softmax

PRIOR_SLOPE = 4.0
SLOPE_PENALTY, MIXING_PENALTY = 0.2, 1.0
USUAL_FAMILIARITY = 0.7
FOLDS = 10


def probabilities(weights: np.ndarray, decisions: np.ndarray, familiarity: np.ndarray) -> np.ndarray:
    """`familiarity` is each answer's greatest similarity to an answer that the machine learnt from."""
    return np.exp(_log_probabilities(weights, *_inputs(decisions, familiarity)))


def fit_probabilities(
    decisions: np.ndarray, familiarity: np.ndarray, targets: np.ndarray, folds: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The weights, and each example's probabilities under weights fitted without its fold."""
    own, shared = _inputs(decisions, familiarity)
    weights = _fit(own, shared, targets)
    held_out = np.empty_like(decisions)
    for fold in np.unique(folds % FOLDS):
        left_out = folds % FOLDS == fold
        without = _fit(own[~left_out], shared[~left_out], targets[~left_out])
        held_out[left_out] = np.exp(_log_probabilities(without, own[left_out], shared[left_out]))
    return weights, held_out


def _inputs(decisions: np.ndarray, familiarity: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The terms of each code's own logit, and the terms that all logits share."""
    own = np.stack([decisions, decisions * 2 * (familiarity[:, None] - USUAL_FAMILIARITY)], axis=2)
    return own, np.column_stack([np.ones(len(decisions)), decisions - 1 / decisions.shape[1]])


def _log_probabilities(weights: np.ndarray, own: np.ndarray, shared: np.ndarray) -> np.ndarray:
    slopes, mixing = weights[:2], weights[2:].reshape(shared.shape[1], -1)
    return log_softmax(own[..., 0] * slopes[0] + own[..., 1] * slopes[1] + shared @ mixing, axis=1)


def _fit(own: np.ndarray, shared: np.ndarray, targets: np.ndarray) -> np.ndarray:
    mixing_count = shared.shape[1] * targets.shape[1]
    prior = np.array([PRIOR_SLOPE, 0.0] + [0.0] * mixing_count)
    penalty = np.array([SLOPE_PENALTY] * 2 + [MIXING_PENALTY] * mixing_count)

    def loss(weights: np.ndarray) -> tuple[float, np.ndarray]:
        logarithms = _log_probabilities(weights, own, shared)
        misses = np.exp(logarithms) - targets
        pull = penalty * (weights - prior)
        gradient = np.concatenate([misses.ravel() @ own.reshape(-1, 2), (shared.T @ misses).ravel()])
        return pull @ (weights - prior) / 2 - (logarithms * targets).sum(), gradient + pull

    return minimize(loss, prior, jac=True, method="L-BFGS-B", options={"ftol": 1e-7}).x
