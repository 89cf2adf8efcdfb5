"""`hybrid`: kernel ridge regression over all items at once, fitted apart for items with and without history.

Leaving out a response, or a whole item, has a closed form, so each fit also gives its own held-out predictions.
"""

from collections.abc import Sequence
from functools import cached_property, partial

import numpy as np

from scoring.cascade.classifiers.kernels.least_squares import solve_exactly
from scoring.cascade.classifiers.kernels.probabilities import USUAL_FAMILIARITY, fit_probabilities, probabilities
from scoring.cascade.progress import between
from scoring.cascade.records import Json, Progress
from scoring.cascade.reference.graders.pair_features import PairFeatures
from scoring.cascade.reference.graders.pair_kernel import PairKernel
from scoring.cascade.reference.graders.pairs import Pair, evenly_over_items
from scoring.cascade.reference.graders.techniques import Model, encoders_for
from scoring.cascade.storage.pretrained import Pretrained, locate, locate_saved, locate_sentence_model
from scoring.cascade.storage.resources import Resources
from scoring.errors import ModelUnavailable

RIDGE = 0.05
INTERCEPT = 0.3
MAX_PAIRS = 6000
"""The fit's time grows with the cube of this, and its memory with the square."""

CORRECTION_RIDGE = 0.05


class Hybrid(Model):
    predicted_together = 2048
    arrays: dict[str, np.ndarray]
    held_out: dict[bool, np.ndarray]
    """After `fit`, by whether the whole item was left out: the outputs for the training pairs."""

    def fit(self, pairs: Sequence[Pair], targets: np.ndarray, classes: int, seed: int, progress: Progress) -> None:
        self.settings = _describe(pairs, classes, self.resources)
        if len(pairs) > MAX_PAIRS:
            self.settings["warnings"].append(f"hybrid learned from {MAX_PAIRS:,} of the {len(pairs):,} responses.")
            kept = evenly_over_items(pairs, MAX_PAIRS, seed)
            pairs, targets = [pairs[row] for row in kept], targets[kept]
        basis = self._features(pairs, between(progress, 0, 0.8))
        wanted = np.eye(classes)[targets] if classes else targets[:, None]
        progress(0.8, "Fitting")
        kernel = self._kernel = PairKernel(basis)
        compared, items = kernel.compare(basis), np.unique(basis.items, return_inverse=True)[1]
        self.arrays = basis.to_arrays() | {"targets": wanted, "typicality": compared.typicality}
        solve = partial(solve_exactly, targets=wanted, ridge=RIDGE, intercept=INTERCEPT, centred=True)
        by_response = solve(kernel.with_history(compared, compared.typicality), folds=())
        progress(0.9, "Fitting")
        by_item = solve(kernel.without_history(compared), folds=[np.flatnonzero(items == n) for n in np.unique(items)])
        self.arrays |= {"seen.weights": by_response.weights, "unseen.weights": by_item.weights}
        without_response = by_response.out_of_fold
        if classes:
            seen = fit_probabilities(without_response, compared.familiarity, wanted, np.arange(len(pairs)))
            unfamiliar = np.full(len(pairs), USUAL_FAMILIARITY)
            unseen = fit_probabilities(by_item.out_of_fold, unfamiliar, wanted, items)
            self.arrays |= {"seen": seen[0], "unseen": unseen[0]}
            self.held_out = {False: seen[1], True: unseen[1]}
        else:
            others = np.bincount(items, targets)[items] - targets
            terms = _correction_terms(without_response, (others + targets.mean()) / np.bincount(items)[items])
            system = terms.T @ terms + CORRECTION_RIDGE * np.eye(terms.shape[1])
            self.arrays["seen"] = np.linalg.solve(system, terms.T @ (wanted - without_response))

    def predict(self, pairs: Sequence[Pair], progress: Progress) -> np.ndarray:
        features = self._features(pairs, progress)
        compared, targets = self._kernel.compare(features), self.arrays["targets"]
        same_item = features.items[:, None] == self.arrays["items"]
        seen = same_item.any(1, keepdims=True)
        decisions = targets.mean(0) + np.where(
            seen,
            (self._kernel.with_history(compared, self.arrays["typicality"]) + INTERCEPT) @ self.arrays["seen.weights"],
            (self._kernel.without_history(compared) + INTERCEPT) @ self.arrays["unseen.weights"],
        )
        if not self.settings["classes"]:
            item_means = (same_item @ targets[:, 0] + targets.mean()) / (same_item.sum(1) + 1)
            return decisions + seen * (_correction_terms(decisions, item_means) @ self.arrays["seen"])
        unfamiliar = np.full(len(features), USUAL_FAMILIARITY)
        return np.where(
            seen,
            probabilities(self.arrays["seen"], decisions, compared.familiarity),
            probabilities(self.arrays["unseen"], decisions, unfamiliar),
        )

    def weights(self) -> dict[str, np.ndarray]:
        return self.arrays

    def restore(self, settings: Json, weights: dict[str, np.ndarray]) -> None:
        self.settings, self.arrays = settings, weights

    def _features(self, pairs: Sequence[Pair], progress: Progress) -> PairFeatures:
        sentence, *entailment = self._encoders
        return PairFeatures.of(pairs, sentence, next(iter(entailment), None), self.resources, progress)

    @cached_property
    def _encoders(self) -> list[Pretrained]:
        names = encoders_for(self.settings["languages"], self.resources)
        configured = zip(self.settings["encoders"], (names.sentence, names.entailment), strict=False)
        return [locate_saved(saved, name or saved["name"]) for saved, name in configured]

    @cached_property
    def _kernel(self) -> PairKernel:
        return PairKernel(PairFeatures.from_arrays(self.arrays))


def _describe(pairs: Sequence[Pair], classes: int, resources: Resources) -> Json:
    languages = sorted({pair.question.language for pair in pairs})
    names = encoders_for(languages, resources)
    encoders, warnings = [locate_sentence_model(names.sentence).to_json()], []
    try:
        encoders += [locate(names.entailment).to_json()] if names.entailment else []
    except ModelUnavailable as error:
        warnings.append(f"hybrid ran without its entailment model. {error}")
    return {"languages": languages, "classes": classes, "encoders": encoders, "warnings": warnings}


def _correction_terms(decisions: np.ndarray, item_means: np.ndarray) -> np.ndarray:
    """Many scores are at full credit, and scores vary more in a hard item. A linear fit misses both."""
    credit = decisions[:, 0]
    spread = (credit - item_means) * (1 - item_means)
    bends = np.maximum(credit - 0.94, 0), np.maximum(0.6 - credit, 0)
    return np.column_stack([np.ones(len(credit)), credit - 0.5, item_means - 0.5, spread, *bends])
