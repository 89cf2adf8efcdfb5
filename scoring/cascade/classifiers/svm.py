"""The `assured` policy's SVM: a kernel over n-grams and sentence vectors, with calibrated probabilities."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from scoring.cascade.classifiers.interface import Prediction, check_format, codes_of, predictions_from
from scoring.cascade.classifiers.kernels.least_squares import decisions, solve_exactly, solve_on_basis
from scoring.cascade.classifiers.kernels.probabilities import fit_probabilities, probabilities
from scoring.cascade.classifiers.kernels.similarity import BLOCK, Features, Kernel
from scoring.cascade.records import Answer, Example, Json, Progress, Question, no_progress
from scoring.cascade.storage.pretrained import locate, locate_saved
from scoring.cascade.storage.resources import Resources
from scoring.errors import ModelUnavailable

FORMAT = 1
BASIS_SIZE = 3000
"""In a larger history all examples still train, but answers are compared with only this many."""


@dataclass(frozen=True)
class Svm:
    """A least-squares SVM. `out_of_fold` and `warnings` come from `fit`, and are not saved."""

    resources: Resources
    language: str
    codes: list[str]
    base_model: Json | None
    kernel: Kernel
    weights: np.ndarray
    calibration: np.ndarray
    out_of_fold: Sequence[Prediction] = ()
    """For each example, what the machine and its calibration predict when fitted without that example's fold."""
    warnings: tuple[str, ...] = ()

    @classmethod
    def fit(
        cls,
        question: Question,
        examples: Sequence[Example],
        resources: Resources,
        *,
        folds: Sequence[int] | None = None,
        seed: int = 0,
        progress: Progress = no_progress,
    ) -> Self:
        """`folds` gives each example's fold. By default each is its own, which comes closest to the final model."""
        codes = codes_of(examples)
        answers = [example.answer for example in examples]
        targets = np.eye(len(codes))[[codes.index(example.code) for example in examples]]
        order = np.random.default_rng(seed).permutation(len(examples))
        fold_of = order if folds is None else np.unique(folds, return_inverse=True)[1]
        members = np.split(np.argsort(fold_of, kind="stable"), np.cumsum(np.bincount(fold_of))[:-1])

        base_model: Json | None = None
        warnings: tuple[str, ...] = ()
        try:
            vectors = resources.embed(resources.sentence_model, [answer.text for answer in answers], progress)
            base_model = locate(resources.sentence_model).to_json()
        except ModelUnavailable as error:
            vectors = np.zeros((len(answers), 0))
            warnings = (f"The SVM reads spelling and words only, not meaning. {error}",)

        progress(1.0, "Training the SVM")
        features = Features.of(answers, question.language, vectors)
        basis = np.sort(order[:BASIS_SIZE])
        kernel = Kernel(features[basis])
        similarities = kernel(features)
        familiarity = np.max(similarities, axis=1, where=fold_of[:, None] != fold_of[basis], initial=0)
        if len(basis) == len(examples):
            solution = solve_exactly(similarities, targets, members)
        else:
            solution = solve_on_basis(similarities, basis, targets, members)
        calibration, held_out = fit_probabilities(solution.out_of_fold, familiarity, targets, fold_of)
        out_of_fold = predictions_from(codes, held_out)
        return cls(
            resources,
            question.language,
            codes,
            base_model,
            kernel,
            solution.weights,
            calibration,
            out_of_fold,
            warnings,
        )

    def predict(self, answers: Sequence[Answer], progress: Progress = no_progress) -> list[Prediction]:
        distinct = list(dict.fromkeys(answers))
        vectors = np.zeros((len(distinct), 0))
        if self.base_model and distinct:
            encoder = locate_saved(self.base_model, self.resources.sentence_model)
            vectors = self.resources.embed(encoder.name, [answer.text for answer in distinct], progress)
        found: dict[Answer, Prediction] = {}
        for start in range(0, len(distinct), BLOCK):
            progress(start / len(distinct), "Running the SVM")
            block = distinct[start : start + BLOCK]
            similarities = self.kernel(Features.of(block, self.language, vectors[start : start + BLOCK]))
            chances = probabilities(self.calibration, decisions(similarities, self.weights), similarities.max(axis=1))
            found.update(zip(block, predictions_from(self.codes, chances), strict=True))
        return [found[answer] for answer in answers]

    def save(self) -> Json:
        arrays = self.kernel.basis.to_arrays() | {"weights": self.weights, "calibration": self.calibration}
        return {
            "format": FORMAT,
            "file": self.resources.store.put(arrays),
            "language": self.language,
            "codes": self.codes,
            "base_model": self.base_model,
        }

    @classmethod
    def load(cls, part: Json, resources: Resources) -> Self:
        check_format(part, FORMAT)
        arrays = resources.store.get(part["file"])
        kernel = Kernel(Features.from_arrays(arrays))
        return cls(
            resources,
            part["language"],
            part["codes"],
            part["base_model"],
            kernel,
            arrays["weights"],
            arrays["calibration"],
        )
