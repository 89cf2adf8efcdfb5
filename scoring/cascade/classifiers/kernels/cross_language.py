"""What an item's codes in other languages say of an answer, through multilingual sentence vectors.

Each language's mean vector and mean length are taken off first. What is left tells more of the meaning than of the
language.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields
from typing import Self

import numpy as np

from scoring.cascade.classifiers.kernels.least_squares import solve_exactly
from scoring.cascade.classifiers.kernels.similarity import directions, length_similarity

MEANING_DECAY, LENGTH_DECAY, RIDGE = 0.8, 0.5, 0.5
PREFIX = "cross_language."


@dataclass(frozen=True)
class CrossLanguage:
    """A kernel machine over the other languages. A row describes an answer: its sentence vector, then its length."""

    basis: np.ndarray
    weights: np.ndarray
    centre: np.ndarray
    """The mean row of the language that it serves."""

    @classmethod
    def fit(cls, languages: Sequence[tuple[np.ndarray, np.ndarray]], own_rows: np.ndarray) -> Self:
        """From each other language's rows and targets. It reads none of the served language's codes."""
        basis = np.vstack([rows - rows.mean(0) for rows, _ in languages]).astype(np.float16)
        targets = np.vstack([targets - targets.mean(0) for _, targets in languages])
        solution = solve_exactly(_kernel(basis, basis), targets, (), ridge=RIDGE, intercept=0)
        return cls(basis, solution.weights, own_rows.mean(0))

    def decisions(self, rows: np.ndarray) -> np.ndarray:
        """For each code, how much more than usual it is to be expected."""
        return _kernel(rows - self.centre, self.basis) @ self.weights

    def to_arrays(self) -> dict[str, np.ndarray]:
        return {PREFIX + name: array for name, array in vars(self).items()}

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, np.ndarray]) -> Self | None:
        return cls(*(arrays[PREFIX + one.name] for one in fields(cls))) if f"{PREFIX}basis" in arrays else None


def _kernel(rows: np.ndarray, basis: np.ndarray) -> np.ndarray:
    meaning = np.exp(MEANING_DECAY * (directions(rows[:, :-1]) @ directions(basis[:, :-1]).T - 1))
    return meaning * length_similarity(rows[:, -1].astype(np.float32), basis[:, -1].astype(np.float32), LENGTH_DECAY)
