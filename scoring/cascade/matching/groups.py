"""The rule that makes a group of like responses eligible, and how much of a history it covers."""

from collections import defaultdict
from collections.abc import Hashable, Iterable
from typing import NamedTuple, TypeAlias, TypeVar

Votes: TypeAlias = dict[str, int]
Group = TypeVar("Group", bound=Hashable)

FEWEST_MATCHES = 3
AGREEING_PERCENT = 92
MOST_DEVIANT = 5


class Coverage(NamedTuple):
    """Compares as the paper does: by effort reduction, then by accuracy."""

    matched: int
    """Responses in eligible groups."""
    agreeing: int
    """Those of them that have their group's dominant code."""


def is_eligible(matches: int, agreeing: int) -> bool:
    """m ≥ 3 and s ≥ max(⌈0.92 m⌉, m − 5), in whole numbers so that no rounding moves an edge."""
    return (
        matches >= FEWEST_MATCHES
        and 100 * agreeing >= AGREEING_PERCENT * matches
        and matches - agreeing <= MOST_DEVIANT
    )


def merged(votes: Votes, more: Votes, sign: int = 1) -> Votes:
    """A new count, with `more` added or taken away."""
    total = dict(votes)
    for code, count in more.items():
        total[code] = total.get(code, 0) + sign * count
    return total


def gathered(members: Iterable[tuple[Group, Votes]]) -> dict[Group, Votes]:
    """The votes of each group's members together."""
    groups: dict[Group, Votes] = {}
    for group, votes in members:
        groups[group] = merged(groups[group], votes) if group in groups else votes
    return groups


def coverage_of(groups: Iterable[Votes]) -> Coverage:
    matched = agreeing = 0
    for votes in groups:
        matches = sum(votes.values())
        if matches >= FEWEST_MATCHES and is_eligible(matches, dominant := max(votes.values())):
            matched += matches
            agreeing += dominant
    return Coverage(matched, agreeing)


def joins_agree(members: Iterable[tuple[Hashable, Hashable, Votes]]) -> bool:
    """Whether the groups that a step joins have the same codes. Each member names its group before and after.

    The joins must be as many and as uniform as the responses of an eligible group. A join counts once however many
    students wrote its two forms, since it shows only that these two mean the same.
    """
    joined: dict[Hashable, list[Votes]] = defaultdict(list)
    for (_, after), votes in gathered(((before, after), votes) for before, after, votes in members).items():
        joined[after].append(votes)
    joins = agreeing = 0
    for forms in (forms for forms in joined.values() if len(forms) > 1):
        codes = [max(sorted(votes), key=votes.__getitem__) for votes in forms]
        joins += len(codes) - 1
        agreeing += max(map(codes.count, codes)) - 1
    return joins >= FEWEST_MATCHES and 100 * agreeing >= AGREEING_PERCENT * joins
