"""The classifiers that the `assured` policy can put after FLM: the SVM, the transformer and the reference grader."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from scoring.cascade.components import Prediction, TooFewExamples
from scoring.cascade.policies.training import Training
from scoring.cascade.progress import between
from scoring.cascade.records import Json, Source
from scoring.cascade.reference.training import held_out_grades
from scoring.cascade.stages import blend
from scoring.errors import ModelUnavailable

FEWEST_EXAMPLES = 20


@dataclass(frozen=True)
class Candidate:
    """A classifier with its held-out predictions, by the position of their example. No source stands for FLM alone."""

    source: Source | None = None
    parts: dict[str, Json] = field(default_factory=dict)
    held_out: Mapping[int, Prediction] = field(default_factory=dict)


def candidates(training: Training) -> tuple[Candidate, list[Candidate], dict[Source, str]]:
    """The default, its challengers, and why any component is not among them."""
    found: dict[Source, Candidate] = {}
    absent: dict[Source, str] = {}
    for source, build in ((Source.SVM, _svm), (Source.TRANSFORMER, _transformer), (Source.REFERENCE, _reference)):
        if source not in training.policy.components:
            continue
        try:
            found[source] = build(training)
        except TooFewExamples as error:
            absent[source] = str(error)
        except ModelUnavailable as error:
            absent[source] = str(error)
            training.warnings.append(str(error))
    default, challengers = found.pop(Source.SVM, Candidate()), list(found.values())
    if default.source and (transformer := found.get(Source.TRANSFORMER)):
        blended = {at: blend([own, default.held_out[at]]) for at, own in transformer.held_out.items()}
        challengers.append(Candidate(Source.TRANSFORMER, transformer.parts | default.parts, blended))
    return default, challengers, absent


def _svm(training: Training) -> Candidate:
    examples = training.examples
    if len(examples) < FEWEST_EXAMPLES:
        raise TooFewExamples(f"It needs {FEWEST_EXAMPLES} coded responses, and there are {len(examples)}.")
    from scoring.cascade.classifiers.svm import Svm

    progress = between(training.progress, 0, 0.7)
    svm = Svm.fit(training.question, examples, training.resources, seed=training.seed, progress=progress)
    training.warnings.extend(svm.warnings)
    return Candidate(Source.SVM, {"svm": svm.save()}, dict(enumerate(svm.out_of_fold)))


def _transformer(training: Training) -> Candidate:
    part, held_out = training.tuned_transformer()
    return Candidate(Source.TRANSFORMER, {"transformer": part}, held_out)


def _reference(training: Training) -> Candidate:
    part, held_out = held_out_grades(
        training.reference, training.question, training.examples, training.resources, training.progress
    )
    return Candidate(Source.REFERENCE, {"reference": part}, dict(enumerate(held_out)))
