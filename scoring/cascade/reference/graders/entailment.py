"""What an entailment model makes of an answer as the premise and a reference answer as the hypothesis."""

import hashlib
from collections.abc import Sequence
from functools import partial

import numpy as np

from scoring.cascade.records import Progress
from scoring.cascade.storage.pretrained import Pretrained
from scoring.cascade.storage.resources import Resources

MAX_TOKENS = 192


def entailment_vectors(
    model: Pretrained, texts: Sequence[str], references: Sequence[str], resources: Resources, progress: Progress
) -> np.ndarray:
    """For each pair, the vector from which the model's own head would tell entailment from contradiction."""
    rows_of: dict[str, list[int]] = {}
    for row, reference in enumerate(references):
        rows_of.setdefault(reference, []).append(row)
    vectors: dict[int, np.ndarray] = {}
    for reference, rows in rows_of.items():
        progress(len(vectors) / len(texts), "Comparing responses with reference answers")
        # One space for each reference answer keeps the response as the key, by which an erasure finds it.
        space = f"pair-{model.identity}-{hashlib.sha256(reference.encode()).hexdigest()[:16]}"
        found = resources.vectors.fetch(space, [texts[row] for row in rows], partial(_first_token, model, reference))
        vectors.update(zip(rows, found, strict=True))
    return np.array([vectors[row] for row in range(len(texts))])


def _first_token(model: Pretrained, reference: str, texts: Sequence[str]) -> np.ndarray:
    from scoring.cascade.storage.encoder import load_encoder
    from scoring.cascade.storage.sentences import pooled

    encoder = load_encoder(model)
    return pooled(encoder, encoder.encode(texts, [reference] * len(texts), limit=MAX_TOKENS), "cls", budget=640)
