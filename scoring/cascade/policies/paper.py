"""The `paper` policy: the gates and thresholds of Zehner et al. (2025), which promise no level of agreement."""

from collections import Counter
from collections.abc import Mapping, Sequence
from statistics import fmean

import numpy as np

from scoring.cascade.classifiers.paper_svm import PaperSvm
from scoring.cascade.components import Prediction, TooFewExamples
from scoring.cascade.evidence import ComponentNote, Evidence
from scoring.cascade.explanation import NAMES
from scoring.cascade.policies.diagnostics import curve, with_disagreements
from scoring.cascade.policies.training import Plan, Training
from scoring.cascade.records import Json, Source
from scoring.cascade.stages import Stage
from scoring.errors import ModelUnavailable
from scoring.measures import qwk

TRANSFORMER_GATE = 0.3
SVM_GATE = 0.9
FEWEST_EXAMPLES = 50
FEWEST_OF_A_CODE = 5
"""An SVM fits any handful of examples perfectly, so its gate on training rows says nothing until there are more."""


def plan(training: Training) -> Plan:
    components = training.policy.components
    notes: list[ComponentNote] = []
    stages: list[Stage] = []
    held_out: dict[int, Prediction] = {}
    if Source.FLM in components:
        notes.append(ComponentNote(Source.FLM, True, "It codes every group whose human codes agree enough."))
    for source in (Source.TRANSFORMER, Source.SVM):
        if source not in components:
            continue
        try:
            if source == Source.SVM:
                stage, why = _svm(training)
            else:
                part, held_out = training.tuned_transformer()
                held_out = {at: found for at, found in held_out.items() if training.examples[at].page is None}
                stage, why = _transformer(training, part, held_out)
        except TooFewExamples as error:
            stage, why = None, str(error)
        except ModelUnavailable as error:
            stage, why = None, str(error)
            training.warnings.append(why)
        notes.append(ComponentNote(source, stage is not None, why, stage.threshold if stage else None))
        stages += [stage] if stage else []

    confidence, wrong = _by_confidence(training, held_out)
    last = np.flatnonzero(np.diff(confidence, append=-np.inf))
    evidence = Evidence(
        summary=_summary(notes),
        automated=any(note.used for note in notes),
        trained_on=len(training.examples),
        sample_size=len(held_out),
        threshold=next((stage.threshold for stage in stages if stage.source == Source.TRANSFORMER), None),
        warnings=tuple(dict.fromkeys(training.warnings)),
        components=tuple(notes),
        curve=curve(confidence[last], last + 1, np.cumsum(wrong)[last], len(held_out), training.policy.assurance),
    )
    return Plan(Source.FLM in components, tuple(stages), with_disagreements(evidence, training, held_out))


def youden_threshold(confidence: np.ndarray, wrong: np.ndarray) -> float:
    """The confidence that best tells right from wrong predictions, which come in descending confidence.

    Youden's index is undefined without an error, and then the lowest confidence stands in.
    """
    if not wrong.any():
        return float(confidence[-1])
    index = np.cumsum(~wrong) / max((~wrong).sum(), 1) - np.cumsum(wrong) / wrong.sum()
    cuts = np.flatnonzero(np.diff(confidence, append=-np.inf))
    return float(confidence[cuts[index[cuts].argmax()]])


def _transformer(training: Training, part: Json, held_out: Mapping[int, Prediction]) -> tuple[Stage | None, str]:
    kappa = _qwk(training, held_out)
    if kappa is None:
        return None, "Its QWK on held-out responses is undefined."
    measured = f"Its QWK on {len(held_out)} held-out responses is {kappa:.3f}"
    if kappa < TRANSFORMER_GATE:
        return None, f"{measured}, below the gate of {TRANSFORMER_GATE:.3f}."
    threshold = youden_threshold(*_by_confidence(training, held_out))
    stage = Stage(Source.TRANSFORMER, {"transformer": part}, threshold)
    return stage, f"{measured}. Its threshold maximises Youden's index."


def _svm(training: Training) -> tuple[Stage | None, str]:
    examples = training.examples
    common = [count for count in Counter(example.code for example in examples).values() if count >= FEWEST_OF_A_CODE]
    if len(examples) < FEWEST_EXAMPLES or len(common) < 2:
        return None, (
            f"It needs {FEWEST_EXAMPLES} coded responses, with two codes given {FEWEST_OF_A_CODE} times each. "
            f"There are {len(examples)}."
        )
    svm = PaperSvm.fit(training.question, examples, training.resources, seed=training.seed, progress=training.progress)
    kappa = _qwk(training, dict(enumerate(svm.on_training)))
    if kappa is None:
        return None, "Its QWK on the training responses is undefined."
    measured = f"Its QWK on the training responses is {kappa:.3f}"
    if kappa < SVM_GATE:
        return None, f"{measured}, below the gate of {SVM_GATE:.3f}."
    threshold = fmean(prediction.confidence for prediction in svm.on_training)
    return Stage(Source.SVM, {"paper_svm": svm.save()}, threshold), f"{measured}. Its threshold is its mean confidence."


def _qwk(training: Training, predictions: Mapping[int, Prediction]) -> float | None:
    scores = training.question.scores
    human = [scores.get(training.examples[at].code) for at in predictions]
    return qwk(human, [scores.get(prediction.code) for prediction in predictions.values()])


def _by_confidence(training: Training, predictions: Mapping[int, Prediction]) -> tuple[np.ndarray, np.ndarray]:
    ordered = sorted(predictions.items(), key=lambda pair: -pair[1].confidence)
    wrong = [not training.agrees(training.examples[at].code, prediction.code) for at, prediction in ordered]
    return np.array([prediction.confidence for _, prediction in ordered]), np.array(wrong, dtype=bool)


def _summary(notes: Sequence[ComponentNote]) -> str:
    used = [NAMES[note.component].replace("The ", "the ") for note in notes if note.used]
    if not used:
        return "People code this item: no component has passed the paper's gates."
    listed = " and ".join(filter(None, [", ".join(used[:-1]), used[-1]]))
    return f"Under the paper's rules {listed} may code this item; these rules promise no level of agreement."
