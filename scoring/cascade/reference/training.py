"""Trains one reference grader over the items of a language, and gives each item its held-out predictions."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from scoring.cascade.components import Prediction, TooFewExamples
from scoring.cascade.progress import between
from scoring.cascade.records import Example, Json, Policy, Progress, Question, Source, no_progress
from scoring.cascade.reference.component import Reference, part_for
from scoring.cascade.reference.graders import Grader, Pair, Task
from scoring.cascade.reference.graders.pairs import evenly_over_items
from scoring.cascade.reference.graders.techniques import technique_named
from scoring.cascade.storage.fingerprints import fingerprint
from scoring.cascade.storage.resources import Resources

FORMAT = 2
MIN_EXAMPLES = 40
"""Over all items."""
MAX_EXAMPLES = 6000
MAX_OF_AN_ITEM = 150
MAX_HISTORY = 2 * MAX_OF_AN_ITEM
"""An item with more coded responses is left to the SVM, which learns from all of them."""
FOLDS = 4


class Grades(NamedTuple):
    part: Json
    """The item's saved component."""
    held_out: list[Prediction]
    """For each example, from a grader that had not learnt its code."""
    learnt: float
    """The share of the examples that the saved grader trained on."""


def wants_reference(policy: Policy) -> bool:
    return policy.name == "assured" and Source.REFERENCE in policy.components


def train_reference(
    subsamples: Sequence[tuple[Question, Sequence[Example]]],
    policy: Policy,
    resources: Resources,
    *,
    technique: str = "hybrid",
    seed: int = 0,
    progress: Progress = no_progress,
) -> Json | None:
    """The part that `Cascade.fit` takes as `reference`, or None if no item could use it. Raises `ModelUnavailable`."""
    technique_named(technique)
    usable = [(question, examples) for question, examples in subsamples if question.references]
    sizes = [len(examples) for _, examples in usable]
    if not wants_reference(policy) or sum(sizes) < MIN_EXAMPLES or not any(0 < size <= MAX_HISTORY for size in sizes):
        return None
    pairs, codes = _rows(usable, seed)
    try:
        fitting = between(progress, 0, 0.95 if technique == "hybrid" else 1 / (FOLDS + 1))
        grader = Grader.fit(technique, Task.CLASSIFICATION, pairs, codes, resources, seed=seed, progress=fitting)
    except TooFewExamples:
        return None
    held_out = _held_out(grader, pairs, codes, resources, seed, between(progress, 1 / (FOLDS + 1), 1))
    progress(1.0, "Saving")
    marks = np.array([_mark(pair, code) for pair, code in zip(pairs, codes, strict=True)], np.int64)
    return {
        "format": FORMAT,
        "trained_on": sum(sizes),
        "warnings": grader.model.settings.get("warnings", []),
        "grader": grader.save(),
        "held_out": resources.store.put({"marks": marks, "probabilities": held_out}),
    }


def held_out_grades(
    part: Json | None, question: Question, examples: Sequence[Example], resources: Resources, progress: Progress
) -> Grades:
    """A response that trained is known by its text and code, so it is recognised under any id."""
    if not question.references:
        raise TooFewExamples("This item has no reference answer.")
    if not examples:
        raise TooFewExamples("It needs a random sample of this item's own responses, coded by people.")
    if len(examples) > MAX_HISTORY:
        raise TooFewExamples(f"It serves items with up to {MAX_HISTORY} coded responses, and this one has more.")
    if not part or part.get("format") != FORMAT:
        raise TooFewExamples("It has not been trained for this language yet.")
    own = part_for(question, part["grader"])
    reference, arrays = Reference.load(own, resources), resources.store.get(part["held_out"])
    rows = {mark: row for row, mark in enumerate(arrays["marks"].tolist())}
    pairs = [Pair(question, example.answer) for example in examples]
    found = [rows.get(_mark(pair, example.code)) for pair, example in zip(pairs, examples, strict=True)]
    unseen = iter(reference.predict([p.answer for p, row in zip(pairs, found, strict=True) if row is None], progress))
    held_out = [
        next(unseen)
        if row is None
        else Prediction.of(*reference.grader.by_code([pair], arrays["probabilities"][[row]]))
        for pair, row in zip(pairs, found, strict=True)
    ]
    return Grades(own, held_out, 1 - found.count(None) / len(found))


def _rows(subsamples: Sequence[tuple[Question, Sequence[Example]]], seed: int) -> tuple[list[Pair], list[str]]:
    """A random part of each item's examples, so that no item outweighs the others."""
    shuffler, rows = np.random.default_rng(seed), []
    for question, examples in subsamples:
        kept = (examples[at] for at in sorted(shuffler.permutation(len(examples))[:MAX_OF_AN_ITEM]))
        rows += [(Pair(question, example.answer), example.code) for example in kept]
    chosen = evenly_over_items([pair for pair, _ in rows], MAX_EXAMPLES, seed)
    return [rows[at][0] for at in chosen], [rows[at][1] for at in chosen]


def _held_out(
    grader: Grader, pairs: Sequence[Pair], codes: Sequence[str], resources: Resources, seed: int, progress: Progress
) -> np.ndarray:
    """Each pair's probability of each of the grader's classes, from a model that was fitted without it."""
    if closed_form := getattr(grader.model, "held_out", None):
        return closed_form[False]
    found = np.zeros((len(pairs), len(grader.classes)))
    folds = np.random.default_rng(seed).permutation(len(pairs)) % FOLDS
    for fold in range(FOLDS):
        held, rest = np.flatnonzero(folds == fold), np.flatnonzero(folds != fold)
        others, their_codes = [pairs[at] for at in rest.tolist()], [codes[at] for at in rest.tolist()]
        watch = between(progress, fold / FOLDS, (fold + 1) / FOLDS)
        try:
            without = Grader.fit(
                grader.technique, Task.CLASSIFICATION, others, their_codes, resources, seed=seed, progress=watch
            )
        except TooFewExamples:
            continue
        columns = np.array([grader.classes.index(name) for name in without.classes])
        found[np.ix_(held, columns)] = without.outputs([pairs[at] for at in held.tolist()])
    return found


def _mark(pair: Pair, code: str) -> int:
    identity = ascii((pair.question.item, pair.answer.context, pair.answer.text, code))
    return int.from_bytes(fingerprint(identity, 8), signed=True)
