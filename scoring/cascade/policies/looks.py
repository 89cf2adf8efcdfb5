"""How large a random sample to ask for, and how strictly to test one that is looked at again and again."""

from math import ceil

from scoring.cascade.policies.held_out import HeldOut
from scoring.cascade.policies.threshold import Rule
from scoring.cascade.records import Policy

LATER_SHARE = 0.3
"""Of the error rate. People go on coding until a look passes, so each later look is another chance to pass by luck."""

LATER_POOL_SHARE = 0.1
"""A pool is looked at whenever any of its subsamples is."""

ONWARD_SHARE = 0.5
"""For how far to go once a cut has passed. One lucky look can start automation, but the newest sets its threshold."""

SAME_LOOK = 0.1
"""The share by which the examples may change, as through corrections, before a refit is a later look."""

GAP_SHARE = 0.03
"""The share of the sample that may lack a code, so that a flag or a forgotten lease does not hold up the rest."""

MIN_SAMPLE = 8
MIN_GROWTH = 1.15
MAX_SAMPLE = 15
"""In multiples of the fewest responses that could show the target. More would hardly move the threshold."""


def rule_for(agreement: float, policy: Policy, *, first_look: bool, later_share: float = LATER_SHARE) -> Rule:
    error_rate = 1 - policy.assurance
    return Rule(agreement, error_rate * (1 if first_look else later_share), error_rate * ONWARD_SHARE)


def first_look_at(examples: int, sample: int, first: list[int] | None, foreseen: int) -> list[int] | None:
    """The numbers of examples and of sample members at the first look, or None if this is a later one.

    `first` is the previous version's answer, and `foreseen` the sample that it had or asked for. History that doubles
    this owes nothing to earlier looks, and so is looked at afresh.
    """
    if sample >= max(2 * foreseen, 1):
        return [examples, sample]
    if first and all(abs(now - then) <= SAME_LOOK * then for now, then in zip((examples, sample), first, strict=True)):
        return first
    return None


def fewest_for(policy: Policy, *, first_look: bool) -> int:
    """The sample that would clear the floor if none of its codes were wrong."""
    return max(rule_for(policy.own_target, policy, first_look=first_look).fewest, MIN_SAMPLE)


def largest_sample(policy: Policy) -> int:
    return MAX_SAMPLE * rule_for(policy.target, policy, first_look=False).fewest


def sample_wanted(held_out: HeldOut, cut: int | None, waiting: int, pool_size: int, policy: Policy) -> int:
    """The size that the random sample should grow to, or 0. The subsample codes at `cut` now.

    It starts with what could show the floor and its part of the target, and grows by one for each code that people
    give to the least certain responses. Once the machine codes, a sample larger than what is still deferred costs
    more than it saves.
    """
    picked, part = held_out.population - waiting, rule_for(policy.target, policy, first_look=False).fewest / pool_size
    first = max(fewest_for(policy, first_look=False), ceil(part))
    wanted = min(first + picked, largest_sample(policy))
    deferred = waiting - held_out.share(cut) * held_out.population + held_out.at(held_out.picked, cut or 0)
    pays = wanted - held_out.size < waiting if cut is None else wanted < min(deferred, waiting)
    due = held_out.size < (1 - GAP_SHARE) * first or wanted >= MIN_GROWTH * held_out.size
    return wanted if due and pays else 0
