"""Tailors a stop list to a subsample, by restoring and adding one word at a time."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Set
from dataclasses import dataclass
from typing import TypeAlias

from scoring.cascade.matching.groups import Votes, coverage_of, gathered, merged

LONGEST_TEXT = 16
"""Longer texts almost never differ by one word alone, and would make the search quadratic in their length."""
SWEEPS = 3
FEWEST_WITNESSES = 2
"""How many responses it takes to show that a word makes no difference, or that it is an answer by itself."""

_Group: TypeAlias = tuple[str, ...]
_NOTHING_LEFT = ""


@dataclass(frozen=True, slots=True, eq=False)
class CodedAnswer:
    """One distinct answer."""

    context: str
    text: str
    terms: list[tuple[str, str | None]]
    votes: Votes

    def group(self, stop_words: Set[str]) -> _Group:
        kept = [term for term, stop_word in self.terms if stop_word not in stop_words]
        return (self.context, *kept) if kept else (self.context, _NOTHING_LEFT, self.text)


def tailor_stop_words(entries: Iterable[CodedAnswer], start: frozenset[str], stock: frozenset[str]) -> frozenset[str]:
    """The list after every single change that covers more responses, or as many more accurately."""
    search = _Search(_joinable(entries, stock), start)
    commonest_first = sorted(search.holders, key=lambda word: (-len(search.holders[word]), word))
    for _ in range(SWEEPS):
        changed = [word for word in commonest_first if search.try_toggling(word, vouched=word in stock)]
        if not changed:
            break
    return frozenset(search.stop_words)


def _joinable(entries: Iterable[CodedAnswer], stock: frozenset[str]) -> list[CodedAnswer]:
    """Leaves out long answers, and those with a word that no other response has and so no list can lose."""
    short = [entry for entry in entries if len(entry.terms) <= LONGEST_TEXT]
    uses: Counter[str] = Counter()
    for entry in short:
        uses.update([word or term for term, word in entry.terms] * min(sum(entry.votes.values()), FEWEST_WITNESSES))
    rare = {word for word, count in uses.items() if count < FEWEST_WITNESSES} - stock
    return [entry for entry in short if rare.isdisjoint([word or term for term, word in entry.terms])]


class _Search:
    """The groups under the current list. A trial touches only the answers that hold its word."""

    def __init__(self, entries: list[CodedAnswer], stop_words: Set[str]) -> None:
        self.stop_words = set(stop_words)
        self.places = {entry: entry.group(stop_words) for entry in entries}
        self.groups = gathered((group, entry.votes) for entry, group in self.places.items())
        self.holders: dict[str, list[CodedAnswer]] = defaultdict(list)
        for entry in entries:
            for word in {word for _, word in entry.terms if word is not None}:
                self.holders[word].append(entry)

    def try_toggling(self, word: str, *, vouched: bool) -> bool:
        needs_evidence = word not in self.stop_words and not vouched
        self.stop_words ^= {word}
        moves = {entry: entry.group(self.stop_words) for entry in self.holders[word]}
        if (not needs_evidence or self._is_idle(moves)) and self._move_if_better(moves):
            return True
        self.stop_words ^= {word}
        return False

    def _is_idle(self, moves: dict[CodedAnswer, _Group]) -> bool:
        """Whether answers with and without the word have the same code, and the word is no answer by itself.

        Coverage alone would also rise by dropping the very words that earn the credit.
        """
        joins = {(self.places[entry], new) for entry, new in moves.items() if new in self.groups}
        joins = {(old, new) for old, new in joins if old != new}
        if sum(min(self._size(old), self._size(new)) for old, new in joins) < FEWEST_WITNESSES:
            return False
        emptied = {self.places[entry] for entry, new in moves.items() if new[1] == _NOTHING_LEFT}
        if sum(map(self._size, emptied)) >= FEWEST_WITNESSES:
            return False
        return all(self._code(old) == self._code(new) for old, new in joins)

    def _size(self, group: _Group) -> int:
        return sum(self.groups[group].values())

    def _code(self, group: _Group) -> str:
        votes = self.groups[group]
        return max(sorted(votes), key=votes.__getitem__)

    def _move_if_better(self, moves: dict[CodedAnswer, _Group]) -> bool:
        after: dict[_Group, Votes] = {}
        for entry, group in moves.items():
            for place, sign in ((self.places[entry], -1), (group, 1)):
                after[place] = merged(after.get(place) or self.groups.get(place, {}), entry.votes, sign)
        if coverage_of(after.values()) <= coverage_of(self.groups.get(place, {}) for place in after):
            return False
        self.places.update(moves)
        for place, votes in after.items():
            if any(votes.values()):
                self.groups[place] = votes
            else:
                self.groups.pop(place, None)
        return True
