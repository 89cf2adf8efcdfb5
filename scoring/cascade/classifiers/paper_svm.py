"""The `paper` policy's SVM: a radial basis function kernel on the untuned transformer's mean-pooled vectors."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from scipy.special import expit

from scoring.cascade.classifiers.interface import Prediction, check_format, codes_of, predictions_from
from scoring.cascade.records import Answer, Example, Json, Progress, Question, no_progress
from scoring.cascade.storage.pretrained import locate, locate_saved
from scoring.cascade.storage.resources import Resources, with_context

FORMAT = 1
COST = 10.0
FOLDS = 5
BLOCK = 1024
EXAMPLE_LIMIT = 6000
"""An exact kernel grows with the square of the examples, so a larger history is sampled down to this."""


@dataclass(frozen=True)
class PaperSvm:
    """One machine for each code against the rest, with Platt's probabilities."""

    resources: Resources
    codes: list[str]
    base_model: Json
    arrays: Mapping[str, np.ndarray]
    on_training: Sequence[Prediction] = ()
    """Its prediction for each example, on which the paper sets its gate and threshold. Not saved."""

    @classmethod
    def fit(
        cls,
        question: Question,
        examples: Sequence[Example],
        resources: Resources,
        *,
        seed: int = 0,
        progress: Progress = no_progress,
    ) -> Self:
        codes = codes_of(examples)
        base = locate(resources.transformer_model)
        vectors = resources.embed(base, [with_context(example.answer) for example in examples], progress)
        labels = np.array([codes.index(example.code) for example in examples])
        # Standardised, since a few of XLM-R's dimensions dwarf all that tells two texts apart.
        spread = vectors.std(axis=0, dtype=float).astype(np.float32)
        arrays = {"centre": vectors.mean(axis=0), "spread": np.where(spread > 1e-6, spread, np.float32(1))}

        rows = _sample(labels, seed)
        points = (vectors[rows] - arrays["centre"]) / arrays["spread"]
        kernel = _kernel(points, points).astype(float)
        machines = []
        for label in range(len(codes)):
            progress(label / len(codes), "Training the SVM")
            machines.append(_against_the_rest(kernel, labels[rows] == label))
        weights, offsets = (np.array(column) for column in zip(*machines, strict=True))
        supports = weights.any(axis=0)
        arrays |= {"supports": vectors[rows[supports]].astype(np.float16), "weights": weights.T[supports]}
        svm = cls(resources, codes, base.to_json(), arrays | {"offsets": offsets})
        return replace(svm, on_training=svm._predict_vectors(vectors))

    def predict(self, answers: Sequence[Answer], progress: Progress = no_progress) -> list[Prediction]:
        base = locate_saved(self.base_model, self.resources.transformer_model)
        return self._predict_vectors(self.resources.embed(base, list(map(with_context, answers)), progress))

    def save(self) -> Json:
        file = self.resources.store.put(self.arrays)
        return {"format": FORMAT, "file": file, "codes": self.codes, "base_model": self.base_model}

    @classmethod
    def load(cls, part: Json, resources: Resources) -> Self:
        check_format(part, FORMAT)
        return cls(resources, part["codes"], part["base_model"], resources.store.get(part["file"]))

    def _predict_vectors(self, vectors: np.ndarray) -> list[Prediction]:
        centre, spread = self.arrays["centre"], self.arrays["spread"]
        supports = (self.arrays["supports"] - centre) / spread
        predictions = []
        for start in range(0, len(vectors), BLOCK):
            kernel = _kernel((vectors[start : start + BLOCK] - centre) / spread, supports)
            chances = expit(kernel @ self.arrays["weights"] + self.arrays["offsets"])
            predictions += predictions_from(self.codes, chances / chances.sum(axis=1, keepdims=True))
        return predictions


def _sample(labels: np.ndarray, seed: int) -> np.ndarray:
    """Positions in random order, with at least one of each label."""
    order = np.random.default_rng(seed).permutation(len(labels))
    is_kept = np.arange(len(labels)) < EXAMPLE_LIMIT
    is_kept[np.unique(labels[order], return_index=True)[1]] = True
    return order[is_kept]


def _kernel(left: np.ndarray, right: np.ndarray) -> np.ndarray:
    squared_distances = (left**2).sum(axis=1)[:, None] + (right**2).sum(axis=1) - 2 * left @ right.T
    return np.exp(-np.maximum(squared_distances, 0) / left.shape[1])


def _against_the_rest(kernel: np.ndarray, is_code: np.ndarray) -> tuple[np.ndarray, float]:
    """Weights and an offset that give the code's log-odds, by a sigmoid fitted to out-of-fold margins."""
    from sklearn.linear_model import LogisticRegression

    margins = np.empty(len(is_code))
    fold_of = np.argsort(np.argsort(is_code, kind="stable")) % FOLDS
    for fold in np.unique(fold_of):
        kept = fold_of != fold
        weights, offset = _machine(kernel[np.ix_(kept, kept)], is_code[kept])
        margins[~kept] = kernel[np.ix_(~kept, kept)] @ weights + offset
    sigmoid = LogisticRegression().fit(margins[:, None], is_code)
    slope, intercept = sigmoid.coef_[0, 0], sigmoid.intercept_[0]
    # A code too rare to be predicted out of fold would get a falling sigmoid. It gets its share of the examples.
    if slope <= 0:
        slope, intercept = 0.0, np.log(is_code.sum() / (~is_code).sum())
    weights, offset = _machine(kernel, is_code)
    return slope * weights, slope * offset + intercept


def _machine(kernel: np.ndarray, is_code: np.ndarray) -> tuple[np.ndarray, float]:
    from sklearn.svm import SVC

    weights = np.zeros(len(is_code))
    if is_code.all() or not is_code.any():
        return weights, 1.0 if is_code.all() else -1.0
    machine = SVC(C=COST, kernel="precomputed").fit(kernel, is_code)
    weights[machine.support_] = machine.dual_coef_[0]
    return weights, machine.intercept_[0]
