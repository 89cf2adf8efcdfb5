"""The promise on two levels: each subsample's floor, and then its pool's say in how far it may go."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple, Self

import numpy as np

from scoring.cascade.policies.held_out import FLM_ALONE, LAST_CUT, HeldOut, reach
from scoring.cascade.policies.looks import LATER_POOL_SHARE, fewest_for, largest_sample, rule_for
from scoring.cascade.policies.threshold import Rule
from scoring.cascade.records import Json, Policy

MIN_GAIN = 0.01
"""A subsample is not routed again for a more lenient limit that adds less of its responses than this."""

MIN_PART = 0.25
"""Of the sample that a subsample would have in proportion to its responses."""

_CUTS = np.arange(LAST_CUT + 1)


@dataclass(frozen=True)
class FloorTest:
    """What one subsample's own sample shows. It is all that the pool reads of it."""

    held_out: HeldOut
    first_look: bool
    p_value: float
    cut: int | None
    """The most lenient one that clears the floor."""
    near_cut: int | None
    """The one that would have, with one error fewer."""

    @classmethod
    def of(cls, held_out: HeldOut, policy: Policy, *, first_look: bool) -> Self:
        rule = rule_for(policy.own_target, policy, first_look=first_look)
        if not rule.agreement:
            cut = LAST_CUT if held_out.size >= fewest_for(policy, first_look=first_look) else None
            return cls(held_out, first_look, float(cut is None), cut, cut)
        accepted, errors = held_out.credited(rule.agreement), held_out.errors
        found = (rule.most_lenient(accepted, counts) for counts in (errors, np.maximum(errors - 1, 0)))
        cut, near_cut = (None if at is None else reach(held_out.cuts, at) for at in found)
        p_value = rule.p_value(accepted, errors) * (1 - policy.assurance) / rule.error_rate
        return cls(held_out, first_look, p_value, cut, near_cut)

    def to_json(self) -> Json:
        return vars(self) | {"held_out": self.held_out.to_json()}

    @classmethod
    def from_json(cls, saved: Json) -> Self:
        fields: Json = saved | {"held_out": HeldOut.from_json(saved["held_out"])}
        return cls(**fields)

    def too_small(self, policy: Policy) -> bool:
        """Whether it could not clear the floor even without an error."""
        return self.held_out.size < fewest_for(policy, first_look=self.first_look)

    def may_outlast_refits(self, policy: Policy) -> bool:
        """Only a first look may. Keeping the luckiest of many looks, or of a pool's members, flatters the evidence."""
        return self.first_look and not policy.shares_evidence

    def within(self, limit: int | None) -> int | None:
        """The cut that it codes at, under the pool's limit. None if it does not code."""
        return None if limit is None or self.cut is None else min(self.cut, limit)

    def is_stricter(self, limit: int | None, other: int | None) -> bool:
        cut, other_cut = self.within(limit), self.within(other)
        return other_cut is not None and (cut is None or cut < other_cut)

    def gains(self, limit: int | None, other: int | None) -> bool:
        """Whether `limit` is so much more lenient that routing again pays."""
        cut, other_cut = self.within(limit), self.within(other)
        if cut is None or other_cut is None:
            return cut is not None
        # A sample that both accept whole says nothing of how many responses lie between them.
        if cut == LAST_CUT > other_cut:
            return True
        return self.held_out.share(cut) - self.held_out.share(other_cut) >= MIN_GAIN


class _Counted(NamedTuple):
    """A sample with the weight of one response, and the last cuts at which its responses and its errors count."""

    held_out: HeldOut
    weight: float
    last: int | None
    last_error: int


def limits(tests: Sequence[FloorTest], responses: Sequence[int], policy: Policy) -> list[int | None]:
    """For each subsample of a pool, the most lenient cut that it may use, or None.

    `responses` count those that arrived uncoded in open batches. Counting only those still uncoded would give most
    weight to the subsamples that cleared early by luck.
    """
    found: list[int | None] = [LAST_CUT] * len(tests)
    if policy.own_target:
        found = _without_false_discoveries(tests, policy)
    if not policy.shares_evidence:
        return found
    sizes = responses if any(responses) else [test.held_out.size for test in tests]
    members = _members(tests, sizes, policy)
    # A floor that is tested on the same sample lets the lucky subsamples in. So errors count as far as the floor would
    # have accepted had they been right, which makes their sum unbiased (the Stein-Chen identity).
    counted = [
        _Counted(test.held_out, sizes[at] / test.held_out.size, test.within(found[at]), test.near_cut or FLM_ALONE)
        for at, test in members.items()
        if sizes[at]
    ]
    first_look = all(test.first_look for test in members.values())
    common = _common_cut(counted, rule_for(policy.target, policy, first_look=first_look, later_share=LATER_POOL_SHARE))
    return [
        min(limit, common) if at in members and limit is not None and common is not None else None
        for at, limit in enumerate(found)
    ]


def new_limits(
    tests: Sequence[FloorTest], old: Sequence[int | None], responses: Sequence[int], policy: Policy
) -> dict[int, int | None]:
    """By position, the limits that must or should change. To stay at a stricter one keeps the promise."""
    found = enumerate(limits(tests, responses, policy))
    return {at: new for at, new in found if tests[at].is_stricter(new, old[at]) or tests[at].gains(new, old[at])}


def promises_to_compare(policy: Policy) -> list[Policy]:
    """The policy under its own floor, and under the usual three: the target, twice its errors, and none."""
    floors = {policy.target, policy.own_target, max(round(2 * policy.target - 1, 6), 0.0), 0.0}
    return [replace(policy, floor=floor) for floor in sorted(floors, reverse=True) if policy.name == "assured"]


def limit_before_pooling(test: FloorTest, pool_size: int, policy: Policy) -> int | None:
    """A limit that holds whatever the pool's other subsamples show."""
    if pool_size == 1:
        return limits([test], [1], policy)[0]
    return LAST_CUT if not policy.shares_evidence and test.p_value * pool_size <= 1 - policy.assurance else None


def _members(tests: Sequence[FloorTest], sizes: Sequence[int], policy: Policy) -> dict[int, FloorTest]:
    """By position, those near their floor. One whose few codes would speak for much of the pool has to wait."""
    near = {at: test for at, test in enumerate(tests) if test.near_cut is not None}
    sample = min(sum(test.held_out.size for test in near.values()), largest_sample(policy))
    per_response = MIN_PART * sample / max(sum(sizes[at] for at in near), 1)
    return {at: test for at, test in near.items() if test.held_out.size >= per_response * sizes[at]}


def _without_false_discoveries(tests: Sequence[FloorTest], policy: Policy) -> list[int | None]:
    """Of many borderline subsamples a few clear by luck. Those must stay within the error rate of all that code."""
    tried = [test for test in tests if not test.too_small(policy)]
    p_values = np.sort([test.p_value for test in tried])
    # Benjamini and Hochberg's procedure, with Storey's estimate of how many are below the floor.
    below = min(2 * (1 + np.count_nonzero(p_values > 0.5)), len(tried))
    cleared = p_values[p_values * below <= (1 - policy.assurance) * np.arange(1, len(tried) + 1)].max(initial=-1)
    # Where the subsamples together make at most half the errors that the floor allows, at most half of them can be
    # below it. The others that cleared then outnumber the lucky ones, and each one's own test is enough.
    everyone = [_Counted(test.held_out, 1 / test.held_out.size, LAST_CUT, LAST_CUT) for test in tried]
    first_look = all(test.first_look for test in tried)
    half = rule_for((1 + policy.own_target) / 2, policy, first_look=first_look, later_share=LATER_POOL_SHARE)
    doubtful = any(test.cut is not None and test.p_value > cleared for test in tried)
    sound = _common_cut(everyone, half) if doubtful else None
    return [LAST_CUT if test.p_value <= cleared else sound for test in tests]


def _common_cut(members: Sequence[_Counted], rule: Rule) -> int | None:
    accepted, errors, variance, heaviest = np.zeros((4, len(_CUTS)))
    for held_out, weight, last, last_error in members:
        if last is not None:
            accepted += weight * held_out.at(held_out.credited(rule.agreement), np.minimum(_CUTS, last))
        own = held_out.at(held_out.errors, np.minimum(_CUTS, last_error))
        errors += weight * own
        variance += weight**2 * own
        heaviest = np.maximum(heaviest, weight)
    # Fay and Feuer's gamma method turns weighted counts into plain ones. With equal weights it changes nothing.
    cuts = np.flatnonzero((np.diff(accepted, prepend=0) != 0) | (np.diff(errors, prepend=0) != 0))
    errors = (errors + heaviest)[cuts]
    unit = (variance + heaviest**2)[cuts] / errors
    at = rule.most_lenient(accepted[cuts] / unit, errors / unit - 1)
    return None if at is None else reach(cuts, at)
