"""Fine-tunes the transformer for one subsample, and remembers which examples its weights have seen.

Fine-tuning takes minutes, so its result is a part of a manifest that later cascade versions reuse. Only
`fine_tune` loads torch.
"""

from collections import Counter
from collections.abc import Sequence

import numpy as np

from scoring.cascade.classifiers.interface import TooFewExamples, codes_of
from scoring.cascade.classifiers.tuning_settings import TuningSettings
from scoring.cascade.records import Example, Json, Policy, Progress, Question, Source, no_progress
from scoring.cascade.storage.fingerprints import fingerprint, pack, unpack
from scoring.cascade.storage.pretrained import locate
from scoring.cascade.storage.resources import Resources, with_context

FORMAT = 1
MIN_EXAMPLES = 40
VALIDATION_SHARE = 0.15
MAX_VALIDATION = 1000
FINGERPRINT_BYTES = 4

BYTES_PER_TOKEN = 4
SECONDS_PER_TOKEN = 0.02
"""XLM-R base through a whole run on one core with bfloat16."""

PAPER_SETTINGS = TuningSettings()


def wants_transformer(policy: Policy) -> bool:
    """Under `assured` it runs only in the SVM's place: beside the SVM it has not been seen to save any work."""
    return Source.TRANSFORMER in policy.components and (policy.name == "paper" or Source.SVM not in policy.components)


def can_fine_tune(examples: Sequence[Example]) -> bool:
    """Whether there are enough examples, and two codes that each occur more than once."""
    repeated = sum(count > 1 for count in Counter(example.code for example in examples).values())
    return len(examples) >= MIN_EXAMPLES and repeated >= 2


def estimate_seconds(examples: Sequence[Example]) -> float:
    """A rough time for `fine_tune` on one core. More cores or a GPU take less, a CPU without bfloat16 more."""
    tokens = sum(min(256, 2 + len(with_context(example.answer).encode()) / BYTES_PER_TOKEN) for example in examples)
    return 10 + SECONDS_PER_TOKEN * tokens


def fine_tune(
    question: Question,
    examples: Sequence[Example],
    resources: Resources,
    *,
    seed: int = 0,
    progress: Progress = no_progress,
    settings: TuningSettings = PAPER_SETTINGS,
) -> Json:
    """Trains on all but the validation slice, saves the weights, and returns the part that names them."""
    if not can_fine_tune(examples):
        raise TooFewExamples(
            f"Item {question.item} ({question.language}) has {len(examples)} coded responses. Fine-tuning needs "
            f"{MIN_EXAMPLES}, among them two codes that each occur twice. Code some more."
        )
    progress(0.0, "Loading the transformer")
    base = locate(resources.transformer_model)

    from scoring.cascade.classifiers.neural.training import Labelled, train
    from scoring.cascade.storage.encoder import load_encoder

    encoder = load_encoder(base)
    codes = codes_of(examples)
    validation = validation_slice(examples)
    training = sorted(set(range(len(examples))) - set(validation))

    def labelled(positions: Sequence[int]) -> Labelled:
        tokens = encoder.tokens([with_context(examples[i].answer) for i in positions])
        return Labelled(tokens, np.array([codes.index(examples[i].code) for i in positions], np.int64))

    trained = train(encoder, labelled(training), labelled(validation), len(codes), settings, seed, progress)
    fingerprints = _fingerprints(examples)
    return {
        "format": FORMAT,
        "weights": resources.store.put(trained.arrays),
        "base_model": base.to_json(),
        "codes": codes,
        "frozen_layers": trained.frozen_layers,
        "trained_on": len(examples),
        "validated_on": len(validation),
        "brier_by_epoch": [round(error, 4) for error in trained.errors],
        "seen": {code: pack(fingerprints[i] for i in training if examples[i].code == code) for code in codes},
    }


def validation_slice(examples: Sequence[Example]) -> list[int]:
    """Positions of the examples to hold out: representative ones first, and never a code's last.

    The order follows from each example's own fingerprint, so the slice changes little as more arrive.
    """
    fingerprints = _fingerprints(examples)
    size = min(MAX_VALIDATION, round(VALIDATION_SHARE * len(examples)))
    left = Counter(example.code for example in examples)
    chosen: list[int] = []
    for position in sorted(range(len(examples)), key=lambda i: (not examples[i].representative, fingerprints[i][::-1])):
        if len(chosen) < size and left[examples[position].code] > 1:
            left[examples[position].code] -= 1
            chosen.append(position)
    return sorted(chosen)


def held_out(part: Json, examples: Sequence[Example]) -> list[int]:
    """Positions of the examples that these weights never trained on: the validation slice, and all coded since."""
    seen = set().union(*_seen(part).values())
    return [position for position, one in enumerate(_fingerprints(examples)) if one not in seen]


def outdated_share(part: Json, examples: Sequence[Example]) -> float:
    """The share of what these weights trained on that has since been withdrawn or given another code."""
    current = set(zip(_fingerprints(examples), (example.code for example in examples), strict=True))
    seen = [(one, code) for code, known in _seen(part).items() for one in known]
    return sum(pair not in current for pair in seen) / len(seen)


def renumbered(part: Json, before: Sequence[Example], after: Sequence[Example]) -> Json:
    """The part for the same examples under new ids. Otherwise they would all pass for held out."""
    new = dict(zip(_fingerprints(before), _fingerprints(after), strict=True))
    seen = {code: pack(new.get(one, one) for one in known) for code, known in _seen(part).items()}
    return part | {"seen": seen}


def _fingerprints(examples: Sequence[Example]) -> list[bytes]:
    """Of each example but for its code, little-endian as saved. Without ids, equal answers differ by their order."""
    occurrences: Counter[str] = Counter()
    found = []
    for example in examples:
        identity = ascii((example.id, example.answer.context, example.answer.text))
        occurrences[identity] += 1
        found.append(fingerprint(f"{identity}{occurrences[identity]}", FINGERPRINT_BYTES)[::-1])
    return found


def _seen(part: Json) -> dict[str, list[bytes]]:
    """By code, the fingerprints of the examples that these weights trained on."""
    return {code: unpack(packed, FINGERPRINT_BYTES) for code, packed in part["seen"].items()}
