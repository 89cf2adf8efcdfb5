"""The `reference` component: a grader, usually trained over many items, as one item's classifier."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Self

from scoring.cascade.classifiers.interface import Prediction, check_format
from scoring.cascade.records import Answer, Example, Json, Progress, Question, no_progress
from scoring.cascade.reference.graders import Grader, Pair, Task
from scoring.cascade.storage.resources import Resources

FORMAT = 1


@dataclass(frozen=True)
class Reference:
    question: Question
    grader: Grader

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
        """Trains on this item alone. A cascade takes its grader from `train_reference`, over all items."""
        pairs, codes = [Pair(question, example.answer) for example in examples], [example.code for example in examples]
        grader = Grader.fit("hybrid", Task.CLASSIFICATION, pairs, codes, resources, seed=seed, progress=progress)
        return cls(question, grader)

    def predict(self, answers: Sequence[Answer], progress: Progress = no_progress) -> list[Prediction]:
        pairs = [Pair(self.question, answer) for answer in answers]
        return [Prediction.of(row) for row in self.grader.probabilities(pairs, progress)]

    def save(self) -> Json:
        return part_for(self.question, self.grader.save())

    @classmethod
    def load(cls, part: Json, resources: Resources) -> Self:
        check_format(part, FORMAT)
        saved = part["question"]
        question = Question(
            saved["item"], saved["language"], dict(saved["scores"]), saved["stem"], tuple(saved["references"])
        )
        grader = part["grader"]
        encoders = [part["base_model"], *grader["model"]["encoders"][1:]] if part["base_model"] else []
        grader = grader | {"model": grader["model"] | {"encoders": encoders}}
        return cls(question, _shared_grader(json.dumps(grader, sort_keys=True), resources))


def part_for(question: Question, grader: Json) -> Json:
    """The saved component that grades this item with a saved grader."""
    return {
        "format": FORMAT,
        "base_model": next((dict(encoder) for encoder in grader["model"]["encoders"]), None),
        "grader": grader,
        "question": {
            "item": question.item,
            "language": question.language,
            "scores": [list(pair) for pair in question.scores.items()],
            "stem": question.stem,
            "references": list(question.references),
        },
    }


@lru_cache(maxsize=1)
def _shared_grader(saved: str, resources: Resources) -> Grader:
    """A language's items are routed one after another, all with one grader."""
    return Grader.load(json.loads(saved), resources)
