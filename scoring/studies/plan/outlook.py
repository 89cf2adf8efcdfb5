"""What held-out codes say of one subsample, and made-up responses that are as hard as those were.

A response is only the cut at which the cascade would accept it, and a number that says whether it would be wrong.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np
from scipy.special import expit, logit

from scoring.cascade.cascade import Cascade
from scoring.cascade.policies.classifiers import MIN_EXAMPLES
from scoring.cascade.policies.held_out import FLM_ALONE, LAST_CUT, STEPS, HeldOut
from scoring.cascade.policies.pool import FloorTest
from scoring.cascade.records import Json

NEVER = LAST_CUT + 1
"""The cut of a response that no promise accepts."""
PRIOR_PRECISION = np.diag([1.0, 10.0])
"""Of the intercept and slope that turn a confidence into a chance of error, around perfect calibration."""
FLM_PRIOR = (0.5, 25.0)


class LiveEvidence(NamedTuple):
    """Where a subsample's live version has got to."""

    terms: Json
    test: FloorTest
    limit: int | None
    first_look: list[int] | None
    foreseen: int

    @classmethod
    def of(cls, cascade: Cascade) -> "LiveEvidence | None":
        if cascade.floor_test is None:
            return None
        saved = cascade.manifest
        foreseen = max(saved.get("sample", 0), cascade.evidence.sample_wanted)
        return cls(saved["terms"], cascade.floor_test, cascade.limit, saved.get("first_look"), foreseen)


@dataclass(frozen=True)
class Outlook:
    item: str
    language: str
    domain: str
    held_out: HeldOut
    trained_on: int
    """The codes that the held-out models had learnt."""
    inherited: bool = True
    """Whether the site will have those codes. In a rehearsal it starts from nothing."""
    written: float = 1.0
    """The share of responses that are not blank."""
    by_people: bool = False
    live: LiveEvidence | None = None

    @property
    def measured(self) -> bool:
        return self.held_out.size >= MIN_EXAMPLES

    @cached_property
    def attempts(self) -> tuple[np.ndarray, np.ndarray]:
        """Each held-out response's cut, and whether it was wrong."""
        held_out = self.held_out
        errors = np.diff(held_out.errors, prepend=0)
        rights = np.diff(held_out.accepted, prepend=0) - errors
        cuts = np.concatenate([np.repeat(held_out.cuts, errors), np.repeat(held_out.cuts, rights)])
        cuts = np.pad(cuts, (0, held_out.size - len(cuts)), constant_values=NEVER)
        return cuts, np.arange(len(cuts)) < errors.sum()

    @cached_property
    def calibration(self) -> tuple[np.ndarray, np.ndarray]:
        """A logistic regression of errors on the confidence's log odds: its coefficients and their covariance.

        The held-out errors themselves would flatter new responses, since the threshold was chosen where they are few.
        """
        cuts, wrong = self.attempts
        classified = (cuts != FLM_ALONE) & (cuts != NEVER)
        design = np.column_stack([np.ones(classified.sum()), _log_odds(cuts[classified])])
        prior = found = np.array([0.0, 1.0])
        for _ in range(20):
            chance = expit(design @ found)
            covariance = np.linalg.inv(design.T * (chance * (1 - chance)) @ design + PRIOR_PRECISION)
            step = covariance @ (design.T @ (wrong[classified] - chance) - PRIOR_PRECISION @ (found - prior))
            found = found + np.clip(step, -0.5, 0.5)
        return found, covariance


@dataclass(frozen=True)
class MadeUpResponses:
    """The history's, followed by the new ones in the order of their random draws."""

    cuts: np.ndarray
    luck: np.ndarray
    """A response is wrong while this is below its chance of error."""
    chances: np.ndarray
    """Of an error, by cut."""
    history: int
    trained_on: int
    learning_rate: float

    @classmethod
    def draw(cls, outlook: Outlook, count: int, learning_rate: float, random: np.random.Generator) -> Self:
        """Each draw is another truth that could have given the held-out sample."""
        cuts, wrong = outlook.attempts
        intercept, slope = random.multivariate_normal(*outlook.calibration)
        chances = expit(intercept + slope * _log_odds(np.arange(NEVER + 1)))
        matched = wrong[cuts == FLM_ALONE]
        chances[FLM_ALONE] = random.beta(FLM_PRIOR[0] + matched.sum(), FLM_PRIOR[1] + (~matched).sum())
        new = random.choice(cuts, count, p=random.dirichlet(np.ones(len(cuts))))
        if not outlook.inherited:
            return cls(new, random.random(count), chances, 0, outlook.trained_on, learning_rate)
        edge = chances[cuts]
        luck = np.append(random.uniform(np.where(wrong, 0, edge), np.where(wrong, edge, 1)), random.random(count))
        return cls(np.append(cuts, new), luck, chances, len(cuts), outlook.trained_on, learning_rate)

    def after(self, votes: int) -> tuple[np.ndarray, np.ndarray]:
        """Each one's cut, and whether it is wrong, for a model that has learnt so many codes.

        The odds of an error fall with a power of that number, as learning curves do.
        """
        shift = self.learning_rate * np.log(max(self.trained_on, 1) / max(votes, 1))
        moved = np.minimum(np.ceil(STEPS * expit(_log_odds(np.arange(NEVER + 1)) + shift)).astype(int), NEVER)
        moved[FLM_ALONE], moved[NEVER] = FLM_ALONE, NEVER
        cuts = moved[self.cuts]
        return cuts, self.luck < self.chances[cuts]


def _log_odds(cuts: np.ndarray) -> np.ndarray:
    """Of an error, by the confidence in the middle of each cut."""
    return logit(np.maximum(cuts - 0.5, 0.5) / STEPS)
