"""Held-out predictions turned into the curve, the confusion matrix and the suspects that pages show."""

from collections.abc import Mapping
from dataclasses import replace
from heapq import nlargest

import numpy as np

from scoring.cascade.components import Prediction
from scoring.cascade.evidence import CurvePoint, Evidence, Suspect
from scoring.cascade.policies.training import Training
from scoring.measures import lower_bound
from scoring.measures.agreement import confusion_matrix

CURVE_POINTS = 60
SUSPECT_CONFIDENCE = 0.9
MOST_SUSPECTS = 50


def curve(
    thresholds: np.ndarray, accepted: np.ndarray, errors: np.ndarray, size: int, assurance: float
) -> tuple[CurvePoint, ...]:
    """Effort against agreement, from the cumulative counts at descending thresholds out of `size` responses."""
    shown = np.unique(np.linspace(0, len(thresholds) - 1, min(CURVE_POINTS, len(thresholds))).round().astype(int))
    points = zip(thresholds[shown].tolist(), accepted[shown].tolist(), errors[shown].tolist(), strict=True)
    return tuple(
        CurvePoint(threshold, count / size, 1 - wrong / count, lower_bound(count - wrong, count, assurance))
        for threshold, count, wrong in points
    )


def with_disagreements(evidence: Evidence, training: Training, held_out: Mapping[int, Prediction]) -> Evidence:
    """Adds the confusion matrix and the suspects, from predictions by the position of their example."""
    pairs = [(training.examples[at], prediction) for at, prediction in held_out.items() if at < len(training.examples)]
    if not pairs:
        return evidence
    human, machine = [example.code for example, _ in pairs], [prediction.code for _, prediction in pairs]
    seen = {*human, *machine}
    labels = [code for code in dict.fromkeys([*training.question.scores, *sorted(seen)]) if code in seen]
    suspects = (
        Suspect(example.id, prediction.code, prediction.confidence)
        for example, prediction in pairs
        if prediction.confidence >= SUSPECT_CONFIDENCE and not training.agrees(example.code, prediction.code)
    )
    return replace(
        evidence,
        labels=tuple(labels),
        confusion=tuple(map(tuple, confusion_matrix(human, machine, labels))),
        suspects=tuple(nlargest(MOST_SUSPECTS, suspects, key=lambda suspect: suspect.confidence)),
    )
