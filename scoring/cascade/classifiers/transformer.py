"""The fine-tuned transformer. Its predictions are cached, so torch loads only for a text that is new to it."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Self

import numpy as np
from scipy.special import softmax

from scoring.cascade.classifiers.fine_tuning import FORMAT, fine_tune
from scoring.cascade.classifiers.interface import Prediction, check_format, predictions_from
from scoring.cascade.records import Answer, Example, Json, Progress, Question, no_progress
from scoring.cascade.storage.pretrained import locate_saved
from scoring.cascade.storage.resources import Resources, with_context

if TYPE_CHECKING:
    from scoring.cascade.classifiers.neural.classifier import Classifier


@dataclass(frozen=True)
class Transformer:
    """Predicts with the weights that `fine_tune` saved."""

    part: Json
    resources: Resources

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
        return cls(fine_tune(question, examples, resources, seed=seed, progress=progress), resources)

    def predict(self, answers: Sequence[Answer], progress: Progress = no_progress) -> list[Prediction]:
        if not answers:
            return []
        texts = [with_context(answer) for answer in answers]
        space = Path(self.part["weights"]).stem
        logarithms = self.resources.vectors.fetch(space, texts, self._logarithms, progress, "Running the transformer")
        return predictions_from(self.part["codes"], softmax(logarithms.astype(float), axis=1))

    def save(self) -> Json:
        return self.part

    @classmethod
    def load(cls, part: Json, resources: Resources) -> Self:
        check_format(part, FORMAT)
        # Cached predictions must not hide a damaged file until the first new text.
        resources.store.get(part["weights"])
        return cls(part, resources)

    def _logarithms(self, texts: Sequence[str]) -> np.ndarray:
        """In the cache's half precision, logarithms keep probabilities near 1 apart."""
        probabilities = self._classifier.probabilities(self._classifier.encoder.tokens(texts))
        return np.log(np.maximum(probabilities, 1e-30))

    @cached_property
    def _classifier(self) -> "Classifier":
        from scoring.cascade.classifiers.neural.classifier import Classifier
        from scoring.cascade.classifiers.neural.deltas import restore
        from scoring.cascade.storage.encoder import load_encoder

        encoder = load_encoder(locate_saved(self.part["base_model"], self.resources.transformer_model))
        classifier = Classifier(encoder, len(self.part["codes"]), self.part["frozen_layers"])
        restore(classifier, self.resources.store.get(self.part["weights"]))
        return classifier
