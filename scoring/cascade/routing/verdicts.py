"""What the blind audit says about a subsample's machine codes."""

from collections.abc import Sequence
from math import log
from typing import Literal

from scoring.cascade.records import Policy
from scoring.measures import lower_bound

FALSE_PAUSE_RATE = 0.05
"""The most often that a subsample which meets its target is ever paused."""

FALL = 0.10
"""The drop in agreement that the test is most sensitive to."""


def falls_short(agreements: Sequence[bool], target: float) -> bool:
    """Whether the audits, oldest first, have at any point shown agreement to be below the target.

    Wald's likelihood ratio of a fallen against a sound subsample is a supermartingale while the target is met, so by
    Ville's inequality it may be read after every audit.
    """
    if target >= 1:
        return not all(agreements)
    fallen = max(target - FALL, target / 2)
    after_agreement, after_error = log(fallen / target), log((1 - fallen) / (1 - target))
    limit, ratio = -log(FALSE_PAUSE_RATE), 0.0
    for agreed in agreements:
        ratio += after_agreement if agreed else after_error
        if ratio >= limit:
            return True
    return False


def audit_standing(agreements: Sequence[bool], policy: Policy) -> Literal["confirmed", "unconfirmed", "below"]:
    """Whether a batch's own audits bear the promise out, refute it, or cannot tell yet."""
    if falls_short(agreements, policy.target):
        return "below"
    if agreements and lower_bound(sum(agreements), len(agreements), policy.assurance) >= policy.target:
        return "confirmed"
    return "unconfirmed"
