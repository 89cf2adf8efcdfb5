"""Measures how far one set of responses repeats itself, as a table that was pasted twice does."""

import math
from collections import Counter, defaultdict
from dataclasses import dataclass, field

from scoring.tables.repeats.between import SIGNIFICANT, Arrivals
from scoring.tables.repeats.entries import Pairs, Written, by_key, similar_pairs

_FEWEST_TEXTS = {2: 20, 3: 100, 4: 100}
"""For each number of times that a table may stand in a file, the different texts that it takes to tell."""
_LARGELY = 0.7
_SAME_CODES = 0.8


@dataclass
class Multiples:
    """Counts that add up over subsamples."""

    texts: Counter[int] = field(default_factory=Counter)
    """How many texts stand once, twice and so on."""
    alike: Counter[int] = field(default_factory=Counter)
    """Those of them whose rows all have one code, or all have none."""
    by_person: int = 0
    """People who have one text twice, unless ids that start again explain it."""

    @classmethod
    def of(cls, rows: list[Written]) -> "Multiples":
        counts, coded = Counter(row.key for row in rows), Counter((row.key, row.code) for row in rows)
        alike = Counter(count for (key, _), count in coded.items() if count == counts[key])
        return cls(Counter(counts.values()), alike, _own_repeats(rows))

    def __add__(self, other: "Multiples") -> "Multiples":
        return Multiples(self.texts + other.texts, self.alike + other.alike, self.by_person + other.by_person)

    @property
    def times(self) -> int:
        """How often its repeated texts stand, if far more do so than students' answers would. Otherwise 1."""
        for times, fewest in _FEWEST_TEXTS.items():
            seen, most = self.texts[times], self._most(times)
            if seen >= max(fewest, most) and seen * math.log(seen / most) - seen + most >= SIGNIFICANT:
                return times
        return 1

    def is_large(self, times: int) -> bool:
        """Whether most of it stands that often."""
        return times > 1 and self.texts[times] >= _LARGELY * (self.texts[times] + self.texts[1])

    @property
    def is_pasted(self) -> bool:
        """A pasted table repeats its codes too. With other codes, its rows are several people's ratings."""
        times = self.times
        return self.is_large(times) and self.alike[times] >= _SAME_CODES * self.texts[times]

    def _most(self, times: int) -> float:
        """In a sample from any population, `k! * texts[k]` is log-convex, so a count's neighbours bound it."""
        return math.sqrt((times + 1) / times * (self.texts[times - 1] + 1) * (self.texts[times + 1] + 1))


def note_aliases(rows: list[Written], aliases: dict[str, str]) -> None:
    """Of two people who alone share a text, notes the later as another id of the earlier."""
    for group in by_key([row for row in rows if row.person and row.key]).values():
        if len(group) == 2 and group[0].person != group[1].person and group[0].person not in aliases:
            aliases[group[1].person] = group[0].person


def pair_within(rows: list[Written], own: Multiples, times: int, aliases: dict[str, str]) -> Pairs:
    """`times` is how often the file's repeated texts stand. A person's same text is a copy in any case."""
    first: dict[tuple[str, str], Written] = {}
    ordered = sorted(rows, key=lambda row: (not row.code, row.person in aliases))
    pairs = [
        (row, original)
        for row in ordered
        if own.by_person and row.person and (original := first.setdefault((row.person, row.key), row)) is not row
    ]
    if times == 1:
        return pairs
    is_large = own.is_large(times) or not own.texts[1]
    groups = by_key(ordered)
    if 2 * own.by_person < own.texts[times]:
        pairs = [pair for group in groups.values() if is_large or len(group) == times for pair in _thin(group, times)]
    if is_large:  # an edited copy is left over beside its original
        used = {row.number for pair in pairs for row in pair}
        left = sorted((row for row in rows if row.number not in used), key=lambda row: -row.number)
        lone = [row for row in left if len(groups[row.key]) == 1]
        pairs += [(max(pair), min(pair)) for pair in similar_pairs(lone, left)]
    return pairs


def _own_repeats(rows: list[Written]) -> int:
    first: dict[str, Written] = {}
    later = [row for row in rows if row.person and first.setdefault(row.person, row) is not row]
    if not later:
        return 0
    overlap = Arrivals(later).people_overlap(list(first.values()), len(first))
    return overlap.same * overlap.same_people


def _thin(group: list[Written], times: int) -> Pairs:
    """Keeps one in `times` of a text's rows, and of each of its codes."""
    by_code: dict[str, list[Written]] = defaultdict(list)
    for row in group:
        by_code[row.code].append(row)
    kept: list[Written] = []
    pairs: Pairs = []
    for rows in by_code.values():
        count = math.ceil(len(rows) / times)
        kept += rows[:count]
        pairs += [(row, rows[place % count]) for place, row in enumerate(rows[count:])]
    return pairs + [(row, kept[0]) for row in kept[math.ceil(len(group) / times) :]]
