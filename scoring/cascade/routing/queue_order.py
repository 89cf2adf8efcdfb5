"""The order in which raters get deferred responses, so that each code saves as many others as it can."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from enum import IntEnum

from scoring.cascade.matching.flm import Pool, match
from scoring.cascade.matching.groups import FEWEST_MATCHES
from scoring.cascade.records import Case


class Tier(IntEnum):
    """A rank is its tier plus a number in [0, 1)."""

    RANDOM_SAMPLE = 0
    GROUP_OPENERS = 1
    SINGLES = 2
    GROUP_REMAINDERS = 3


MOST_OPENERS = 13
"""The codes that outvote one dissent. A group that needs more is too mixed to plan on."""


def sample_rank(draw: float) -> float:
    """Audits and calibration go first and mixed, in draw order, so that what is coded so far is a random sample."""
    return Tier.RANDOM_SAMPLE + draw


def rank_deferrals(
    waiting: Sequence[Case], confidence: Mapping[int, float | None], pool: Pool, under_way: Counter[str]
) -> dict[int, float]:
    """Ranks for responses that no component codes. `under_way` counts, by key, those that people will code anyway."""
    groups: dict[str, list[Case]] = defaultdict(list)
    for case in waiting:
        groups[case.key].append(case)
    ranks: dict[int, float] = {}
    for key, members in groups.items():
        needed = _codes_to_release(pool[key]) if key in pool else FEWEST_MATCHES
        openers = len(members) if needed is None else max(needed - under_way[key], 0)
        if openers >= len(members):
            ranks.update((case.id, _single_rank(case, confidence.get(case.id))) for case in members)
            continue
        saved_per_code = (len(members) - openers) / max(openers, 1)
        members.sort(key=lambda case: case.draw)
        ranks.update((case.id, Tier.GROUP_OPENERS + 1 / (1 + saved_per_code)) for case in members[:openers])
        ranks.update((case.id, Tier.GROUP_REMAINDERS + case.draw) for case in members[openers:])
    return ranks


def rank_for_learning(
    waiting: Sequence[Case], confidence: Mapping[int, float | None], under_way: Counter[str]
) -> dict[int, float]:
    """Ranks where a classifier learns from every code. One of each group teaches it, so the others go last."""
    seen, ranks = {key for key, count in under_way.items() if count}, {}
    for case in sorted(waiting, key=lambda case: case.draw):
        later = Tier.GROUP_REMAINDERS - Tier.SINGLES if case.key in seen else 0
        ranks[case.id] = _single_rank(case, confidence.get(case.id)) + later
        seen.add(case.key)
    return ranks


def _single_rank(case: Case, confidence: float | None) -> float:
    """The least certain go first: they teach the most, and are the last that a later version would take."""
    return Tier.SINGLES + (case.draw if confidence is None else 0.999 * confidence)


def _codes_to_release(votes: Mapping[str, int]) -> int | None:
    """How many more agreeing codes make a group eligible. None if it is too mixed, or eligible and yet not coded."""
    if votes and match(votes):
        return None
    dominant = max(votes, key=votes.__getitem__, default="")
    more = range(1, MOST_OPENERS + 1)
    return next((count for count in more if match({**votes, dominant: votes.get(dominant, 0) + count})), None)
