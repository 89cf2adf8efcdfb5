"""What a policy is given, and what it returns."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property

from scoring.cascade.classifiers.borrowing import borrows, quotas
from scoring.cascade.classifiers.fine_tuning import held_out, outdated_share
from scoring.cascade.components import Prediction, TooFewExamples, component_class
from scoring.cascade.evidence import Evidence
from scoring.cascade.policies.pool import FloorTest
from scoring.cascade.records import Example, Json, Policy, Progress, Question
from scoring.cascade.stages import Stage
from scoring.cascade.storage.resources import Resources

MOST_OUTDATED = 0.05
"""The share of a transformer's training codes that may be corrected or excluded before it is set aside."""


@dataclass(frozen=True)
class Training:
    """The arguments of `Cascade.fit`, and the warnings that gather on the way."""

    question: Question
    examples: Sequence[Example]
    policy: Policy
    resources: Resources
    transformer: Json | None
    reference: Json | None
    waiting: int
    seed: int
    progress: Progress
    untrained: Sequence[Example] = ()
    other_languages: Sequence[Sequence[Example]] = ()
    first_look: bool = True
    warnings: list[str] = field(default_factory=list)

    @cached_property
    def coded(self) -> list[Example]:
        return [*self.examples, *self.untrained]

    @property
    def borrowed(self) -> int:
        """How many examples of other languages train its SVM."""
        sizes = [len(examples) for examples in self.other_languages]
        return sum(quotas(sizes)) if borrows(self.policy, len(self.examples)) else 0

    def agrees(self, human: str, machine: str) -> bool:
        return self.policy.agrees(self.question.scores, human, machine)

    def tuned_transformer(self) -> tuple[Json, dict[int, Prediction]]:
        """Its part and, by position, its predictions for the examples that its weights never trained on."""
        part = self.transformer
        if part is None:
            raise TooFewExamples("It has not been fine-tuned for this item yet.")
        if outdated_share(part, self.examples) > MOST_OUTDATED:
            raise TooFewExamples("Many of the codes that it learnt have changed since. It needs fine-tuning again.")
        positions = held_out(part, self.examples)
        transformer = component_class("transformer").load(part, self.resources)
        predictions = transformer.predict([self.examples[at].answer for at in positions], self.progress)
        return part, dict(zip(positions, predictions, strict=True))


@dataclass(frozen=True)
class Plan:
    """Whether FLM codes, the classifiers after it, and the grounds."""

    matches: bool
    stages: tuple[Stage, ...]
    evidence: Evidence
    floor_test: FloorTest | None = None

    def to_json(self) -> Json:
        return {
            "matches": self.matches,
            "stages": [stage.to_json() for stage in self.stages],
            "evidence": self.evidence.to_json(),
            "floor_test": self.floor_test and self.floor_test.to_json(),
        }
