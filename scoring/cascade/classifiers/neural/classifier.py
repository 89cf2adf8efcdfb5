"""A classification head on an encoder of BERT's family, run on texts laid end to end.

Responses differ tenfold in length, so a padded batch is mostly padding. Here only attention sees padding: the
linear layers, which do nearly all the work, get just the real tokens.
"""

import copy
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import chain

import numpy as np
import torch
from torch import Tensor, nn

from scoring.cascade.storage.encoder import Encoder, like_lengths
from scoring.cascade.storage.hardware import device, mixed_precision
from scoring.errors import ModelUnavailable

ARCHITECTURES = ("xlm-roberta", "roberta", "camembert", "bert")


@dataclass(frozen=True)
class Packing:
    """Where each token of texts laid end to end stands in its text, and would stand in a padded batch."""

    positions: Tensor
    slots: Tensor
    mask: Tensor

    @classmethod
    def of(cls, lengths: Sequence[int]) -> "Packing":
        mask = torch.arange(max(lengths)) < torch.tensor(lengths)[:, None]
        slots = mask.flatten().nonzero()[:, 0]
        return cls(*(tensor.to(device()) for tensor in (slots % mask.shape[1], slots, mask)))

    def padded(self, states: Tensor) -> Tensor:
        blank = states.new_zeros(self.mask.numel(), states.shape[-1])
        return blank.index_copy_(0, self.slots, states).unflatten(0, self.mask.shape)


class Classifier(nn.Module):
    """Its parameters are the head and its own copy of the upper layers. The rest stays the shared encoder's."""

    def __init__(self, encoder: Encoder, classes: int, frozen_layers: int) -> None:
        super().__init__()
        config = encoder.model.config
        if config.model_type not in ARCHITECTURES:
            raise ModelUnavailable(
                f"A model of type '{config.model_type}' cannot be fine-tuned. Choose one of {', '.join(ARCHITECTURES)}."
            )
        self.encoder = encoder
        self.frozen_layers = frozen_layers
        self.layers = copy.deepcopy(encoder.model.encoder.layer[frozen_layers:])
        width = config.hidden_size
        self.head = nn.Sequential(
            nn.Linear(width, width), nn.Tanh(), nn.Dropout(config.hidden_dropout_prob), nn.Linear(width, classes)
        )
        self.to(device())

    def forward(self, lower: Sequence[Tensor]) -> Tensor:
        """The logits of each text, from what the frozen layers made of it."""
        packing = Packing.of([len(states) for states in lower])
        states = through(self.layers, torch.cat(list(lower)), packing)
        return self.head(packing.padded(states).sum(1) / packing.mask.sum(1, keepdim=True))

    def lower(self, tokens: Sequence[Sequence[int]]) -> tuple[Tensor, ...]:
        """For each text, a vector for each token from the last frozen layer."""
        return lower_states(self.encoder.model, self.frozen_layers, tokens)

    def probabilities(self, tokens: Sequence[Sequence[int]]) -> np.ndarray:
        """A row for each text and a column for each class."""
        self.eval()
        found = np.zeros((len(tokens), self.head[-1].out_features))
        with torch.no_grad():
            for batch in like_lengths(tokens):
                found[batch] = self(self.lower([tokens[i] for i in batch])).cpu().double().softmax(-1).numpy()
        return found


def lower_states(
    model: nn.Module, layers: int, tokens: Sequence[Sequence[int]], segments: Sequence[Sequence[int]] = ()
) -> tuple[Tensor, ...]:
    """For each text, a vector for each token after the first `layers`. `segments` parts the two texts of a pair."""
    lengths = [len(text) for text in tokens]
    packing = Packing.of(lengths)
    ids, types = (torch.tensor([list(chain(*rows))], device=device()) for rows in (tokens, segments))
    first_position = 0 if model.config.model_type == "bert" else model.config.pad_token_id + 1
    states = model.embeddings(
        input_ids=ids,
        position_ids=packing.positions[None] + first_position,
        token_type_ids=types.clamp(max=model.config.type_vocab_size - 1) if segments else torch.zeros_like(ids),
    )
    return through(model.encoder.layer[:layers], states[0], packing).split(lengths)


def through(layers: Iterable[nn.Module], states: Tensor, packing: Packing) -> Tensor:
    with mixed_precision():
        for layer in layers:
            states = layer.attention.output(_attend(layer.attention.self, states, packing), states)
            states = layer.output(layer.intermediate(states), states)
    return states.float()


def _attend(attention: nn.Module, states: Tensor, packing: Packing) -> Tensor:
    """Written out, since on a CPU the fused kernel's backward pass in bfloat16 is several times slower."""
    query, key, value = (
        packing.padded(projection(states)).unflatten(-1, (attention.num_attention_heads, -1)).transpose(1, 2)
        for projection in (attention.query, attention.key, attention.value)
    )
    scores = query @ key.transpose(2, 3) * query.shape[-1] ** -0.5
    mixed = scores.masked_fill(~packing.mask[:, None, None, :], -torch.inf).softmax(-1) @ value
    return mixed.transpose(1, 2).reshape(packing.mask.numel(), -1).index_select(0, packing.slots)
