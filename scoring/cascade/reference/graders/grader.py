"""One interface over the techniques: codes or scores in, codes or scores out."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from scoring.cascade.classifiers.interface import TooFewExamples
from scoring.cascade.progress import between
from scoring.cascade.records import Json, Progress, no_progress
from scoring.cascade.reference.graders.pairs import Pair, Task, class_of, score_range
from scoring.cascade.reference.graders.techniques import Model, technique_named
from scoring.cascade.storage.resources import Resources
from scoring.errors import OmethiError

MIN_PAIRS = 10


@dataclass(frozen=True)
class Grader:
    """A technique trained over any number of items. It has no classes if it was trained for regression."""

    technique: str
    classes: tuple[str, ...]
    model: Model

    @classmethod
    def fit(
        cls,
        technique: str,
        task: Task,
        pairs: Sequence[Pair],
        codes: Sequence[str],
        resources: Resources,
        *,
        seed: int = 0,
        progress: Progress = no_progress,
    ) -> Self:
        """Raises `TooFewExamples`, or `ModelUnavailable` when an encoder, an extra or the service cannot be had."""
        model = technique_named(technique).new_model(resources)
        _require_references(pairs)
        if len(pairs) < MIN_PAIRS:
            raise TooFewExamples(
                f"Grading against a reference needs {MIN_PAIRS} coded responses to train on, "
                f"and there are {len(pairs)}. Code some more."
            )
        if task == Task.REGRESSION:
            classes, targets = [], np.array([_credit(pair, code) for pair, code in zip(pairs, codes, strict=True)])
        else:
            named = [class_of(pair.question, code) for pair, code in zip(pairs, codes, strict=True)]
            names, targets = np.unique(named, return_inverse=True)
            classes = names.tolist()
            if len(classes) < 2:
                raise TooFewExamples("Classification needs coded responses with two different codes. Code some more.")
        model.fit(pairs, targets, len(classes), seed, progress)
        return cls(technique, tuple(classes), model)

    def probabilities(self, pairs: Sequence[Pair], progress: Progress = no_progress) -> list[dict[str, float]]:
        """For each pair, the probability of its item's known codes. What is left of 1 went to other items' codes."""
        return self.by_code(pairs, self.outputs(pairs, progress))

    def by_code(self, pairs: Sequence[Pair], outputs: np.ndarray) -> list[dict[str, float]]:
        """Names the columns of the model's output by each item's own codes."""
        found = []
        for pair, row in zip(pairs, outputs.tolist(), strict=True):
            by_class = dict(zip(self.classes, row, strict=True))
            classes = {code: class_of(pair.question, code) for code in pair.question.scores}
            known = {code: by_class[name] for code, name in classes.items() if name in by_class}
            found.append(known or dict.fromkeys(classes, 0.0))
        return found

    def scores(self, pairs: Sequence[Pair], progress: Progress = no_progress) -> list[float]:
        """For each pair, a score within its item's range."""
        credits = self.outputs(pairs, progress)[:, 0].clip(0, 1).tolist()
        ranges = (score_range(pair.question) for pair in pairs)
        return [low + span * credit for (low, span), credit in zip(ranges, credits, strict=True)]

    def save(self) -> Json:
        model = self.model.settings | {"weights": self.model.resources.store.put(self.model.weights())}
        return {"technique": self.technique, "classes": list(self.classes), "model": model}

    @classmethod
    def load(cls, saved: Json, resources: Resources) -> Self:
        model = technique_named(saved["technique"]).new_model(resources)
        model.restore(saved["model"], resources.store.get(saved["model"]["weights"]))
        return cls(saved["technique"], tuple(saved["classes"]), model)

    def outputs(self, pairs: Sequence[Pair], progress: Progress = no_progress) -> np.ndarray:
        """The model's row for each pair."""
        _require_references(pairs)
        found = [np.zeros((0, len(self.classes) or 1))]
        for start in range(0, len(pairs), self.model.predicted_together):
            chunk = pairs[start : start + self.model.predicted_together]
            within = between(progress, start / len(pairs), (start + len(chunk)) / len(pairs))
            within(0.0, "Grading")
            found.append(self.model.predict(chunk, within))
        return np.concatenate(found)


def _credit(pair: Pair, code: str) -> float:
    score = pair.question.scores.get(code)
    if score is None:
        raise OmethiError(f"Code '{code}' of item {pair.question.item} has no score, so regression cannot use it.")
    low, span = score_range(pair.question)
    return (score - low) / span


def _require_references(pairs: Sequence[Pair]) -> None:
    for pair in pairs:
        if not pair.question.references:
            raise OmethiError(f"Item {pair.question.item} has no reference answer. Add one in the items file.")
