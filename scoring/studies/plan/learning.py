"""How fast a classifier grows surer as codes are added, which tells what it will do with more or fewer."""

from collections.abc import Iterable, Sequence
from itertools import islice
from math import log
from statistics import fmean

import numpy as np
from scipy.special import logit

from scoring.cascade.components import TooFewExamples, component_class
from scoring.cascade.policies.classifiers import MIN_EXAMPLES
from scoring.cascade.policies.held_out import STEPS
from scoring.cascade.records import Example, Policy, Progress, Question, Source, no_progress
from scoring.cascade.storage.resources import Resources

USUAL_RATE = 0.4
"""For histories that are too small to measure it."""
MAX_SUBSAMPLES, MAX_EXAMPLES, PARTS = 8, 600, 3


def learning_rate(
    subsamples: Iterable[tuple[Question, Sequence[Example]]],
    policy: Policy,
    resources: Resources,
    progress: Progress = no_progress,
) -> float:
    """The power of the number of codes with which the odds of an error fall, by the SVM's own confidence."""
    if Source.SVM not in policy.components:
        return 0.0
    large = (one for one in subsamples if len(one[1]) >= PARTS * MIN_EXAMPLES)
    rates = []
    for number, (question, examples) in enumerate(islice(large, MAX_SUBSAMPLES)):
        progress(number / MAX_SUBSAMPLES, "Measuring how fast the machine learns")
        drawn = [examples[at] for at in np.random.default_rng(0).permutation(len(examples))[:MAX_EXAMPLES]]
        try:
            early = fmean(_doubt(question, drawn[part::PARTS], resources) for part in range(PARTS))
            rates.append((early - _doubt(question, drawn, resources)) / log(PARTS))
        except TooFewExamples:
            continue
    return max(fmean(rates), 0.0) if rates else USUAL_RATE


def _doubt(question: Question, examples: Sequence[Example], resources: Resources) -> float:
    """The mean log odds of an error on held-out responses."""
    svm = component_class("svm").fit(question, examples, resources)
    chances = [1 - prediction.confidence for prediction in svm.out_of_fold]  # type: ignore[attr-defined]
    return float(logit(np.clip(chances, 1 / STEPS, 0.5)).mean())
