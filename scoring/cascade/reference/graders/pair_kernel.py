"""How alike two pairs are: a part that holds across items, and a part that holds within one."""

from dataclasses import dataclass

import numpy as np

from scoring.cascade.classifiers.kernels.ngrams import Overlap
from scoring.cascade.reference.graders.pair_features import PairFeatures

BLOCK = 512
USUAL_TYPICALITY = np.array([0.5, 0.3, 0.3], np.float32)
MIN_SPREAD = 0.05
"""A feature that hardly varies in training must not dominate the distance of a response in which it does."""


class Gaussian:
    """A Gaussian kernel whose width follows the spread of its basis."""

    def __init__(self, basis: np.ndarray, sharpness: float, *, each_column: bool) -> None:
        basis = basis.astype(np.float32)
        self.centre = basis.mean(0)
        spread = np.maximum(basis.std(0), MIN_SPREAD) * basis.shape[1] ** 0.5
        overall = max(float(np.linalg.norm(basis.std(0))), MIN_SPREAD)
        self.scale = np.float32(sharpness**0.5) / (spread if each_column else overall)
        self.basis = (basis - self.centre) * self.scale
        self.squares = (self.basis**2).sum(1)

    def __call__(self, rows: np.ndarray) -> np.ndarray:
        scaled = (rows.astype(np.float32) - self.centre) * self.scale
        return np.exp(2 * scaled @ self.basis.T - (scaled**2).sum(1, keepdims=True) - self.squares)


@dataclass(frozen=True)
class Compared:
    """Pairs set against the basis, a row for each."""

    closeness: np.ndarray
    kernel: np.ndarray
    """All terms but that of closeness, with a column for each pair of the basis."""
    familiarity: np.ndarray
    """From 0 to 1: its likeness to the nearest other response to its item."""
    typicality: np.ndarray
    """Its mean likeness to them all, in meaning, stems and spelling. Right answers agree more than wrong ones."""


class PairKernel:
    """Compares pairs with a fixed basis. A sum of products of kernels, it is positive semi-definite.

    The weights follow maximum-likelihood estimates from the training rows of public data. They are the same for every
    assessment: fitted anew, they would bias the held-out predictions on which the promise rests.
    """

    def __init__(self, basis: PairFeatures) -> None:
        self.basis = basis
        self._closeness = Gaussian(basis.closeness, 0.25, each_column=True)
        self._entailment = Gaussian(basis.entailment, 0.25, each_column=True)
        self._difference = Gaussian(basis.difference, 0.5, each_column=False)
        self._meaning = basis.meaning.astype(np.float32).T
        self._characters, self._words, self._stems = map(Overlap, (basis.characters, basis.words, basis.stems))

    def compare(self, features: PairFeatures) -> Compared:
        """Given the basis itself, it does not count a pair among its item's other responses."""
        starts = range(0, len(features), BLOCK)
        blocks = [self._block(features[at : at + BLOCK], at if features is self.basis else None) for at in starts]
        return Compared(features.closeness, *(np.concatenate(column) for column in zip(*blocks, strict=True)))

    def without_history(self, compared: Compared) -> np.ndarray:
        """The kernel for items that the basis lacks, whose responses have no typicality."""
        return compared.kernel + 0.3 * self._closeness(compared.closeness)

    def with_history(self, compared: Compared, basis_typicality: np.ndarray) -> np.ndarray:
        gaussian = Gaussian(np.hstack([self.basis.closeness, basis_typicality]), 0.25, each_column=True)
        return compared.kernel + 0.3 * gaussian(np.hstack([compared.closeness, compared.typicality]))

    def _block(self, block: PairFeatures, place_in_basis: int | None) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        entailment = self._entailment(block.entailment)
        characters, stems = self._characters.cosines(block.characters), self._stems.cosines(block.stems)
        meaning = np.exp(2 * (block.meaning.astype(np.float32) @ self._meaning - 1))
        likeness = meaning * entailment * np.exp(characters - 1)
        across = (
            0.12 * entailment
            + 0.06 * entailment * self._closeness(block.closeness)
            + 0.2 * self._difference(block.difference)
            + 0.08 * characters
        )
        within = (
            0.01
            + 0.1 * characters**2
            + 0.05 * self._words.cosines(block.words)
            + 0.1 * stems
            + 0.08 * meaning
            + 0.07 * entailment
            + 0.06 * likeness
        )
        others = block.items[:, None] == self.basis.items
        kernel = across + others * within
        if place_in_basis is not None:
            np.fill_diagonal(others[:, place_in_basis:], False)
        totals = np.column_stack([(others * one).sum(1) for one in (meaning, stems, characters)])
        typicality = (totals + USUAL_TYPICALITY) / (others.sum(1, keepdims=True) + 1)
        return kernel, (others * likeness).max(1), typicality.astype(np.float32)
