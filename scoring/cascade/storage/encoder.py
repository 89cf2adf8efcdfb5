"""Loads a pretrained encoder once a process, and turns texts into tokens."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import torch
import transformers

from scoring.cascade.storage.hardware import device
from scoring.cascade.storage.pretrained import Pretrained, unavailable
from scoring.cascade.storage.recipe import MAX_TOKENS

BATCH_TOKENS = 2048
"""Tokens in one pass, padding included. This bounds memory whatever the texts' length."""


@dataclass(frozen=True)
class Encoder:
    """A tokenizer and a frozen model that the whole process shares: copy what you want to train."""

    tokenizer: Any
    model: Any

    def encode(self, *texts: Sequence[str], limit: int, **options: bool) -> Any:
        """The tokenizer's columns for texts, or for pairs from two lists of texts, cut to the limit."""
        # RoBERTa's positions start at 2.
        limit = min(limit, getattr(self.model.config, "max_position_embeddings", limit + 2) - 2)
        return self.tokenizer(*map(list, texts), truncation=True, max_length=limit, **options)

    def tokens(self, texts: Sequence[str], limit: int = MAX_TOKENS) -> list[list[int]]:
        """Token ids of each text, cut to the limit."""
        return self.encode(texts, limit=limit)["input_ids"]


@lru_cache(maxsize=4)
def load_encoder(pretrained: Pretrained) -> Encoder:
    """Raises `ModelUnavailable` if the files are no usable model."""
    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    try:
        tokenizer = transformers.AutoTokenizer.from_pretrained(pretrained.folder)
        model, report = transformers.AutoModel.from_pretrained(
            pretrained.folder, dtype=torch.float32, use_safetensors=True, output_loading_info=True
        )
    except Exception as error:  # Each file format has its own parser, and each parser its own errors.
        raise unavailable(pretrained.name, error) from error
    # The library fills absent weights with random numbers. Only the pooler, which we never use, may be absent.
    if absent := sorted(key for key in report["missing_keys"] if not key.startswith("pooler.")):
        raise unavailable(pretrained.name, f"its weights lack {absent[0]}")
    return Encoder(tokenizer, model.requires_grad_(False).eval().to(device()))


def like_lengths(tokens: Sequence[Sequence[int]], budget: int = BATCH_TOKENS) -> Iterator[list[int]]:
    """Positions of the texts, shortest first, in batches that stay within the budget when padded."""
    batch: list[int] = []
    for position in sorted(range(len(tokens)), key=lambda position: len(tokens[position])):
        if batch and (len(batch) + 1) * len(tokens[position]) > budget:
            yield batch
            batch = []
        batch.append(position)
    if batch:
        yield batch
