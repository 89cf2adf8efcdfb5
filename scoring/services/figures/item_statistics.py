"""What each item did in one batch and language: in all, under the machine's codes and under people's."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterator
from dataclasses import dataclass

from scoring.cascade.records import COMPONENTS, HUMAN_SOURCES, Missing
from scoring.measures import Estimate
from scoring.measures.means import Mean, correlation
from scoring.models import Batch, Item
from scoring.services.figures.scores import ScoredSubsample, ScoreTable, places_of, score_table

PARTS: dict[str, Collection[str] | None] = {"all": None, "machine": COMPONENTS, "people": HUMAN_SOURCES}
"""Each with the sources of its codes."""


@dataclass(frozen=True)
class Part:
    codes: Counter[str]
    mean: Mean | None
    item_rest: float | None

    @property
    def coded(self) -> int:
        return self.codes.total()


@dataclass(frozen=True)
class ItemStatistics:
    place: ScoredSubsample
    parts: dict[str, Part]
    uncoded: int
    corrected: Estimate

    @property
    def omission_rate(self) -> float | None:
        """Among the students who came to the item."""
        kinds: Counter[str] = Counter({"": self.uncoded})
        for code, count in self.parts["all"].codes.items():
            kinds[self.place.codes[code].missing] += count
        reached = kinds.total() - kinds[Missing.NOT_REACHED] - kinds[Missing.NOT_ADMINISTERED]
        return kinds[Missing.OMITTED] / reached if reached else None


def item_statistics(batch: Batch, item: Item | None = None) -> list[ItemStatistics]:
    """For each subsample of the batch, or of one item."""
    table = score_table([batch], subsamples=list(item.subsamples.values_list("pk", flat=True)) if item else None)
    tables = table.by(lambda place, _: [place.pk])
    places = places_of(batch.assessment_id)
    pools = {(places[pk].language, places[pk].domain) for pk in tables}
    found = []
    for pool in sorted(pools):
        members = {pk: place for pk, place in places.items() if (place.language, place.domain) == pool}
        pairs: dict[int, list[tuple[str, float, float]]] = defaultdict(list)
        for subsample, *pair in _with_rests(batch, members):
            if subsample in tables:
                pairs[subsample].append(tuple(pair))  # type: ignore[arg-type]
        found += [_statistics(place, tables[pk], pairs[pk]) for pk, place in members.items() if pk in tables]
    return found


def _statistics(place: ScoredSubsample, table: ScoreTable, pairs: list[tuple[str, float, float]]) -> ItemStatistics:
    parts = {}
    for name, sources in PARTS.items():
        codes: Counter[str] = Counter()
        for cell in table.cells:
            if cell.code and (sources is None or cell.source in sources):
                codes[cell.code] += cell.n
        own = [(score, rest) for source, score, rest in pairs if sources is None or source in sources]
        item_rest = correlation([score for score, _ in own], [rest for _, rest in own])
        parts[name] = Part(codes, table.mean(sources), item_rest)
    return ItemStatistics(place, parts, sum(cell.n for cell in table.cells if not cell.code), table.corrected())


def _with_rests(batch: Batch, pool: dict[int, ScoredSubsample]) -> Iterator[tuple[int, str, float, float]]:
    """Each scored response's subsample, source and score, with its student's share of the points on the other items.

    A share and not a sum, since students get different items. Of two answers to one item, the last counts.
    """
    highest = {pk: max((code.score or 0 for code in place.codes.values()), default=0) for pk, place in pool.items()}
    students: dict[str, dict[int, tuple[str, float]]] = defaultdict(dict)
    rows = batch.responses.filter(subsample__in=pool).exclude(person_id="").order_by("pk")
    for person, subsample, code, source in rows.values_list("person_id", "subsample_id", "code", "source").iterator():
        if (score := pool[subsample].score(code)) is not None:
            students[person][subsample] = source, score
    for own in students.values():
        points, possible = sum(score for _, score in own.values()), sum(map(highest.__getitem__, own))
        for subsample, (source, score) in own.items():
            if len(own) > 1 and possible > highest[subsample]:
                yield subsample, source, score, round((points - score) / (possible - highest[subsample]), 12)
