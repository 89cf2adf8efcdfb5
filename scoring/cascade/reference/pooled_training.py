"""Trains the reference component over the items of one language, and tests what it may promise."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace

import numpy as np

from scoring.cascade.cascade import Cascade
from scoring.cascade.classifiers.guard import Guard
from scoring.cascade.components import Prediction, TooFewExamples
from scoring.cascade.policies.boundary import Boundary
from scoring.cascade.progress import between
from scoring.cascade.records import Example, Json, Policy, Progress, Question, Source, no_progress
from scoring.cascade.reference.component import FORMAT
from scoring.cascade.reference.graders import Grader, Pair, Task
from scoring.cascade.reference.graders.pairs import evenly_over_items
from scoring.cascade.reference.graders.techniques import technique_named
from scoring.cascade.reference.pooled import FEWEST_ITEMS, PooledTrial, pooled_promise
from scoring.cascade.storage.resources import Resources

FEWEST_OF_AN_ITEM = 10
"""An item with fewer coded responses counts as one without history."""

MOST_OF_AN_ITEM = 150
MOST_EXAMPLES = 6000
FOLDS = 4


@dataclass(frozen=True)
class _Row:
    question: Question
    example: Example
    pair: Pair


def wants_reference(policy: Policy) -> bool:
    return policy.name == "assured" and Source.REFERENCE in policy.components


def fewest_votes(policy: Policy) -> int:
    """With fewer over all items, not even a grader without errors could show the target to be met."""
    return Boundary(policy.target, 1 - policy.assurance).fewest


def train_reference(
    subsamples: Sequence[tuple[Question, Sequence[Example]]],
    policy: Policy,
    resources: Resources,
    *,
    technique: str = "hybrid",
    previous: Json | None = None,
    promised: Collection[str] | None = None,
    seed: int = 0,
    progress: Progress = no_progress,
) -> Json | None:
    """The part that `Cascade.fit` takes as `reference`, or None if no item could use it. Raises `ModelUnavailable`.

    `previous` carries the error rate that earlier looks have spent. `promised` names the items whose own codes carry a
    promise: they train, but the component does not code them. Left out, it is found by fitting their cascades.
    """
    technique_named(technique)
    fewest = fewest_votes(policy)
    usable = [(question, examples) for question, examples in subsamples if question.references]
    if not wants_reference(policy) or sum(e.representative for _, examples in usable for e in examples) < fewest:
        return None
    if promised is None:
        large = [(question, examples) for question, examples in usable if len(examples) >= fewest]
        promised = _promised(large, policy, resources, seed, between(progress, 0, 0.2))
    if all(question.item in promised for question, _ in usable):
        return None
    rows = _rows(usable, seed)
    with_history = {row.question.item for row in rows if row.pair.question is row.question}
    try:
        grader = _fit(technique, rows, resources, seed, between(progress, 0.2, 0.8 if technique == "hybrid" else 0.3))
    except TooFewExamples:
        return None

    promises = {}
    for name, by_item, start in (("with_history", False, 0.3), ("without_history", True, 0.65)):
        sample = [
            at
            for at, row in enumerate(rows)
            if row.example.representative and (by_item or row.question.item in with_history.difference(promised))
        ]
        trials = []
        if sample and (not by_item or len({row.question.item for row in rows}) >= FEWEST_ITEMS):
            predictions = _held_out(grader, rows, by_item, resources, seed, between(progress, start, start + 0.35))
            trials = _trials(rows, sample, predictions, by_item, policy)
        looks = previous["promises"].get(name, {}).get("looks", []) if previous else []
        promises[name] = pooled_promise(trials, policy, looks, new_items=by_item)
    progress(1.0, "Saving")
    return {
        "format": FORMAT,
        "terms": policy.terms,
        "trained_on": sum(len(examples) for _, examples in usable),
        "with_history": sorted(with_history),
        "promises": promises,
        "warnings": grader.model.settings.get("warnings", []),
        "grader": grader.save(),
    }


def _promised(
    subsamples: Sequence[tuple[Question, Sequence[Example]]],
    policy: Policy,
    resources: Resources,
    seed: int,
    progress: Progress,
) -> set[str]:
    found = set()
    for number, (question, examples) in enumerate(subsamples):
        progress(number / len(subsamples), "Finding the items that need it")
        if Cascade.fit(question, examples, policy, resources, seed=seed).evidence.automated:
            found.add(question.item)
    return found


def _rows(subsamples: Sequence[tuple[Question, Sequence[Example]]], seed: int) -> list[_Row]:
    """No item rules the pool. One with a few examples trains under another name, so the model meets it as new."""
    shuffler, rows = np.random.default_rng(seed), []
    for question, examples in subsamples:
        named = question if len(examples) >= FEWEST_OF_AN_ITEM else replace(question, item=f"{question.item}\n")
        kept = (examples[at] for at in sorted(shuffler.permutation(len(examples))[:MOST_OF_AN_ITEM]))
        rows += [_Row(question, example, Pair(named, example.answer)) for example in kept]
    return [rows[at] for at in evenly_over_items([row.pair for row in rows], MOST_EXAMPLES, seed)]


def _fit(technique: str, rows: Sequence[_Row], resources: Resources, seed: int, progress: Progress) -> Grader:
    pairs, codes = [row.pair for row in rows], [row.example.code for row in rows]
    return Grader.fit(technique, Task.CLASSIFICATION, pairs, codes, resources, seed=seed, progress=progress)


def _held_out(
    grader: Grader, rows: Sequence[_Row], by_item: bool, resources: Resources, seed: int, progress: Progress
) -> dict[int, Prediction]:
    """By position, the prediction of a model that saw neither the response nor, with `by_item`, its item."""
    pairs = [row.pair for row in rows]
    if closed_form := getattr(grader.model, "held_out", None):
        return dict(enumerate(map(Prediction.of, grader.by_code(pairs, closed_form[by_item]))))
    units = np.unique([row.question.item for row in rows], return_inverse=True)[1] if by_item else np.arange(len(rows))
    folds = np.random.default_rng(seed).permutation(units.max() + 1)[units] % FOLDS
    found: dict[int, Prediction] = {}
    for fold in range(FOLDS):
        held, others = (
            np.flatnonzero(folds == fold).tolist(),
            [rows[at] for at in np.flatnonzero(folds != fold).tolist()],
        )
        try:
            without = _fit(
                grader.technique, others, resources, seed, between(progress, fold / FOLDS, (fold + 1) / FOLDS)
            )
        except TooFewExamples:
            continue
        found.update(zip(held, map(Prediction.of, without.probabilities([pairs[at] for at in held])), strict=True))
    return found


def _trials(
    rows: Sequence[_Row], sample: Sequence[int], predictions: dict[int, Prediction], by_item: bool, policy: Policy
) -> list[PooledTrial]:
    """As in the cascade, what the guard finds unusual gets no code."""
    of_item: dict[str, list[int]] = {}
    for at in sample:
        of_item.setdefault(rows[at].question.item, []).append(at)
    trials = []
    for item, positions in of_item.items():
        question, folds = rows[positions[0]].question, 1 if by_item else FOLDS
        for held in (positions[fold::folds] for fold in range(folds)):
            guard = Guard.fit(question, [rows[at].example for at in positions if at not in held])
            for at, unusual in zip(held, guard.unusual([rows[at].example.answer for at in held]), strict=True):
                if unusual or at not in predictions:
                    trials.append(PooledTrial(item, 0.0, False))
                else:
                    wrong = not policy.agrees(question.scores, rows[at].example.code, predictions[at].code)
                    trials.append(PooledTrial(item, predictions[at].confidence, wrong))
    return trials
