"""Trains one subsample's cascade as production does, and routes its test answers. It never sees a test code."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Self

from scoring.cascade.cascade import Cascade
from scoring.cascade.classifiers.fine_tuning import can_fine_tune, fine_tune, wants_transformer
from scoring.cascade.components import Component, TooFewExamples, component_class
from scoring.cascade.matching.flm import build_pool, match
from scoring.cascade.progress import between
from scoring.cascade.records import Answer, Example, Json, Policy, Progress, Question, Reason, Source, Verdict
from scoring.cascade.storage.resources import Resources
from scoring.errors import ModelUnavailable
from scoring.studies.outcomes import Outcome, blank_verdict, is_blank
from scoring.studies.summary import SubsampleAgreement
from scoring.tables.reading.coded import CodedRow


@dataclass(frozen=True)
class SubsampleResult:
    question: Question
    outcomes: Sequence[Outcome]
    alone: Mapping[str, Sequence[tuple[str, float]]]
    """Each classifier's code and confidence for every one of `written`, had it been asked."""
    in_use: Sequence[str]
    """The components that the policy let code."""
    trained_on: int
    why: str
    warnings: Sequence[str]

    @classmethod
    def of(cls, saved: Json, cascade: Cascade, question: Question, rows: Sequence[CodedRow]) -> Self:
        """From what `train_and_test` saved, and its cascade under the limit that the pool has since set."""
        verdicts = (
            (match(votes) if cascade.matches else None)
            or cascade.reconsider(Verdict(code, source and Source(source), reason and Reason(reason), *rest))
            for votes, (code, source, reason, *rest) in zip(saved["votes"], saved["classified"], strict=True)
        )
        outcomes = [Outcome(row, blank_verdict(question) if is_blank(row) else next(verdicts)) for row in rows]
        in_use = [Source.FLM] * cascade.matches + [one.source for one in cascade.stages if one.threshold is not None]
        evidence = cascade.evidence
        return cls(question, outcomes, saved["alone"], in_use, evidence.trained_on, evidence.summary, saved["warnings"])

    @property
    def written(self) -> list[Outcome]:
        return [outcome for outcome in self.outcomes if not outcome.blank]

    @property
    def by_machine(self) -> list[Outcome]:
        return [outcome for outcome in self.outcomes if outcome.by_machine]

    def agreement_alone(self, policy: Policy) -> dict[str, SubsampleAgreement]:
        human = [outcome.row.code for outcome in self.written]
        return {
            name: SubsampleAgreement.of(self.question, policy, [(a, b) for a, (b, _) in zip(human, own, strict=True)])
            for name, own in self.alone.items()
        }


@dataclass(frozen=True)
class Lesson:
    """All that one subsample may learn from."""

    question: Question
    examples: Sequence[Example]
    other_languages: Sequence[Sequence[Example]]
    reference: Json | None


def train_and_test(
    lesson: Lesson,
    answers: Sequence[Answer],
    pool_size: int,
    policy: Policy,
    resources: Resources,
    seed: int,
    progress: Progress,
) -> Json:
    """What `SubsampleResult.of` reads. It needs no model file any more."""
    question, examples = lesson.question, lesson.examples
    transformer, warnings, tuned = None, [], 0.0
    if wants_transformer(policy) and can_fine_tune(examples):
        try:
            transformer = fine_tune(question, examples, resources, seed=seed, progress=between(progress, 0, 0.8))
            tuned = 0.8
        except ModelUnavailable as error:
            warnings.append(str(error))
    rest = between(progress, tuned, 1)
    cascade = Cascade.fit(
        question,
        examples,
        policy,
        resources,
        other_languages=lesson.other_languages,
        transformer=transformer,
        reference=lesson.reference,
        waiting=len(answers),
        pool_size=pool_size,
        seed=seed,
        progress=between(rest, 0, 0.7),
    )
    pool = build_pool((cascade.normaliser.key(example.answer), example.code) for example in examples)
    classified = cascade.classify(answers, between(rest, 0.7, 0.85))
    alone = {}
    for source, classifier in _classifiers(cascade, lesson, policy, transformer, seed, between(rest, 0.85, 0.85)):
        guesses = classifier.predict(answers, between(rest, 0.85, 1))
        alone[source] = [(guess.code, guess.confidence) for guess in guesses]
    return {
        "manifest": cascade.manifest,
        "votes": [pool.get(cascade.normaliser.key(answer), {}) for answer in answers],
        "classified": [(one.code, one.source, one.reason, one.confidence, one.evidence) for one in classified],
        "alone": alone,
        "warnings": [*warnings, *cascade.evidence.warnings],
    }


def _classifiers(
    cascade: Cascade, lesson: Lesson, policy: Policy, transformer: Json | None, seed: int, progress: Progress
) -> Iterator[tuple[Source, Component]]:
    """Every classifier that was asked for and can be had, whether or not the policy let it code."""
    parts, resources = {name: part for step in cascade.stages for name, part in step.parts.items()}, cascade.resources
    if transformer:
        yield Source.TRANSFORMER, component_class("transformer").load(transformer, resources)
    svm = "paper_svm" if policy.name == "paper" else "svm"
    if svm in parts:
        yield Source.SVM, component_class(svm).load(parts[svm], resources)
    elif Source.SVM in policy.components:
        # The report then shows a dash, and the cascade's own warnings name a missing model.
        with suppress(TooFewExamples, ModelUnavailable):
            fitted = component_class(svm).fit(lesson.question, lesson.examples, resources, seed=seed, progress=progress)
            yield Source.SVM, fitted
    if "reference" in parts:
        yield Source.REFERENCE, component_class("reference").load(parts["reference"], resources)
