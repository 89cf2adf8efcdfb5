"""`bert` and `bert-finetuned`: the encoder reads reference answer and response together, as one pair."""

import copy
from collections.abc import Sequence
from functools import cached_property, lru_cache
from typing import Any

import torch
from torch import Tensor, nn

from scoring.cascade.classifiers.neural.classifier import ARCHITECTURES, Packing, through
from scoring.cascade.classifiers.neural.encoder import Encoder, like_lengths, load_encoder
from scoring.cascade.classifiers.neural.hardware import device
from scoring.cascade.progress import between
from scoring.cascade.records import Json, Progress
from scoring.cascade.reference.graders.headed import Headed, Unchanged
from scoring.cascade.reference.graders.network import Schedule
from scoring.cascade.reference.graders.pairs import Pair
from scoring.cascade.reference.graders.techniques import encoders_for
from scoring.cascade.storage.pretrained import Pretrained, locate, locate_saved
from scoring.cascade.storage.resources import Resources
from scoring.errors import ModelUnavailable, OmethiError

MAX_TOKENS = 150
TUNED_LAYERS = 2
KEPT_TOKENS = 400_000
"""What the lower layers made of this many tokens stays in memory (0.6 GB for BERT base), for both techniques."""

MOST_TOKENS = 2_000_000
"""Training holds a vector for each token in memory."""


class UpperLayers(nn.Module):
    def __init__(self, layers: nn.ModuleList) -> None:
        super().__init__()
        self.layers = copy.deepcopy(layers).requires_grad_(True)

    def forward(self, steps: Tensor, lengths: Sequence[int]) -> Tensor:
        return through(self.layers, steps.float(), Packing.of(lengths))


class FineTunedBert(Headed):
    """The lower layers stay frozen, so each pair passes through them once and not once an epoch."""

    schedule = Schedule(epochs=4, patience=2, reader_rate=2e-4, decays=True)

    @classmethod
    def describe(cls, pairs: Sequence[Pair], resources: Resources) -> Json:
        languages = sorted({pair.question.language for pair in pairs})
        return {"languages": languages, "encoders": [locate(encoders_for(languages, resources).bert).to_json()]}

    def inputs(self, pairs: Sequence[Pair], progress: Progress) -> list[Tensor]:
        limit = min(MAX_TOKENS, self.encoder.model.config.max_position_embeddings - 2)
        encoded = self.encoder.tokenizer(
            [pair.reference for pair in pairs],
            [pair.text for pair in pairs],
            truncation=True,
            max_length=limit,
            return_token_type_ids=True,
        )
        keys = [tuple(zip(*row, strict=True)) for row in zip(encoded.input_ids, encoded.token_type_ids, strict=True)]
        if (tokens := sum(map(len, keys))) > MOST_TOKENS:
            raise OmethiError(
                f"BERT can train on {MOST_TOKENS:,} tokens, and these responses have {tokens:,}. "
                "Use fewer rows, or another technique."
            )
        kept = _kept_states(self.pretrained)
        states = {key: kept[key] for key in keys if key in kept}
        missing = list(dict.fromkeys(key for key in keys if key not in kept))
        known = len(states)
        for batch in like_lengths([range(len(key)) for key in missing]):
            progress((len(states) - known) / len(missing), "Embedding responses")
            chosen = [missing[position] for position in batch]
            states.update(zip(chosen, _lower(self.encoder.model, chosen), strict=True))
        if sum(map(len, kept.keys() | states.keys())) > KEPT_TOKENS:
            kept.clear()
        if tokens <= KEPT_TOKENS:
            kept.update(states)
        return [states[key] for key in keys]

    def reader(self, width: int) -> tuple[nn.Module, int]:
        return UpperLayers(self.encoder.model.encoder.layer[-TUNED_LAYERS:]), width

    @cached_property
    def pretrained(self) -> Pretrained:
        return locate_saved(self.settings["encoders"][0], encoders_for(self.settings["languages"], self.resources).bert)

    @cached_property
    def encoder(self) -> Encoder:
        encoder = load_encoder(self.pretrained)
        if encoder.model.config.model_type not in ARCHITECTURES:
            raise ModelUnavailable(
                f"The model '{self.pretrained.name}' is not of BERT's family. Choose one of {', '.join(ARCHITECTURES)}."
            )
        return encoder


class Bert(FineTunedBert):
    """The upper layers stay frozen too."""

    schedule = Schedule()

    def inputs(self, pairs: Sequence[Pair], progress: Progress) -> list[Tensor]:
        lower = super().inputs(pairs, between(progress, 0, 0.8))
        layers = self.encoder.model.encoder.layer[-TUNED_LAYERS:]
        upper: dict[int, Tensor] = {}
        for batch in like_lengths(lower):
            progress(0.8 + 0.2 * len(upper) / len(lower), "Embedding responses")
            lengths = [len(lower[row]) for row in batch]
            states = through(layers, torch.cat([lower[row] for row in batch]).to(device()).float(), Packing.of(lengths))
            upper.update(zip(batch, states.half().cpu().split(lengths), strict=True))
        return [upper[row] for row in range(len(lower))]

    def reader(self, width: int) -> tuple[nn.Module, int]:
        return Unchanged(), width


@lru_cache(maxsize=1)
def _kept_states(model: Pretrained) -> dict[tuple, Tensor]:
    return {}


def _lower(model: Any, texts: Sequence[tuple[tuple[int, int], ...]]) -> tuple[Tensor, ...]:
    """For each text, given as token ids with their segments, a vector for each token from the last frozen layer."""
    lengths = [len(text) for text in texts]
    packing = Packing.of(lengths)
    ids, segments = torch.tensor([token for text in texts for token in text], device=device()).T[:, None]
    states = model.embeddings(
        input_ids=ids,
        token_type_ids=segments.clamp(max=model.config.type_vocab_size - 1),
        position_ids=packing.positions[None]
        + (0 if model.config.model_type == "bert" else model.config.pad_token_id + 1),
    )
    return through(model.encoder.layer[:-TUNED_LAYERS], states[0], packing).half().cpu().split(lengths)
