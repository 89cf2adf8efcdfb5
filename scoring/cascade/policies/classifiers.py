"""The classifier that the `assured` policy puts after FLM, with its held-out predictions.

It follows from what can be had, and never from which did best on the sample: over many small items, picking each
one's winner would flatter the pool.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from scoring.cascade.classifiers.fine_tuning import wants_transformer
from scoring.cascade.components import Prediction, TooFewExamples, component_class
from scoring.cascade.policies.training import Training
from scoring.cascade.progress import between
from scoring.cascade.records import Json, Source
from scoring.cascade.reference.training import held_out_grades
from scoring.cascade.stages import blend
from scoring.errors import ModelUnavailable

MIN_EXAMPLES = 20
MIN_LEARNT = 0.8
"""A reference grader that has learnt this share of an item's examples does better alone than with the SVM."""


class _Trained(NamedTuple):
    part: Json
    held_out: Mapping[int, Prediction]
    enough: bool = False
    """No further classifier is needed."""


@dataclass
class Blend:
    """Saved components, and the mean of their held-out predictions by position in `Training.coded`."""

    parts: dict[str, Json] = field(default_factory=dict)
    held_out: dict[int, Prediction] = field(default_factory=dict)
    absent: dict[str, str] = field(default_factory=dict)
    """Why a component that the policy names is no part of it."""


def blend_for(training: Training) -> Blend:
    found, columns = Blend(), []
    for source in (Source.REFERENCE, Source.SVM, Source.TRANSFORMER):
        if source not in training.policy.components:
            continue
        try:
            part, held_out, enough = _TRAINERS[source](training)
            columns.append({**held_out, **_on_untrained(source, part, training)})
        except (TooFewExamples, ModelUnavailable) as error:
            found.absent[source] = str(error)
            if isinstance(error, ModelUnavailable):
                training.warnings.append(str(error))
            continue
        found.parts[source.value] = part
        if enough:
            found.absent |= dict.fromkeys((Source.SVM, Source.TRANSFORMER), "The reference component does its work.")
            break
    known = (at for at in range(len(training.coded)) if columns and all(at in column for column in columns))
    found.held_out = {at: blend([column[at] for column in columns]) for at in known}
    return found


def _svm(training: Training) -> _Trained:
    examples, progress = training.examples, between(training.progress, 0, 0.7)
    others = training.other_languages if training.borrowed else ()
    if len(examples) + training.borrowed < MIN_EXAMPLES:
        raise TooFewExamples(f"It needs {MIN_EXAMPLES} coded responses, and there are {len(examples)}.")
    svm_class: Any = component_class("svm")
    svm = svm_class.fit(
        training.question, examples, training.resources, other_languages=others, seed=training.seed, progress=progress
    )
    training.warnings.extend(svm.warnings)
    return _Trained(svm.save(), dict(enumerate(svm.out_of_fold)))


def _transformer(training: Training) -> _Trained:
    if not wants_transformer(training.policy):
        raise TooFewExamples("Beside the SVM it would take minutes and save no work, so it is not fine-tuned.")
    return _Trained(*training.tuned_transformer())


def _reference(training: Training) -> _Trained:
    grades = held_out_grades(
        training.reference, training.question, training.examples, training.resources, training.progress
    )
    return _Trained(grades.part, dict(enumerate(grades.held_out)), enough=grades.learnt >= MIN_LEARNT)


_TRAINERS = {Source.REFERENCE: _reference, Source.SVM: _svm, Source.TRANSFORMER: _transformer}


def _on_untrained(source: Source, part: Json, training: Training) -> dict[int, Prediction]:
    if not training.untrained:
        return {}
    component = component_class(source).load(part, training.resources)
    return dict(enumerate(component.predict([one.answer for one in training.untrained]), len(training.examples)))
