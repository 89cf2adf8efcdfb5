"""The `assured` policy's SVM: a kernel over n-grams and sentence vectors, with fitted probabilities."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from scoring.cascade.classifiers.borrowing import borrowed
from scoring.cascade.classifiers.interface import Prediction, TooFewExamples, check_format, codes_of, predictions_from
from scoring.cascade.classifiers.kernels.cross_language import CrossLanguage
from scoring.cascade.classifiers.kernels.least_squares import decisions, solve_exactly, solve_on_basis
from scoring.cascade.classifiers.kernels.probabilities import fit_probabilities, probabilities
from scoring.cascade.classifiers.kernels.similarity import BLOCK, Features, Kernel, log_lengths
from scoring.cascade.records import Answer, Example, Json, Progress, Question, no_progress
from scoring.cascade.storage.pretrained import locate_saved, locate_sentence_model
from scoring.cascade.storage.resources import Resources
from scoring.errors import ModelUnavailable

FORMAT = 1
BASIS_SIZE = 3000
"""In a larger history all examples still train, but answers are compared with only this many."""
BORROWED_VARIANCE = 0.4
"""How freely a language's own codes may reweigh what the others say, as when its raters read the guide otherwise."""


@dataclass(frozen=True)
class Svm:
    """A least-squares SVM. `out_of_fold` and `warnings` come from `fit`, and are not saved."""

    resources: Resources
    language: str
    codes: list[str]
    base_model: Json | None
    kernel: Kernel
    weights: np.ndarray
    probability_weights: np.ndarray
    cross_language: CrossLanguage | None = None
    """Its decisions are added to the kernel's."""
    out_of_fold: Sequence[Prediction] = ()
    """For each example, what is predicted when everything is fitted without that example's fold."""
    warnings: tuple[str, ...] = ()

    @classmethod
    def fit(
        cls,
        question: Question,
        examples: Sequence[Example],
        resources: Resources,
        *,
        other_languages: Sequence[Sequence[Example]] = (),
        folds: Sequence[int] | None = None,
        seed: int = 0,
        progress: Progress = no_progress,
    ) -> Self:
        """`folds` gives each example's fold. By default each is its own, which comes closest to the final model."""
        lenders = borrowed(other_languages, seed)
        codes = codes_of([example for group in (examples, *lenders) for example in group])
        if len(examples) < 2:
            raise TooFewExamples("The SVM needs two coded responses in this language. Code some more.")
        answers = [example.answer for example in examples]
        order = np.random.default_rng(seed).permutation(len(examples))
        fold_of = order if folds is None else np.unique(folds, return_inverse=True)[1]
        members = np.split(np.argsort(fold_of, kind="stable"), np.cumsum(np.bincount(fold_of))[:-1])

        def embed(group: Sequence[Example]) -> np.ndarray:
            return resources.embed(resources.sentence_model, [example.answer.text for example in group], progress)

        def targets_of(group: Sequence[Example]) -> np.ndarray:
            return np.eye(len(codes))[[codes.index(example.code) for example in group]]

        base_model, cross_language, warnings = None, None, []
        try:
            vectors = embed(examples)
            base_model = locate_sentence_model(resources.sentence_model).to_json()
        except ModelUnavailable as error:
            vectors, lenders, codes = np.zeros((len(answers), 0)), [], codes_of(examples)
            warnings.append(f"The SVM reads spelling and words only, not meaning. {error}")
        targets = targets_of(examples)
        expected = np.zeros_like(targets)
        if lenders:
            lent = [(_rows(embed(group), [one.answer for one in group]), targets_of(group)) for group in lenders]
            cross_language = CrossLanguage.fit(lent, _rows(vectors, answers))
            expected = cross_language.decisions(_rows(vectors, answers))

        progress(1.0, "Training the SVM")
        features = Features.of(answers, question.language, vectors)
        basis = np.sort(order[:BASIS_SIZE])
        kernel = Kernel(features[basis])
        similarities = kernel(features)
        familiarity = np.max(similarities, axis=1, where=fold_of[:, None] != fold_of[basis], initial=0)
        if cross_language:
            similarities += BORROWED_VARIANCE * expected @ expected[basis].T
        if len(basis) == len(examples):
            solution = solve_exactly(similarities, targets - expected, members)
        else:
            solution = solve_on_basis(similarities, basis, targets - expected, members)
        if cross_language:
            reweighing = np.eye(len(codes)) + BORROWED_VARIANCE * expected[basis].T @ solution.weights
            cross_language = replace(cross_language, weights=cross_language.weights @ reweighing)
        fitted, held_out = fit_probabilities(solution.out_of_fold + expected, familiarity, targets, fold_of)
        machine = (kernel, solution.weights, fitted, cross_language)
        return cls(
            resources, question.language, codes, base_model, *machine, predictions_from(codes, held_out), (*warnings,)
        )

    def predict(self, answers: Sequence[Answer], progress: Progress = no_progress) -> list[Prediction]:
        distinct = list(dict.fromkeys(answers))
        vectors = np.zeros((len(distinct), 0))
        if self.base_model and distinct:
            encoder = locate_saved(self.base_model, self.resources.sentence_model)
            vectors = self.resources.embed(encoder, [answer.text for answer in distinct], progress)
        found: dict[Answer, Prediction] = {}
        for start in range(0, len(distinct), BLOCK):
            progress(start / len(distinct), "Running the SVM")
            block, meanings = distinct[start : start + BLOCK], vectors[start : start + BLOCK]
            similarities = self.kernel(Features.of(block, self.language, meanings))
            decided = decisions(similarities, self.weights)
            if self.cross_language:
                decided += self.cross_language.decisions(_rows(meanings, block))
            chances = probabilities(self.probability_weights, decided, similarities.max(axis=1))
            found.update(zip(block, predictions_from(self.codes, chances), strict=True))
        return [found[answer] for answer in answers]

    def save(self) -> Json:
        arrays = self.kernel.basis.to_arrays() | {"weights": self.weights, "calibration": self.probability_weights}
        return {
            "format": FORMAT,
            "file": self.resources.store.put(arrays | (self.cross_language.to_arrays() if self.cross_language else {})),
            "language": self.language,
            "codes": self.codes,
            "base_model": self.base_model,
        }

    @classmethod
    def load(cls, part: Json, resources: Resources) -> Self:
        check_format(part, FORMAT)
        arrays = resources.store.get(part["file"])
        kernel, cross_language = Kernel(Features.from_arrays(arrays)), CrossLanguage.from_arrays(arrays)
        machine = (kernel, arrays["weights"], arrays["calibration"], cross_language)
        return cls(resources, part["language"], part["codes"], part["base_model"], *machine)


def _rows(vectors: np.ndarray, answers: Sequence[Answer]) -> np.ndarray:
    return np.column_stack([vectors, log_lengths(answers)])
