"""Runs the cascade on its own examples, each time without the example that it is asked about."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass

from scoring.cascade.classifiers.guard import Guard
from scoring.cascade.components import Prediction
from scoring.cascade.matching.flm import build_pool, match, one_vote_a_page, tailor
from scoring.cascade.policies.promise import Trial
from scoring.cascade.policies.threshold import MATCHED
from scoring.cascade.policies.training import Training
from scoring.cascade.records import Source

FOLDS = 5


@dataclass(frozen=True)
class Rehearsal:
    """What FLM and the guard do with each held-out example, by its position."""

    training: Training
    matched: Mapping[int, str]
    guarded: Collection[int]

    @classmethod
    def of(cls, training: Training, positions: Collection[int], *, classifies: bool) -> "Rehearsal":
        """The normaliser is tailored anew for each fold, since tailoring reads the codes too."""
        examples, question = [*training.examples, *training.untrained], training.question
        matched: dict[int, str] = {}
        guarded: set[int] = set()
        for fold in range(FOLDS):
            training.progress(0.7 + 0.3 * fold / FOLDS, "Testing on held-out responses")
            held = {at for at in positions if at % FOLDS == fold}
            if not held:
                continue
            others = [example for at, example in enumerate(training.examples) if at not in held]
            if Source.FLM in training.policy.components:
                normaliser = tailor(question.language, others, cautious=True)
                keys = {answer: normaliser.key(answer) for answer in {example.answer for example in examples}}
                pool = build_pool(one_vote_a_page((keys[one.answer], one.code, one.page) for one in training.examples))
                for at in held:
                    votes = dict(pool.get(keys[examples[at].answer], {}))
                    if at < len(training.examples):
                        votes[examples[at].code] -= 1
                    if (verdict := match(votes)) and verdict.code is not None:
                        matched[at] = verdict.code
            if classifies:
                reasons = Guard.fit(question, others).unusual([examples[at].answer for at in held])
                guarded.update(at for at, reason in zip(held, reasons, strict=True) if reason)
        return cls(training, matched, guarded)

    def trial(self, position: int, prediction: Prediction | None) -> Trial:
        """The whole cascade's result for an example, given the classifier's held-out prediction."""
        examples, untrained = self.training.examples, self.training.untrained
        example = examples[position] if position < len(examples) else untrained[position - len(examples)]
        # A page's responses count as easy ones that were taken away, which can only weaken the promise.
        human, counts = example.evidence_code, example.page is None
        if position in self.matched:
            return Trial(MATCHED, counts and not self.training.agrees(human, self.matched[position]))
        if prediction is None or position in self.guarded:
            return Trial(0.0, False)
        return Trial(prediction.confidence, counts and not self.training.agrees(human, prediction.code))
