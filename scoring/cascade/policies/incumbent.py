"""Whether an earlier version's promise still stands, so that a refit which certifies less need not replace it.

Handing responses back to people cannot be undone, and in a small sample one reordered error can halve what a refit
certifies. The error rate that is set aside for refits pays for this choice.
"""

import base64
from collections.abc import Callable, Sequence
from dataclasses import replace
from hashlib import blake2b

from scoring.cascade.evidence import Evidence
from scoring.cascade.policies.training import Training
from scoring.cascade.records import Answer, Example, Json, Verdict
from scoring.cascade.routing.sequential import refutes
from scoring.errors import ModelUnavailable

MARK_BYTES = 5


def grounds_of(training: Training) -> Json:
    """What a promise rests on: its terms, and a short hash of each example."""
    marks = sorted({_mark(example, example.representative) for example in training.examples})
    return {"terms": _terms(training), "examples": base64.b64encode(b"".join(marks)).decode()}


def still_stands(grounds: Json, classify: Callable[[Sequence[Answer]], list[Verdict]], training: Training) -> bool:
    """No term and no code that it rests on has changed, its models load, and the codes given since do not refute it."""
    if grounds["terms"] != _terms(training):
        return False
    packed = base64.b64decode(grounds["examples"])
    known = {packed[start : start + MARK_BYTES] for start in range(0, len(packed), MARK_BYTES)}
    # An example may have joined the sample since, but none may have left it.
    marks = [{_mark(example, False), _mark(example, example.representative)} for example in training.examples]
    if not known <= set().union(*marks):
        return False
    newer = [example for example, own in zip(training.examples, marks, strict=True) if known.isdisjoint(own)]
    try:
        # An old example goes along, so that the models are loaded even when nothing is new.
        verdicts = classify([example.answer for example in (*newer, training.examples[0])])[:-1]
    except ModelUnavailable:
        return False
    agreements = [training.agrees(e.code, v.code) for e, v in zip(newer, verdicts, strict=True) if v.code is not None]
    return not refutes(len(agreements), agreements.count(False), training.policy.target, 0.05)


def carried_over(old: Evidence, new: Evidence) -> Evidence:
    """The old promise, with what the refit found out about the codes, the sample and the other components."""
    idle = {note.component: note for note in new.components if not note.used}
    return replace(
        old,
        trained_on=new.trained_on,
        sample_wanted=new.sample_wanted,
        warnings=new.warnings,
        components=tuple(note if note.used else idle.get(note.component, note) for note in old.components),
        labels=new.labels,
        confusion=new.confusion,
        suspects=new.suspects,
    )


def _terms(training: Training) -> Json:
    policy = training.policy
    return {
        "target": policy.target,
        "assurance": policy.assurance,
        "components": sorted(map(str, policy.components)),
        "scores": dict(training.question.scores) if policy.agree_on_score else None,
    }


def _mark(example: Example, representative: bool) -> bytes:
    identity = (example.id, example.answer.text, example.answer.context, example.code, representative)
    return blake2b(ascii(identity).encode(), digest_size=MARK_BYTES).digest()
