"""The rule that makes a group of like responses eligible, and how much of a history it covers."""

from collections.abc import Hashable, Iterable
from typing import NamedTuple, TypeAlias

Votes: TypeAlias = dict[str, int]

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


def coverage(members: Iterable[tuple[Hashable, Votes]]) -> Coverage:
    """Gathers votes by their group, and counts those in eligible groups."""
    groups: dict[Hashable, Votes] = {}
    for group, votes in members:
        groups[group] = merged(groups[group], votes) if group in groups else votes
    return coverage_of(groups.values())


def coverage_of(groups: Iterable[Votes]) -> Coverage:
    matched = agreeing = 0
    for votes in groups:
        matches = sum(votes.values())
        if matches >= FEWEST_MATCHES and is_eligible(matches, dominant := max(votes.values())):
            matched += matches
            agreeing += dominant
    return Coverage(matched, agreeing)
