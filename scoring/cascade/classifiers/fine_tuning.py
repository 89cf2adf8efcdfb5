"""Fine-tunes the transformer for one subsample, and remembers which examples its weights have seen.

Fine-tuning takes minutes, so its result is a part of a manifest that later cascade versions reuse. Only
`fine_tune` loads torch.
"""

import base64
import hashlib
from collections import Counter
from collections.abc import Sequence

import numpy as np

from scoring.cascade.classifiers.interface import TooFewExamples, codes_of
from scoring.cascade.classifiers.tuning_settings import TuningSettings
from scoring.cascade.records import Example, Json, Progress, Question, no_progress
from scoring.cascade.storage.pretrained import locate
from scoring.cascade.storage.resources import Resources, with_context

FORMAT = 1
MINIMUM_EXAMPLES = 40
VALIDATION_SHARE = 0.15
MAXIMUM_VALIDATION = 1000

BYTES_A_TOKEN = 4
SECONDS_A_TOKEN = 0.02
"""XLM-R base through a whole run on one core with bfloat16."""

PAPER_SETTINGS = TuningSettings()


def can_fine_tune(examples: Sequence[Example]) -> bool:
    """Whether there are enough examples, and two codes that each occur more than once."""
    repeated = sum(count > 1 for count in Counter(example.code for example in examples).values())
    return len(examples) >= MINIMUM_EXAMPLES and repeated >= 2


def estimate_seconds(examples: Sequence[Example]) -> float:
    """A rough time for `fine_tune` on one core. More cores or a GPU take less, a CPU without bfloat16 more."""
    tokens = sum(min(256, 2 + len(with_context(example.answer).encode()) / BYTES_A_TOKEN) for example in examples)
    return 10 + SECONDS_A_TOKEN * tokens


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
            f"{MINIMUM_EXAMPLES}, among them two codes that each occur twice. Code some more."
        )
    progress(0.0, "Loading the transformer")
    base = locate(resources.transformer_model)

    from scoring.cascade.classifiers.neural.encoder import load_encoder
    from scoring.cascade.classifiers.neural.training import Labelled, train

    encoder = load_encoder(base)
    codes = codes_of(examples)
    validation = validation_slice(examples)
    training = sorted(set(range(len(examples))) - set(validation))

    def labelled(positions: Sequence[int]) -> Labelled:
        tokens = encoder.tokens([with_context(examples[i].answer) for i in positions])
        return Labelled(tokens, np.array([codes.index(examples[i].code) for i in positions], np.int64))

    trained = train(encoder, labelled(training), labelled(validation), len(codes), settings, seed, progress)
    marks = _marks(examples)
    return {
        "format": FORMAT,
        "weights": resources.store.put(trained.arrays),
        "base_model": base.to_json(),
        "codes": codes,
        "frozen_layers": trained.frozen_layers,
        "trained_on": len(examples),
        "validated_on": len(validation),
        "brier_by_epoch": [round(error, 4) for error in trained.errors],
        "seen": {code: _pack([marks[i] for i in training if examples[i].code == code]) for code in codes},
    }


def validation_slice(examples: Sequence[Example]) -> list[int]:
    """Positions of the examples to hold out: representative ones first, and never a code's last.

    Each example's place in line follows from the example alone, so the slice changes little as more arrive.
    """
    marks = _marks(examples)
    size = min(MAXIMUM_VALIDATION, round(VALIDATION_SHARE * len(examples)))
    left = Counter(example.code for example in examples)
    chosen: list[int] = []
    for position in sorted(range(len(examples)), key=lambda i: (not examples[i].representative, marks[i])):
        if len(chosen) < size and left[examples[position].code] > 1:
            left[examples[position].code] -= 1
            chosen.append(position)
    return sorted(chosen)


def held_out(part: Json, examples: Sequence[Example]) -> list[int]:
    """Positions of the examples that these weights never trained on: the validation slice, and all coded since."""
    seen = {mark for packed in part["seen"].values() for mark in _unpack(packed)}
    return [position for position, mark in enumerate(_marks(examples)) if mark not in seen]


def outdated_share(part: Json, examples: Sequence[Example]) -> float:
    """The share of what these weights trained on that has since been withdrawn or given another code."""
    standing = set(zip(_marks(examples), (example.code for example in examples), strict=True))
    seen = [(mark, code) for code, packed in part["seen"].items() for mark in _unpack(packed)]
    return sum(pair not in standing for pair in seen) / len(seen)


def renumbered(part: Json, before: Sequence[Example], after: Sequence[Example]) -> Json:
    """The part for the same examples under new ids. Otherwise they would all pass for held out."""
    new = dict(zip(_marks(before), _marks(after), strict=True))
    seen = {code: _pack([new.get(mark, mark) for mark in _unpack(packed)]) for code, packed in part["seen"].items()}
    return part | {"seen": seen}


def _marks(examples: Sequence[Example]) -> list[int]:
    """A 32-bit hash of each example but for its code. Without ids, like answers are told apart by their order."""
    occurrences: Counter[str] = Counter()
    marks = []
    for example in examples:
        identity = ascii((example.id, example.answer.context, example.answer.text))
        occurrences[identity] += 1
        digest = hashlib.blake2b(f"{identity}{occurrences[identity]}".encode(), digest_size=4).digest()
        marks.append(int.from_bytes(digest))
    return marks


def _pack(marks: Sequence[int]) -> str:
    return base64.b64encode(np.array(sorted(marks), "<u4").tobytes()).decode()


def _unpack(packed: str) -> list[int]:
    return np.frombuffer(base64.b64decode(packed), "<u4").tolist()
