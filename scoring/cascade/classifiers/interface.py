"""What every trained component offers."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Protocol, Self

import numpy as np

from scoring.cascade.records import Answer, Example, Json, Progress, Question, no_progress
from scoring.cascade.storage.resources import Resources
from scoring.errors import ModelUnavailable, OmethiError


@dataclass(frozen=True, slots=True)
class Prediction:
    """The most probable code, its probability, and that of each code seen in training."""

    code: str
    confidence: float
    probabilities: Mapping[str, float]

    @classmethod
    def of(cls, probabilities: Mapping[str, float]) -> "Prediction":
        code = max(probabilities, key=probabilities.__getitem__)
        return cls(code, probabilities[code], probabilities)


class Component(Protocol):
    """A classifier for one subsample. Whether it may code is the policy's business, not its own."""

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
        """Raises `TooFewExamples`, or `ModelUnavailable` when a pretrained model that it needs cannot be had."""

    def predict(self, answers: Sequence[Answer], progress: Progress = no_progress) -> list[Prediction]:
        """One prediction for each answer, in order."""

    def save(self) -> Json:
        """Writes its arrays to the store, and returns the part of a manifest that names them."""

    @classmethod
    def load(cls, part: Json, resources: Resources) -> Self:
        """Raises `ModelUnavailable`, here or on first use, if a file is missing or damaged."""


class TooFewExamples(OmethiError):
    """The coded responses cannot train this component yet."""


def codes_of(examples: Sequence[Example]) -> list[str]:
    """The codes that a classifier will tell apart."""
    codes = sorted({example.code for example in examples})
    if len(codes) < 2:
        raise TooFewExamples("A classifier needs coded responses with at least two different codes. Code some more.")
    return codes


def check_format(part: Json, current: int) -> None:
    """Refuses a part that this release would misread."""
    if part.get("format") != current:
        raise ModelUnavailable("This classifier was saved by another release of Omethi. Train the item again.")


def predictions_from(codes: Sequence[str], probabilities: np.ndarray) -> list[Prediction]:
    """One prediction for each row of a matrix with a column for each code."""
    return [Prediction.of(dict(zip(codes, row, strict=True))) for row in probabilities.tolist()]
