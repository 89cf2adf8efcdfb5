"""Spends the promise's error rate over the looks that retraining takes at a growing sample.

Every look is one more chance to clear the target by luck. History arrives in one piece, so it gets a plain test and
most of the error rate. What is left goes to one sequential test, which may read the calibration sample as often as it
grows. Shares follow from counts alone, never from how good the codes look, and add up to one at most.
"""

from collections.abc import Collection, Iterator
from dataclasses import asdict, dataclass, replace
from itertools import accumulate
from typing import Self

from scoring.cascade.policies.boundary import Boundary
from scoring.cascade.records import Json, Policy
from scoring.cascade.routing.calibration import GAP_SHARE
from scoring.cascade.routing.retraining import RETRAIN_GROWTH

HALF_SPENT_SIZE = 2.4
"""The history that gets half of the error rate, in multiples of the fewest responses that could clear the target."""

SHARE_WHEN_FEW_WAIT, MOST_SHARE = 0.7, 0.95
LEAST_GROWTH = 1.5
"""How much history must have grown to be worth another plain test."""

REFIT_RESERVE = 0.5
"""The most of the error rate that is set aside for refits."""


def with_reserve(policy: Policy, size: int, others: int) -> Policy:
    """The policy to test at, for a sample of `size` with `others` responses outside it.

    A refit is no new look, but it does reorder the sample a little, and each order is a small extra chance. The more
    responses there are for people to code, the more refits can follow.
    """
    reserve = REFIT_RESERVE * min(max(others / max(size, 1) - RETRAIN_GROWTH, 0.0), 1.0)
    return replace(policy, assurance=1 - (1 - policy.assurance) * (1 - reserve))


@dataclass(frozen=True)
class Looks:
    """The looks taken so far. Each plain one tests the first `size` members at its `share` of the error rate."""

    members: tuple[int, ...] = ()
    sizes: tuple[int, ...] = ()
    shares: tuple[float, ...] = ()
    sequential: bool = False
    """The sequential test has begun, and holds all that the plain looks left."""
    due: int = 0
    """The sample size that calibration last asked for."""

    def to_json(self) -> Json:
        return asdict(self)

    @classmethod
    def from_json(cls, saved: Json | None) -> Self:
        if saved is None:
            return cls()
        fields: Json = {name: tuple(value) if isinstance(value, list) else value for name, value in saved.items()}
        return cls(**fields)

    def on(self, sample: Collection[int], waiting: int, policy: Policy) -> "Looks":
        """The looks at today's sample: the old ones, and a new one if it has grown."""
        looks, size = self._without_withdrawn(sample), len(sample)
        fewest = Boundary(policy.target, 1 - policy.assurance).fewest
        if looks.sequential or size < fewest:
            return looks
        if size < LEAST_GROWTH * max(looks.due, len(looks.members)):
            return replace(looks, sequential=looks.due > 0 and size > len(looks.members))
        half = (HALF_SPENT_SIZE * fewest) ** 2
        share = max(1 - (half + len(looks.members) ** 2) / (half + size**2), SHARE_WHEN_FEW_WAIT * (waiting <= size))
        share = min(share, MOST_SHARE) * (1 - sum(looks.shares))
        if size < Boundary(policy.target, share * (1 - policy.assurance)).fewest:
            return looks
        newcomers = sorted(set(sample).difference(looks.members))
        return Looks((*looks.members, *newcomers), (*looks.sizes, size), (*looks.shares, share))

    def tests(self, sample: Collection[int], policy: Policy) -> Iterator[tuple[Collection[int], Boundary]]:
        """The members and the boundary of each look. A threshold that passes any one of them keeps the promise."""
        for size, share in zip(self.sizes, self.shares, strict=True):
            yield self.members[:size], Boundary(policy.target, share * (1 - policy.assurance))
        if self.sequential:
            yield sample, self.sequential_boundary(policy)

    def sequential_boundary(self, policy: Policy) -> Boundary:
        return Boundary(policy.target, (1 - sum(self.shares)) * (1 - policy.assurance), sequential=True)

    def wanted(self, size: int) -> int:
        """The size that a sample of `size` responses should still grow to, or 0."""
        return self.due if size < (1 - GAP_SHARE) * self.due else 0

    def _without_withdrawn(self, sample: Collection[int]) -> "Looks":
        """A look whose responses are all gone, as when history is excluded, gives its share back."""
        if not sample:
            return Looks(due=0 if self.sequential else self.due)
        remaining = list(accumulate(member in sample for member in self.members))
        kept = [(remaining[size - 1], share) for size, share in zip(self.sizes, self.shares, strict=True)]
        return replace(
            self,
            members=tuple(member for member in self.members if member in sample),
            sizes=tuple(size for size, _ in kept if size),
            shares=tuple(share for size, share in kept if size),
        )
