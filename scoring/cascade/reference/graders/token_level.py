"""`bert` and `bert-finetuned`: the encoder reads reference answer and response together, as one pair."""

import copy
from collections.abc import Sequence
from functools import cached_property, lru_cache

import torch
from torch import Tensor, nn

from scoring.cascade.classifiers.neural.classifier import ARCHITECTURES, Packing, lower_states, through
from scoring.cascade.progress import between
from scoring.cascade.records import Json, Progress
from scoring.cascade.reference.graders.headed import Headed, Unchanged
from scoring.cascade.reference.graders.network import Schedule
from scoring.cascade.reference.graders.pairs import Pair
from scoring.cascade.reference.graders.techniques import encoders_for
from scoring.cascade.storage.encoder import Encoder, like_lengths, load_encoder
from scoring.cascade.storage.hardware import device
from scoring.cascade.storage.pretrained import Pretrained, locate, locate_saved
from scoring.errors import ModelUnavailable, OmethiError

MAX_PAIR_TOKENS = 150
TUNED_LAYERS = 2
KEPT_TOKENS = 400_000
"""What the lower layers made of this many tokens stays in memory (0.6 GB for BERT base), for both techniques."""

MAX_TRAINING_TOKENS = 2_000_000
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

    def describe(self, pairs: Sequence[Pair]) -> Json:
        languages = sorted({pair.question.language for pair in pairs})
        return {"languages": languages, "encoders": [locate(encoders_for(languages, self.resources).bert).to_json()]}

    def inputs(self, pairs: Sequence[Pair], progress: Progress) -> list[Tensor]:
        references, texts = [pair.reference for pair in pairs], [pair.text for pair in pairs]
        encoded = self.encoder.encode(references, texts, limit=MAX_PAIR_TOKENS, return_token_type_ids=True)
        keys = list(zip(map(tuple, encoded.input_ids), map(tuple, encoded.token_type_ids), strict=True))
        if (tokens := sum(map(len, encoded.input_ids))) > MAX_TRAINING_TOKENS:
            raise OmethiError(
                f"BERT can train on {MAX_TRAINING_TOKENS:,} tokens, and these responses have {tokens:,}. "
                "Use fewer rows, or another technique."
            )
        kept = _kept_states(self.pretrained)
        states = {key: kept[key] for key in keys if key in kept}
        missing = list(dict.fromkeys(key for key in keys if key not in kept))
        known = len(states)
        for batch in like_lengths([ids for ids, _ in missing]):
            progress((len(states) - known) / len(missing), "Embedding responses")
            chosen = [missing[position] for position in batch]
            lower = lower_states(self.encoder.model, -TUNED_LAYERS, *zip(*chosen, strict=True))
            states.update(zip(chosen, (one.half().cpu() for one in lower), strict=True))
        if sum(len(ids) for ids, _ in kept.keys() | states.keys()) > KEPT_TOKENS:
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
