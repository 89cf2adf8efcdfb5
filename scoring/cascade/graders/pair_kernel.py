"""How alike two pairs are: a part that holds across items, and a part that holds within one."""

import numpy as np

from scoring.cascade.graders.pair_features import PairFeatures
from scoring.cascade.kernels.ngrams import Overlap

BLOCK = 512
LEAST_SPREAD = 0.05
"""A feature that hardly varies in training must not rule the distance of a response in which it does."""


class Bell:
    """A Gaussian kernel whose width follows the spread of its basis."""

    def __init__(self, basis: np.ndarray, sharpness: float, *, each_column: bool) -> None:
        basis = basis.astype(np.float32)
        self.centre = basis.mean(0)
        spread = np.maximum(basis.std(0), LEAST_SPREAD) * basis.shape[1] ** 0.5
        overall = max(float(np.linalg.norm(basis.std(0))), LEAST_SPREAD)
        self.scale = np.float32(sharpness**0.5) / (spread if each_column else overall)
        self.basis = (basis - self.centre) * self.scale
        self.squares = (self.basis**2).sum(1)

    def __call__(self, rows: np.ndarray) -> np.ndarray:
        scaled = (rows.astype(np.float32) - self.centre) * self.scale
        return np.exp(2 * scaled @ self.basis.T - (scaled**2).sum(1, keepdims=True) - self.squares)


class PairKernel:
    """Compares pairs with a fixed basis. A sum of products of kernels, it is positive semi-definite.

    The weights follow maximum-likelihood estimates from the training rows of public data. They are the same for every
    assessment: fitted anew, they would flatter the held-out predictions on which the promise rests.
    """

    def __init__(self, basis: PairFeatures) -> None:
        self.basis = basis
        self._closeness = Bell(basis.closeness, 0.25, each_column=True)
        self._entailment = Bell(basis.entailment, 0.25, each_column=True)
        self._difference = Bell(basis.difference, 0.5, each_column=False)
        self._meaning = basis.meaning.astype(np.float32).T
        self._characters, self._words, self._stems = map(Overlap, (basis.characters, basis.words, basis.stems))

    def __call__(self, features: PairFeatures) -> tuple[np.ndarray, np.ndarray]:
        """The kernel, and the likeness from 0 to 1 within an item. Both have a column for each pair of the basis."""
        kernel, likeness = np.empty((2, len(features), len(self.basis)), np.float32)
        for start in range(0, len(features), BLOCK):
            rows = slice(start, start + BLOCK)
            kernel[rows], likeness[rows] = self._block(features[rows])
        return kernel, likeness

    def _block(self, block: PairFeatures) -> tuple[np.ndarray, np.ndarray]:
        closeness, entailment = self._closeness(block.closeness), self._entailment(block.entailment)
        characters = self._characters.cosines(block.characters)
        meaning = np.exp(2 * (block.meaning.astype(np.float32) @ self._meaning - 1))
        likeness = meaning * entailment * np.exp(characters - 1)
        across = (
            0.3 * closeness
            + 0.12 * entailment
            + 0.06 * closeness * entailment
            + 0.2 * self._difference(block.difference)
            + 0.08 * characters
        )
        within = (
            0.01
            + 0.1 * characters**2
            + 0.05 * self._words.cosines(block.words)
            + 0.1 * self._stems.cosines(block.stems)
            + 0.08 * meaning
            + 0.07 * entailment
            + 0.06 * likeness
        )
        same_item = block.items[:, None] == self.basis.items
        return across + same_item * within, same_item * likeness
