"""Trains one subsample's cascade as production does, and routes its test answers. It never sees a test code."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Self

from scoring.cascade.cascade import Cascade
from scoring.cascade.classifiers.fine_tuning import can_fine_tune, fine_tune
from scoring.cascade.components import Component, TooFewExamples, component_class
from scoring.cascade.matching.flm import build_pool
from scoring.cascade.progress import between
from scoring.cascade.records import Answer, Example, Json, Policy, Progress, Question, Reason, Source, Verdict
from scoring.cascade.storage.resources import Resources
from scoring.errors import ModelUnavailable
from scoring.studies.outcomes import Outcome, blank_verdict, is_blank
from scoring.studies.summary import SubsampleAgreement
from scoring.tables.reading.coded import CodedRow


@dataclass(frozen=True)
class Trial:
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
    def from_json(cls, saved: Json, question: Question, rows: Sequence[CodedRow]) -> Self:
        verdicts = (
            Verdict(code, source and Source(source), reason and Reason(reason), confidence, {"guard": guarded})
            for code, source, reason, confidence, guarded in saved["verdicts"]
        )
        outcomes = [Outcome(row, blank_verdict(question) if is_blank(row) else next(verdicts)) for row in rows]
        return cls(
            question, outcomes, saved["alone"], saved["in_use"], saved["trained_on"], saved["why"], saved["warnings"]
        )

    @property
    def written(self) -> list[Outcome]:
        return [outcome for outcome in self.outcomes if not outcome.blank]

    def agreement_alone(self, policy: Policy) -> dict[str, SubsampleAgreement]:
        human = [outcome.row.code for outcome in self.written]
        return {
            name: SubsampleAgreement.of(
                self.question, policy, [(a, b) for a, (b, _) in zip(human, guesses, strict=True)]
            )
            for name, guesses in self.alone.items()
        }


def examples_of(rows: Sequence[CodedRow]) -> list[Example]:
    return [Example(row.answer, row.code, id=number) for number, row in enumerate(rows) if not is_blank(row)]


def run_trial(
    question: Question,
    history: Sequence[CodedRow],
    answers: Sequence[Answer],
    policy: Policy,
    resources: Resources,
    reference: Json | None,
    seed: int,
    progress: Progress,
) -> Json:
    """What `Trial.from_json` reads."""
    examples = examples_of(history)
    answers = [answer for answer in answers if answer.text.strip()]
    transformer, warnings, tuned = None, [], 0.0
    if Source.TRANSFORMER in policy.components and can_fine_tune(examples):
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
        transformer=transformer,
        reference=reference,
        waiting=len(answers),
        seed=seed,
        progress=between(rest, 0, 0.7),
    )
    pool = build_pool((cascade.normaliser.key(example.answer), example.code) for example in examples)
    verdicts = cascade.route(answers, pool, between(rest, 0.7, 0.85))
    alone = {}
    for source, classifier in _classifiers(
        cascade, question, examples, policy, transformer, seed, between(rest, 0.85, 0.85)
    ):
        alone[source] = [
            (guess.code, guess.confidence) for guess in classifier.predict(answers, between(rest, 0.85, 1))
        ]
    in_use = [step.source for step in cascade.stages if step.threshold is not None]
    return {
        "verdicts": [(v.code, v.source, v.reason, v.confidence, "guard" in v.evidence) for v in verdicts],
        "alone": alone,
        "in_use": [Source.FLM, *in_use] if cascade.matches else in_use,
        "trained_on": len(examples),
        "why": cascade.evidence.summary,
        "warnings": [*warnings, *cascade.evidence.warnings],
    }


def _classifiers(
    cascade: Cascade,
    question: Question,
    examples: Sequence[Example],
    policy: Policy,
    transformer: Json | None,
    seed: int,
    progress: Progress,
) -> Iterator[tuple[Source, Component]]:
    """Every classifier that was asked for and can be had, whether or not the policy let it code."""
    parts = {name: part for step in cascade.stages for name, part in step.parts.items()}
    if transformer:
        yield Source.TRANSFORMER, component_class("transformer").load(transformer, cascade.resources)
    svm = "paper_svm" if policy.name == "paper" else "svm"
    if svm in parts:
        yield Source.SVM, component_class(svm).load(parts[svm], cascade.resources)
    elif Source.SVM in policy.components:
        # The report then shows a dash, and the cascade's own warnings name a missing model.
        with suppress(TooFewExamples, ModelUnavailable):
            yield (
                Source.SVM,
                component_class(svm).fit(question, examples, cascade.resources, seed=seed, progress=progress),
            )
    if "reference" in parts:
        yield Source.REFERENCE, component_class("reference").load(parts["reference"], cascade.resources)
