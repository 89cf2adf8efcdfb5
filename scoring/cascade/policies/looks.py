"""Spends the promise's error rate over the looks that retraining takes at a growing sample.

Every look is one more chance to clear the target by luck, so each gets a share of the error rate and the shares add up
to less than one. Sizes and shares follow from counts alone, never from how good the codes look. A refit between two
looks tests the same responses at the same shares.
"""

from collections.abc import Collection
from dataclasses import asdict, dataclass, replace
from itertools import accumulate
from typing import Self

from scoring.cascade.calibration import GAP_SHARE
from scoring.cascade.feedback import RETRAIN_GROWTH
from scoring.cascade.policies.threshold import fewest_accepted
from scoring.cascade.records import Json, Policy

FIRST_SIZE = 1.7
HALF_SPENT_SIZE = 2.4
"""Both in multiples of the fewest responses that could clear the target."""

HISTORY_SHARE = 0.7
"""The least that a look at imported history gets, since it may well be the only one."""

LEAST_GROWTH, MOST_GROWTH = 1.5, 3.0
SAMPLE_FRACTION = 0.28
"""Between those limits, the share of all responses at which the next look is taken."""

REFIT_RESERVE = 0.4
"""The most of the error rate that is set aside for refits between looks."""


def with_reserve(policy: Policy, size: int, others: int) -> Policy:
    """The policy to test at, for a sample of `size` with `others` responses outside it.

    A refit is no new look, but it does reorder the sample a little, and each order is a small extra chance. The more
    responses there are for people to code, the more refits can follow.
    """
    reserve = REFIT_RESERVE * min(max(others / max(size, 1) - RETRAIN_GROWTH, 0.0), 1.0)
    return replace(policy, assurance=1 - (1 - policy.assurance) * (1 - reserve))


@dataclass(frozen=True)
class Looks:
    """The looks taken so far. Each tests the first `size` members at its `share` of the error rate."""

    members: tuple[int, ...] = ()
    sizes: tuple[int, ...] = ()
    shares: tuple[float, ...] = ()
    due: int = 0
    """The sample size that calibration is heading for; 0 if none was ever asked for."""

    def to_json(self) -> Json:
        return asdict(self)

    @classmethod
    def from_json(cls, saved: Json | None) -> Self:
        if saved is None:
            return cls()
        return cls(tuple(saved["members"]), tuple(saved["sizes"]), tuple(saved["shares"]), saved["due"])

    def on(self, sample: Collection[int], waiting: int, policy: Policy) -> "Looks":
        """The looks at today's sample: the old ones, and one more if it has grown enough."""
        looks, size = self._without_withdrawn(sample), len(sample)
        calibrating = 0 < looks.wanted(size) < size + waiting
        if calibrating or size < LEAST_GROWTH * (1 - GAP_SHARE) * len(looks.members):
            return looks
        share = looks.share_at(size, policy)
        if not looks.sizes and not looks.due:
            share = max(share, HISTORY_SHARE)
        if not share or size < fewest_accepted(policy.target, share * (1 - policy.assurance)):
            return looks
        newcomers = sorted(set(sample).difference(looks.members))
        return Looks((*looks.members, *newcomers), (*looks.sizes, size), (*looks.shares, share), looks.due)

    def wanted(self, size: int) -> int:
        """The size that a sample of `size` responses should still grow to, or 0."""
        return self.due if size < (1 - GAP_SHARE) * self.due else 0

    def share_at(self, size: int, policy: Policy) -> float:
        """The share of the error rate that a next look at `size` responses would get."""
        half = (HALF_SPENT_SIZE * _fewest(policy)) ** 2
        kept_back = (half + len(self.members) ** 2) / (half + size**2)
        return (1 - sum(self.shares)) * max(1 - kept_back, 0.0)

    def next_size(self, size: int, waiting: int, policy: Policy) -> int:
        """The size of the next look, when the sample holds `size` responses now."""
        if self.wanted(size):
            return self.due
        if not self.members:
            return max(round(FIRST_SIZE * _fewest(policy)), size + 1)
        last = len(self.members)
        planned = min(max(SAMPLE_FRACTION * (size + waiting), LEAST_GROWTH * last), MOST_GROWTH * last)
        return max(round(planned), size + 1)

    def _without_withdrawn(self, sample: Collection[int]) -> "Looks":
        """A look whose responses are all gone, as when history is excluded, gives its share back."""
        stays = [member in sample for member in self.members]
        if all(stays):
            return self
        remaining = list(accumulate(stays))
        kept = [(remaining[size - 1], share) for size, share in zip(self.sizes, self.shares, strict=True)]
        return replace(
            self,
            members=tuple(member for member in self.members if member in sample),
            sizes=tuple(size for size, _ in kept if size),
            shares=tuple(share for size, share in kept if size),
            due=0 if self.due <= len(self.members) else self.due,
        )


def _fewest(policy: Policy) -> int:
    return fewest_accepted(policy.target, 1 - policy.assurance)
