"""Measures how far one set of responses repeats another, and pairs the repeated rows."""

import math
from collections import Counter, defaultdict, deque
from collections.abc import Callable, Hashable, Mapping
from dataclasses import astuple, dataclass
from itertools import pairwise
from operator import attrgetter

from scoring.tables.repeats.entries import Pairs, Written, is_similar, similar_pairs

SIGNIFICANT = 12
"""Evidence is minus the logarithm of a bound on its chance, so this is about 1 in 160,000."""
_LARGELY = 0.5
_UNCHANGED = 0.8
"""Of the same people's answers, beyond chance. People who answer again change more of them."""
_LONG = 30
_LONG_EVIDENCE = 3


@dataclass
class RowOverlap:
    """Counts that add up over subsamples. A text is *lone* if the two sets together have it once, *double* if twice."""

    smaller: int = 0
    """The rows of the smaller set."""
    doubles: int = 0
    split: int = 0
    """Doubles with one row in each set."""
    split_by_chance: float = 0
    split_long: int = 0
    split_by_person: int = 0
    lone: int = 0
    lone_in_smaller: int = 0
    lone_by_chance: float = 0
    people: int = 0
    """Person ids that both sets have."""
    same: int = 0
    """Those with the same text in both."""
    same_by_chance: float = 0
    edited: int = 0
    """Those with a similar text, beyond chance."""

    def __add__(self, other: "RowOverlap") -> "RowOverlap":
        return RowOverlap(*(mine + theirs for mine, theirs in zip(astuple(self), astuple(other), strict=True)))

    @property
    def same_people(self) -> bool:
        """Whether an id names one person in both sets. Ids often start again in each cycle."""
        beyond = self.same - self.same_by_chance
        return beyond > 0 and (2 * beyond >= self.people - self.same_by_chance or self._people_evidence >= SIGNIFICANT)

    @property
    def by_person(self) -> bool:
        """Whether the person ids account for the texts that the sets share."""
        return self.same_people and 2 * self.split_by_person >= self.split

    @property
    def shares_rows(self) -> bool:
        """Whether more texts are shared than two groups of students would share."""
        return _surprise(self.split, self.split_by_chance, self.doubles) >= SIGNIFICANT

    @property
    def is_large(self) -> bool:
        """Whether half or more of the smaller set seems repeated, however little evidence there is."""
        if self.by_person:
            unchanged = self.same + self.edited - self.same_by_chance
            enough = self.people >= _LARGELY * self.smaller
            return enough and unchanged >= _UNCHANGED * (self.people - self.same_by_chance)
        within = self.doubles - self.split
        # Two groups of students split their doubles in a known ratio to those that fall within one group.
        copied = self.split - (within and within * self.split_by_chance / (self.doubles - self.split_by_chance))
        return copied >= _LARGELY * (copied + self.lone_in_smaller) and (copied > 0 or not self.lone_in_smaller)

    @property
    def is_repeat(self) -> bool:
        # A set that the other contains has no lone texts. Nor has one of common answers, hence the cap.
        contained = _surprise(self.lone - self.lone_in_smaller, self.lone - self.lone_by_chance, self.lone)
        texts = _surprise(self.split, self.split_by_chance, self.doubles) + min(contained, self.split / 2)
        evidence = max(texts + _LONG_EVIDENCE * self.split_long, self._people_evidence)
        return evidence >= SIGNIFICANT and self.is_large

    @property
    def _people_evidence(self) -> float:
        # Chance is estimated from the same few rows, where it may come out as none.
        return _surprise(self.same, self.same_by_chance + 1, self.people + 1)


class Arrivals:
    """One subsample's new rows, ready to be set against several stored sets."""

    def __init__(self, rows: list[Written]) -> None:
        self.rows = rows
        self._counts = Counter(row.key for row in rows)
        self._sizes = Counter(self._counts.values())
        self._by_key = {row.key: row for row in rows}
        self._by_person: dict[str, list[str]] = defaultdict(list)
        for row in rows:
            if row.person:
                self._by_person[row.person].append(row.key)

    def overlap(self, stored: list[Written], aliases: dict[str, str]) -> RowOverlap:
        """`aliases` gains, for each new person who shares a rare text, the stored person who wrote it."""
        counts = Counter(row.key for row in stored)
        found = self._people(stored, counts)
        found.smaller = min(len(stored), len(self.rows))
        lone_new, lone_stored, doubles = self._sizes[1], 0, self._sizes[2]
        for key, count in counts.items():
            here = self._counts.get(key, 0)
            lone_new -= here == 1
            lone_stored += (count, here) == (1, 0)
            doubles += (count + here == 2) - (here == 2)
        for old in stored:
            if counts[old.key] == 1 == self._counts.get(old.key):
                person = self._by_key[old.key].person
                found.split += 1
                found.split_long += len(old.key) >= _LONG
                found.split_by_person += bool(person) and person == old.person
                if person and old.person:
                    aliases[person] = old.person
        share = found.smaller / (len(stored) + len(self.rows))
        found.doubles, found.split_by_chance = doubles, doubles * 2 * share * (1 - share)
        found.lone, found.lone_by_chance = lone_new + lone_stored, (lone_new + lone_stored) * share
        found.lone_in_smaller = min((len(self.rows), lone_new), (len(stored), lone_stored))[1]
        return found

    def people_overlap(self, stored: list[Written], size: int) -> RowOverlap:
        """For a stored set of `size` rows, of which only those of the new rows' people were read."""
        found = self._people(stored, Counter(row.key for row in stored))
        found.smaller = min(size, len(self.rows))
        return found

    def _people(self, stored: list[Written], counts: Counter[str]) -> RowOverlap:
        theirs: dict[str, list[str]] = defaultdict(list)
        for old in stored:
            if old.person in self._by_person:
                theirs[old.person].append(old.key)
        found, changed = RowOverlap(people=len(theirs)), []
        for person, keys in theirs.items():
            mine = self._by_person[person]
            same = not set(mine).isdisjoint(keys)
            found.same += same
            found.same_by_chance += (counts[mine[0]] - keys.count(mine[0])) / max(len(stored) - len(keys), 1)
            if not same:
                changed.append((mine[0], keys[0]))
        if found.same_people:  # which spares the slow comparison where ids merely start again
            # Where all write much the same, one person's text is just as similar to the next person's.
            neighbours = (is_similar(one[0], other[1]) for one, other in pairwise(changed))
            found.edited = max(sum(is_similar(*keys) for keys in changed) - sum(neighbours), 0)
        return found


def pair_repeat(
    rows: list[Written], stored: list[Written], by_person: bool, aliases: Mapping[str, str]
) -> tuple[Pairs, Pairs]:
    """Pairs the rows of a set that largely repeats `stored`, edited or not. Gives likely pairs and possible ones."""
    pairing = _Pairing(rows, stored)
    if by_person:
        pairing.by(lambda row: row.person and (row.person, row.key))
        pairing.by(attrgetter("person"))
        return pairing.pairs, []
    known = [row for row in rows if row.person in aliases]
    pairing.by(lambda row: (aliases[row.person], row.key), attrgetter("person", "key"), among=known)
    mine, theirs = (Counter(row.key for row in side) for side in (rows, stored))
    pairing.by(lambda row: mine[row.key] == 1 == theirs[row.key] and row.key)
    pairing.add(similar_pairs([row for row in pairing.rows if row.key not in theirs], pairing.surplus()))
    # Of a common text, as large a share is repeated as of the rare ones. The rest may be other students'.
    shares = [_share_paired(rows, mine, pairing.rows), _share_paired(stored, theirs, pairing.stored)]
    if max(shares) < _UNCHANGED:
        paired = Counter(row.key for row, _ in pairing.pairs)
        pairing.room = {key: round(shares[0] * count) - paired[key] for key, count in mine.items()}
    pairing.by_text()
    rest = _Pairing(pairing.rows, pairing.stored)
    rest.by_text()
    return pairing.pairs, rest.pairs


def pair_shared(rows: list[Written], stored: list[Written], *, people: bool, texts: bool) -> Pairs:
    """Pairs the few rows that two sets share: a person's same text, and rare texts that both have."""
    pairing = _Pairing(rows, stored)
    mine, theirs = (Counter(row.key for row in side) for side in (rows, stored))
    pairing.by(lambda row: row.person and (people or theirs[row.key] == 1) and (row.person, row.key))
    if texts:
        pairing.by(lambda row: mine[row.key] == 1 == theirs[row.key] and row.key)
    return pairing.pairs


class _Pairing:
    """`rows` and `stored` are those that have no partner yet."""

    def __init__(self, rows: list[Written], stored: list[Written]) -> None:
        self.rows, self.stored = rows, stored
        self.pairs: Pairs = []
        self.room: dict[str, int] | None = None
        """How many more rows of each text may be paired."""

    def by(
        self,
        mark: Callable[[Written], Hashable],
        stored_mark: Callable[[Written], Hashable] | None = None,
        among: list[Written] | None = None,
    ) -> None:
        """Pairs rows with the same mark, in their order. A false mark pairs with nothing."""
        free: dict[Hashable, deque[Written]] = defaultdict(deque)
        for old in self.stored:
            if found := (stored_mark or mark)(old):
                free[found].append(old)
        pairs = []
        for row in self.rows if among is None else among:
            if (olds := free.get(mark(row))) and (not self.room or self.room[row.key] > 0):
                pairs.append((row, olds.popleft()))
                if self.room:
                    self.room[row.key] -= 1
        self.add(pairs)

    def by_text(self) -> None:
        self.by(attrgetter("key", "code"))
        self.by(lambda row: (row.key,))

    def add(self, pairs: Pairs) -> None:
        self.pairs += pairs
        rows, stored = {row.number for row, _ in pairs}, {old.number for _, old in pairs}
        self.rows = [row for row in self.rows if row.number not in rows]
        self.stored = [old for old in self.stored if old.number not in stored]

    def surplus(self) -> list[Written]:
        """The stored rows that would be left once every row had taken one with its text."""
        trial = _Pairing(self.rows, self.stored)
        trial.by_text()
        return trial.stored


def _share_paired(rows: list[Written], counts: Counter[str], unpaired: list[Written]) -> float:
    rare = sum(counts[row.key] == 1 for row in rows)
    return 1 - sum(counts[row.key] == 1 for row in unpaired) / rare if rare else 1


def _surprise(seen: float, expected: float, trials: float) -> float:
    """Chernoff's exponent for this many successes or more, where `expected` of `trials` succeed on average."""
    if seen <= expected or not expected:
        return 0
    missed = trials - seen
    return seen * math.log(seen / expected) + (missed and missed * math.log(missed / (trials - expected)))
