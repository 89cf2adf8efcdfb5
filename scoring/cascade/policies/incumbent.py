"""Whether an earlier version's evidence still holds, so that a refit which shows less need not replace it.

In a small sample one reordered error can halve what a refit shows, and people would then code what the machine could.
"""

from collections.abc import Callable, Sequence
from dataclasses import replace

from scoring.cascade.evidence import Evidence
from scoring.cascade.policies.training import Training
from scoring.cascade.records import Answer, Example, Json, Verdict
from scoring.cascade.storage.fingerprints import fingerprint, pack, unpack
from scoring.errors import ModelUnavailable
from scoring.measures.sequential import refutes

FINGERPRINT_BYTES = 5
REFUTATION_RATE = 0.05


def grounds_of(training: Training) -> Json:
    """What a version's evidence rests on: its settings, and a short hash of each example."""
    fingerprints = {_fingerprint(example, example.representative) for example in training.examples}
    return {"settings": _settings(training), "examples": pack(fingerprints)}


def still_holds(grounds: Json, classify: Callable[[Sequence[Answer]], list[Verdict]], training: Training) -> bool:
    """No setting and no code that it rests on has changed, its models load, and later codes do not refute it."""
    if grounds["settings"] != _settings(training):
        return False
    known = set(unpack(grounds["examples"], FINGERPRINT_BYTES))
    # An example may have joined the sample since, but none may have left it.
    forms = [{_fingerprint(one, False), _fingerprint(one, one.representative)} for one in training.examples]
    if not known <= set().union(*forms):
        return False
    newer = [example for example, own in zip(training.examples, forms, strict=True) if known.isdisjoint(own)]
    try:
        # An old example goes along, so that the models are loaded even when nothing is new.
        verdicts = classify([example.answer for example in (*newer, training.examples[0])])[:-1]
    except ModelUnavailable:
        return False
    agreements = [training.agrees(e.evidence_code, v.code) for e, v in zip(newer, verdicts, strict=True) if v.code]
    return not refutes(len(agreements), agreements.count(False), training.policy.target, REFUTATION_RATE)


def brought_up_to_date(evidence: Evidence, refit: Evidence) -> Evidence:
    """A version's evidence, with what the latest refit found out about the codes."""
    news = ("trained_on", "warnings", "labels", "confusion", "suspects")
    return replace(evidence, **{name: getattr(refit, name) for name in news})


def _settings(training: Training) -> Json:
    policy = training.policy
    scores = dict(training.question.scores) if policy.agree_on_score else None
    return policy.terms | {"components": sorted(map(str, policy.components)), "scores": scores}


def _fingerprint(example: Example, representative: bool) -> bytes:
    identity = (example.id, example.answer, example.code, example.evidence_code, representative)
    return fingerprint(ascii(identity), FINGERPRINT_BYTES)
