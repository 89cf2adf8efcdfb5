"""Whether the cascade treats languages and subgroups alike."""

from collections import Counter, defaultdict
from dataclasses import dataclass

from django.db.models import Count, Q

from scoring.cascade.languages import language_name
from scoring.cascade.records import COMPONENTS, Source
from scoring.measures import Estimate, proportion
from scoring.measures.fairness import SMALLEST_CELL
from scoring.models import Assessment, Batch, Response
from scoring.services.figures.audit import AuditCell, AuditFigures, audit_cells, summarise


@dataclass(frozen=True)
class Group:
    name: str
    machine_share: Estimate
    audit: AuditFigures | None
    """None if it has too few audits to show."""


@dataclass(frozen=True)
class Comparison:
    """The groups of one subgroup column, or the languages if `column` is empty."""

    column: str
    groups: list[Group]
    suppressed: int


def comparisons(assessment: Assessment, batch: Batch | None = None) -> list[Comparison]:
    """Over the non-blank responses that arrived uncoded. It reads them all, so it is no part of a live page."""
    arrived = Response.objects.visible().filter(batch__assessment=assessment, imported=False)
    rows = (arrived.filter(batch=batch) if batch else arrived).exclude(source=Source.BLANK)
    counted = rows.values_list("subsample__language", "subgroups").annotate(
        responses=Count("id"),
        machine=Count("id", filter=Q(source__in=COMPONENTS) | Q(audited=True)),
        named=Count("person_id", distinct=True, filter=~Q(person_id="")),
        unnamed=Count("id", filter=Q(person_id="")),
    )
    columns: dict[str, dict[str, Counter[str]]] = defaultdict(lambda: defaultdict(Counter))
    for language, subgroups, responses, machine, named, unnamed in counted:
        for column, name in _groups(language, subgroups):
            columns[column][name].update(responses=responses, machine=machine, students=named + unnamed)
    audits: dict[tuple[str, str], list[AuditCell]] = defaultdict(list)
    for cell in audit_cells(assessment, batch=batch, subgroups=True):
        for group in _groups(cell.language, cell.subgroups):
            audits[group].append(cell)

    found = []
    for column, sizes in sorted(columns.items()):
        shown = sorted(_large_enough({name: size["students"] for name, size in sizes.items()}, protect=bool(column)))
        audited = {name: sum(cell.count for cell in audits[column, name]) for name in sizes}
        audits_shown = _large_enough({name: count for name, count in audited.items() if count}, protect=bool(column))
        groups = [
            Group(
                name if column else language_name(name),
                proportion(sizes[name]["machine"], sizes[name]["responses"]),
                summarise(audits[column, name]) if name in audits_shown else None,
            )
            for name in shown
        ]
        found.append(Comparison(column, groups, len(sizes) - len(shown)))
    return found


def _groups(language: str, subgroups: dict[str, str] | None) -> list[tuple[str, str]]:
    return [("", language), *((column, str(name)) for column, name in (subgroups or {}).items() if column and name)]


def _large_enough(sizes: dict[str, int], *, protect: bool) -> set[str]:
    """If protected, more groups go until those left out could not be worked out from the total."""
    hidden, shown = 0, set()
    for name, size in sorted(sizes.items(), key=lambda pair: (pair[1], pair[0])):
        if size < SMALLEST_CELL or (protect and 0 < hidden < SMALLEST_CELL):
            hidden += size
        else:
            shown.add(name)
    return shown
