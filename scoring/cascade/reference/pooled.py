"""The reference component's promise, which covers a pool of items, and what it offers to one of them."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.special import ndtr, stdtrit

from scoring.cascade.policies.boundary import Boundary
from scoring.cascade.policies.threshold import HeldOut, certify
from scoring.cascade.records import Json, Policy, Question, Source
from scoring.cascade.reference.component import FORMAT, part_for
from scoring.cascade.reference.graders.pairs import class_of
from scoring.cascade.stages import Stage

FEWEST_ITEMS = 5
"""With fewer, nothing can be said of how much items differ, and so nothing of a new one."""

FIRST_LOOK_SHARE = 0.7
LOOK_GROWTH = 1.25
"""A sample that has grown less than this since the last look is a refit, and spends no more of the error rate."""


@dataclass(frozen=True, slots=True)
class PooledTrial:
    """How a grader did on a response that it had not trained on. A confidence of 0 means that it gave no code."""

    item: str
    confidence: float
    wrong: bool


@dataclass(frozen=True)
class Offer:
    """A stage for one item's cascade with the pool's figures, or the reason why there is none."""

    stage: Stage | None
    why: str
    agreement: float | None = None
    lower_bound: float | None = None
    effort: float | None = None
    sample_size: int = 0


def pooled_promise(trials: Sequence[PooledTrial], policy: Policy, looks: Sequence[int], *, new_items: bool) -> Json:
    """The threshold, if any, at which the pool keeps the promise. `looks` are the sample's sizes at earlier tests.

    With `new_items` the trials stand for items that are not among them. The items are then the sample, and the test
    is made stricter by as much as their differences widen the error.
    """
    items = np.unique([trial.item for trial in trials], return_inverse=True)[1]
    confidence = np.array([trial.confidence for trial in trials], float)
    wrong = np.array([trial.wrong for trial in trials], bool)
    looks = list(looks)
    testable = len(trials) >= Boundary(policy.target, 1 - policy.assurance).fewest
    testable &= not new_items or len(set(items)) >= FEWEST_ITEMS
    if testable and (not looks or len(trials) >= LOOK_GROWTH * looks[-1]):
        looks.append(len(trials))
    found: Json = {"sample_size": len(trials), "items": len(set(items)), "looks": looks, "threshold": None}
    if not testable:
        return found
    later = len(looks) - 1
    # These shares add up to one over any number of looks.
    share = (1 - FIRST_LOOK_SHARE) / (later * (later + 1)) if later else FIRST_LOOK_SHARE
    boundary, sample = Boundary(policy.target, share * (1 - policy.assurance)), HeldOut.of(confidence, wrong)
    threshold = certify(sample, boundary)
    if threshold is not None and new_items:
        accepted = confidence >= threshold
        boundary = Boundary(policy.target, _level_over_items(items[accepted], wrong[accepted], boundary.level))
        stricter = certify(sample, boundary) if boundary.level else None
        threshold = None if stricter is None else max(stricter, threshold)
    if threshold is None:
        return found
    count, right = int((confidence >= threshold).sum()), int((~wrong[confidence >= threshold]).sum())
    return found | {
        "threshold": threshold,
        "effort": count / len(trials),
        "agreement": right / count,
        "lower_bound": boundary.lower_bound(right, count),
    }


def offer(part: Json, question: Question, policy: Policy) -> Offer:
    """For an item whose own codes carry no promise. No model is loaded."""
    if not question.references:
        return Offer(None, "This item has no reference answer.")
    if "grader" not in part:
        return Offer(None, "The items with reference answers have too few coded responses to train it.")
    if part["format"] != FORMAT or part["terms"] != policy.terms:
        return Offer(None, "It has not been trained for this target yet.")
    known = {class_of(question, code) for code, score in question.scores.items() if score is not None}
    if len(known.intersection(part["grader"]["classes"])) < 2:
        return Offer(None, "The items that it learned from have no codes like this item's.")
    has_history = question.item in part["with_history"]
    promise = part["promises"]["with_history" if has_history else "without_history"]
    sample = f"{promise['sample_size']:,} held-out responses to {_items(promise['items'])}"
    sample += " with little history" if has_history else ", each graded as if it had no history"
    target = f"{100 * policy.target:g}%"
    if promise["threshold"] is None:
        return Offer(None, f"Pooled over {sample}, no threshold shows {target} agreement.")
    why = (
        f"The reference component codes this item under a pooled promise, which does not hold for each item alone: on "
        f"{sample}, it coded {promise['effort']:.0%} and agreed with people {promise['agreement']:.1%} of the time, "
        f"which clears {target} with {100 * policy.assurance:g}% assurance."
    )
    stage = Stage(Source.REFERENCE, {"reference": part_for(question, part["grader"])}, promise["threshold"])
    return Offer(stage, why, promise["agreement"], promise["lower_bound"], promise["effort"], promise["sample_size"])


def _level_over_items(items: np.ndarray, wrong: np.ndarray, level: float) -> float:
    """The level at which a test of independent responses does what one at `level` should do for clustered ones.

    It widens the error by the design effect, and by Student's t for the number of items. 0 if they are too few.
    """
    sizes, errors = np.bincount(items), np.bincount(items, wrong)
    count, rate = np.count_nonzero(sizes), wrong.mean()
    if count < FEWEST_ITEMS:
        return 0.0
    between = count / (count - 1) * ((errors - rate * sizes) ** 2).sum()
    effect = max(between / (len(wrong) * rate * (1 - rate)), 1.0) if 0 < rate < 1 else 1.0
    return float(ndtr(stdtrit(count - 1, level) * effect**0.5))


def _items(count: int) -> str:
    return "1 item" if count == 1 else f"{count:,} items"
