"""How alike two answers are, from 0 to 1, by spelling, wording, length, meaning and selection."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array

from scoring.cascade.classifiers.kernels.columns import Columns
from scoring.cascade.classifiers.kernels.ngrams import Overlap, character_ngrams, word_ngrams
from scoring.cascade.records import Answer
from scoring.cascade.storage.fingerprints import checksum

BLOCK = 1024
"""Answers compared at a time, which bounds memory."""

# The same for every item. Tuning them for each would bias the out-of-fold predictions that the promise rests on.
CHARACTER_DECAY, WORD_DECAY, LENGTH_DECAY = 0.9, 0.2, 0.15
MEANING_DECAY, MEANING_SHARE = 1.8, 0.4
OTHER_SELECTION = 0.3
"""What is left of two texts' similarity when they explain different selections."""


@dataclass(frozen=True)
class Features(Columns):
    """Answers as the kernel reads them, a row for each. Without an encoder, `vectors` has no columns."""

    characters: csr_array
    words: csr_array
    vectors: np.ndarray
    lengths: np.ndarray
    contexts: np.ndarray

    @classmethod
    def of(cls, answers: Sequence[Answer], language: str, vectors: np.ndarray) -> "Features":
        texts = [answer.text for answer in answers]
        return cls(
            character_ngrams(texts, language),
            word_ngrams(texts, language),
            vectors.astype(np.float16),
            log_lengths(answers),
            np.array([checksum(answer.context.strip().casefold()) for answer in answers], np.uint32),
        )


class Kernel:
    """Compares answers with a fixed basis of answers. It is positive semi-definite, and 1 for equal answers."""

    def __init__(self, basis: Features) -> None:
        self.basis = basis
        self._characters = Overlap(basis.characters)
        self._words = Overlap(basis.words)
        self._directions = directions(basis.vectors).T

    def __call__(self, features: Features) -> np.ndarray:
        """A row for each answer, and a column for each answer of the basis."""
        matrix = np.empty((len(features), len(self.basis)), np.float32)
        for start in range(0, len(features), BLOCK):
            matrix[start : start + BLOCK] = self._block(features[start : start + BLOCK])
        return matrix

    def _block(self, block: Features) -> np.ndarray:
        similarity = np.exp(
            CHARACTER_DECAY * (self._characters.cosines(block.characters) - 1)
            + WORD_DECAY * (self._words.cosines(block.words) - 1)
        )
        if block.vectors.shape[1]:
            meaning = np.exp(MEANING_DECAY * (directions(block.vectors) @ self._directions - 1))
            similarity += MEANING_SHARE * (meaning - similarity)
        similarity *= length_similarity(block.lengths, self.basis.lengths, LENGTH_DECAY)
        similarity[block.contexts[:, None] != self.basis.contexts] *= OTHER_SELECTION
        return similarity


def log_lengths(answers: Sequence[Answer]) -> np.ndarray:
    return np.log1p([len(answer.text.strip()) for answer in answers], dtype=np.float32)


def length_similarity(lengths: np.ndarray, others: np.ndarray, decay: float) -> np.ndarray:
    """1 for equal logarithms of length, and down to exp(-decay)."""
    return np.exp(decay * (np.exp(-((lengths[:, None] - others) ** 2)) - 1))


def directions(vectors: np.ndarray) -> np.ndarray:
    full = vectors.astype(np.float32)
    return full / np.maximum(np.linalg.norm(full, axis=1, keepdims=True), 1e-12)
