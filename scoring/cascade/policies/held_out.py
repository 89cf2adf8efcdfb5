"""How a cascade did on a random sample that it had not trained on, counted at each cut.

All subsamples share one scale of cuts, so that their counts add up. Cut 0 accepts FLM's matches alone, and each
further one also accepts the classifier's codes down to a confidence that is a thousandth lower.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from math import ceil
from typing import NamedTuple, Self

import numpy as np

from scoring.cascade.records import Json

STEPS = 1000
FLM_ALONE = 0
LAST_CUT = STEPS // 2
"""No code is given that is more likely wrong than right."""


class Attempt(NamedTuple):
    """The cascade's code for one held-out response: the strictest cut that accepts it, and whether it was wrong."""

    cut: int
    wrong: bool


def cut_of(confidence: float) -> int:
    return max(ceil(STEPS * (1 - confidence)), 1)


def threshold_of(cut: int) -> float | None:
    """The confidence from which the classifier codes."""
    return None if cut == FLM_ALONE else (STEPS - cut) / STEPS


def reach(cuts: np.ndarray, position: int) -> int:
    """The most lenient cut with the same counts, and so the same test. FLM's matches alone admit no classifier."""
    if cuts[position] == FLM_ALONE:
        return FLM_ALONE
    return int(cuts[position + 1]) - 1 if position + 1 < len(cuts) else LAST_CUT


@dataclass(frozen=True)
class HeldOut:
    """The arrays hold cumulative counts, for each of the `cuts` that accepts a further response of the sample."""

    size: int
    cuts: np.ndarray
    accepted: np.ndarray
    errors: np.ndarray
    picked: np.ndarray
    picked_errors: np.ndarray
    """The same counts for the open responses that people have coded for a reason other than chance."""
    population: int
    """The open responses outside the sample, picked or not."""

    @classmethod
    def of(cls, sample: Sequence[Attempt | None], picked: Sequence[Attempt | None] = (), waiting: int = 0) -> Self:
        """None stands where the cascade gave no code."""
        counts = np.hstack([_counts(sample), _counts(picked if waiting else ())])
        cuts = np.flatnonzero(counts[:, 0])
        accepted, errors, taken, taken_errors = counts.cumsum(axis=0)[cuts].T
        return cls(len(sample), cuts, accepted, errors, taken, taken_errors, waiting + len(picked))

    def to_json(self) -> Json:
        return {name: np.asarray(value).tolist() for name, value in vars(self).items()}

    @classmethod
    def from_json(cls, saved: Json) -> Self:
        fields: Json = {name: np.array(one, int) if isinstance(one, list) else one for name, one in saved.items()}
        return cls(**fields)

    def at(self, counts: np.ndarray, cuts: np.ndarray | int) -> np.ndarray:
        """One of its arrays, read at any cuts."""
        return np.append(0, counts)[np.searchsorted(self.cuts, cuts, side="right")]

    def share(self, cut: int | None) -> float:
        """The share of the sample that a cut accepts."""
        return 0.0 if cut is None else float(self.at(self.accepted, cut)) / max(self.size, 1)

    def credited(self, agreement: float) -> np.ndarray:
        """The accepted counts, adjusted so that the sample speaks for the responses that are left to the machine.

        If people have picked out easy ones, the rest hold the same errors among fewer responses, and the reverse.
        Hard ones earn only half their credit, since the count of their errors is itself subject to chance.
        """
        easy = self.picked - self.picked_errors / (1 - agreement)
        acceptable = np.maximum(self.accepted / max(self.size, 1) * self.population, self.picked + 1)
        return self.accepted * (1 - np.maximum(easy, easy / 2) / acceptable)


def _counts(attempts: Sequence[Attempt | None]) -> np.ndarray:
    """A row for each cut, with the attempts that it is the first to accept and the errors among them."""
    cuts, wrong = np.array([one for one in attempts if one and one.cut <= LAST_CUT], int).reshape(-1, 2).T
    return np.column_stack([np.bincount(found, minlength=LAST_CUT + 1) for found in (cuts, cuts[wrong == 1])])
