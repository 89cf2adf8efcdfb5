"""One vector for each text, from a pretrained encoder.

A sentence model's linear layers do nearly all its work, and an x86 processor runs them several times as fast in int8.
"""

import copy
from collections.abc import Mapping, Sequence
from functools import lru_cache

import numpy as np
import torch
from torch import Tensor, nn

from scoring.cascade.storage.encoder import BATCH_TOKENS, Encoder, like_lengths, load_encoder
from scoring.cascade.storage.hardware import device, has_int8, mixed_precision
from scoring.cascade.storage.pretrained import Pretrained
from scoring.cascade.storage.recipe import Recipe

PROBES = ("No.", "The water evaporated because the sun warmed it.", "Das Wasser ist verdunstet, weil es warm war.")
MIN_COSINE = 0.995
"""A model whose vectors of the probes turn further than this in int8 keeps its own precision."""


class Int8Linear(nn.Module):
    """Each token has its own scale, so that a text's vector does not depend on the other texts of its batch."""

    def __init__(self, linear: nn.Linear) -> None:
        super().__init__()
        # Without VNNI, the processor adds pairs of products in 16 bits, which full-range weights would overflow.
        self.scales = linear.weight.abs().amax(1).clamp(min=1e-12) / 63
        self.packed = torch.ops.onednn.qlinear_prepack((linear.weight / self.scales[:, None]).round().char(), None)
        self.zeros = torch.zeros(linear.out_features, dtype=torch.long)
        self.offsets = torch.zeros(linear.out_features) if linear.bias is None else linear.bias.detach()

    def forward(self, states: Tensor) -> Tensor:
        rows = states.flatten(end_dim=-2).float()
        scales = torch.maximum(rows.amax(1, keepdim=True), -rows.amin(1, keepdim=True)).clamp_(min=1e-12).div_(127)
        # A half makes the cast round, and 128 makes the values unsigned.
        small = (rows / scales).add_(128.5).short().byte()
        product = torch.ops.onednn.qlinear_pointwise(
            small, 1.0, 128, self.packed, self.scales, self.zeros, None, 1.0, 0, torch.float32, "none", [], ""
        )
        return product.mul_(scales).add_(self.offsets).unflatten(0, states.shape[:-1])


def vectors_of(pretrained: Pretrained, texts: Sequence[str]) -> np.ndarray:
    """The last layer, pooled over each text's tokens as the model's recipe says."""
    quick = _in_int8(pretrained) if pretrained.recipe and has_int8() else None
    return _by_recipe(quick or load_encoder(pretrained), pretrained.recipe or Recipe(), texts)


@lru_cache(maxsize=2)
def _in_int8(pretrained: Pretrained) -> Encoder | None:
    exact = load_encoder(pretrained)
    model = copy.deepcopy(exact.model, {id(weight): weight for weight in exact.model.parameters()})
    for name, module in list(model.named_modules()):
        if isinstance(module, nn.Linear) and not name.startswith("pooler."):
            model.set_submodule(name, Int8Linear(module))
    quick, recipe = Encoder(exact.tokenizer, model), pretrained.recipe or Recipe()
    try:
        both = [torch.from_numpy(_by_recipe(encoder, recipe, PROBES)) for encoder in (exact, quick)]
    except AttributeError:  # Some architectures read a layer's weights themselves.
        return None
    return quick if torch.cosine_similarity(*both).min() >= MIN_COSINE else None


def _by_recipe(encoder: Encoder, recipe: Recipe, texts: Sequence[str]) -> np.ndarray:
    tokens = encoder.tokens([recipe.prepare(text) for text in texts], recipe.max_tokens)
    return pooled(encoder, {"input_ids": tokens}, recipe.pooling)


def pooled(encoder: Encoder, columns: Mapping[str, list], pooling: str, budget: int = BATCH_TOKENS) -> np.ndarray:
    """A vector for each row of the tokenizer's columns."""
    vectors = np.zeros((len(columns["input_ids"]), encoder.model.config.hidden_size), np.float32)
    with torch.no_grad(), mixed_precision():
        for batch in like_lengths(columns["input_ids"], budget):
            rows = {name: [column[at] for at in batch] for name, column in columns.items()}
            padded = encoder.tokenizer.pad(rows, padding_side="right", return_tensors="pt").to(device())
            states = encoder.model(**padded).last_hidden_state.float()
            vectors[batch] = _pool(states, padded["attention_mask"].unsqueeze(-1), pooling).cpu().numpy()
    return vectors


def _pool(states: Tensor, mask: Tensor, pooling: str) -> Tensor:
    if pooling == "cls":
        return states[:, 0]
    if pooling == "max":
        return states.masked_fill(mask == 0, -torch.inf).amax(1)
    return (states * mask).sum(1) / mask.sum(1)
