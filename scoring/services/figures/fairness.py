"""Whether the cascade treats languages and subgroups alike."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from django.db.models import Count, Q

from scoring.cascade.languages import language_name
from scoring.cascade.records import COMPONENTS, Source
from scoring.measures import Estimate, proportion
from scoring.measures.fairness import SMALLEST_CELL
from scoring.measures.intervals import UNDEFINED
from scoring.models import Assessment, Batch, Response, Tally
from scoring.services.assessments.spellings import spellings_of
from scoring.services.figures.audit import AuditCell, AuditFigures, audit_cells, summarise
from scoring.services.figures.scores import score_table

LARGE_GROUP = 50
"""A group of so many students is always shown."""


@dataclass(frozen=True)
class Group:
    name: str
    """Empty for the rare values, which are folded together."""
    machine_share: Estimate
    audit: AuditFigures | None
    """None if it has too few audits to show."""
    mean: float | None
    corrected: Estimate


@dataclass(frozen=True)
class Comparison:
    """The groups of one subgroup column, or the languages if `column` is empty."""

    column: str
    groups: list[Group]
    folded: int
    suppressed: int


def delivered_batches(assessment: Assessment) -> list[Batch]:
    """Those that are not history alone."""
    uncoded = Tally.objects.filter(batch__assessment=assessment, imported=False, count__gt=0)
    return list(assessment.batches.filter(pk__in=uncoded.exclude(source=Source.BLANK).values("batch")))


def comparisons(assessment: Assessment, batch: Batch | None = None) -> list[Comparison]:
    """It reads every response, so it is no part of a live page."""
    batches, spellings = [batch] if batch else delivered_batches(assessment), spellings_of(assessment)

    def values(language: str, subgroups: Any) -> list[tuple[str, str]]:
        spelt = spellings.apply(subgroups).items()
        return [("", language), *((column, str(name)) for column, name in spelt if column and name)]

    arrived = Response.objects.filter(batch__in=batches, imported=False).exclude(source=Source.BLANK)
    counted = arrived.values_list("subsample__language", "subgroups", "person_id").annotate(
        responses=Count("id"), machine=Count("id", filter=Q(source__in=COMPONENTS) | Q(audited=True))
    )
    columns: dict[str, dict[str, Counter[str]]] = defaultdict(lambda: defaultdict(Counter))
    # Sets, since one student's responses may differ in a column, such as an item's position.
    students: dict[str, dict[str, set[object]]] = defaultdict(lambda: defaultdict(set))
    for language, subgroups, person, responses, machine in counted.iterator():
        authors = [person] if person else [object() for _ in range(responses)]
        for column, name in values(language, subgroups):
            columns[column][name].update(responses=responses, machine=machine)
            students[column][name].update(authors)
    shown_as = {column: _shown_as(own, fold=bool(column)) for column, own in students.items()}

    def groups(language: str, subgroups: Any) -> Iterable[tuple[str, str]]:
        own = values(language, subgroups)
        return [(column, shown_as[column][name]) for column, name in own if name in shown_as.get(column, ())]

    audits: dict[tuple[str, str], list[AuditCell]] = defaultdict(list)
    for cell in audit_cells(assessment, batch=batch, subgroups=True):
        for group in groups(cell.language, cell.subgroups):
            audits[group].append(cell)
    scores = score_table(batches, subgroups=True).by(lambda place, subgroups: groups(place.language, subgroups))

    found = []
    for column, sizes in sorted(columns.items()):
        totals: dict[str, Counter[str]] = defaultdict(Counter)
        for value, name in shown_as[column].items():
            totals[name].update(sizes[value])
        rows = []
        for name, size in sorted(totals.items(), key=lambda pair: (not pair[0], pair[0])):
            cells, table = audits[column, name], scores[column, name]
            enough, mean, corrected = (
                sum(cell.count for cell in cells) >= SMALLEST_CELL,
                table.mean(),
                table.corrected(),
            )
            rows.append(
                Group(
                    name if column else language_name(name),
                    proportion(size["machine"], size["responses"]),
                    summarise(cells) if enough else None,
                    mean.value if mean else None,
                    corrected if enough or not corrected.n else UNDEFINED,
                )
            )
        folded = sum(not name for name in shown_as[column].values())
        found.append(Comparison(column, rows, folded, len(sizes) - len(shown_as[column])))
    return found


def _shown_as(students: dict[str, set[object]], *, fold: bool) -> dict[str, str]:
    """The group that each value is shown in, where rare values share the one without a name.

    If they are too few even together, the smallest group joins them, so that the total does not give them away. Beside
    large groups alone they are left out instead, or one stray value would hide hundreds of students.
    """
    shown = {name: name for name, own in students.items() if len(own) >= SMALLEST_CELL}
    rare = [name for name in students if name not in shown]
    if not (fold and rare):
        return shown
    if len({student for name in rare for student in students[name]}) < SMALLEST_CELL:
        size, smallest = min(((len(students[name]), name) for name in shown), default=(LARGE_GROUP, ""))
        if size >= LARGE_GROUP:
            return shown
        rare.append(smallest)
    return shown | dict.fromkeys(rare, "")
