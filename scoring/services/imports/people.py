"""Joins student variables to stored responses by person id. They are no codes, so closed batches take them too."""

import json
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path

from django.db import transaction
from django.utils.translation import gettext as _

from scoring.cascade.records import Json, Progress, no_progress
from scoring.errors import OmethiError, flag
from scoring.models import Assessment, Batch, Job, Response, User
from scoring.services.activity import log
from scoring.services.assessments.batches import from_an_archive
from scoring.services.assessments.spellings import forget_unused_spellings
from scoring.services.bulk import update_rows
from scoring.services.imports.memory import name_subgroups
from scoring.services.jobs.runner import foreground_job
from scoring.tables.names import fold
from scoring.tables.problems import excerpt, listing
from scoring.tables.reading.mapping import ColumnMap
from scoring.tables.reading.people import People, open_people, read_people

_CHUNK = 5_000


@dataclass(frozen=True)
class PeopleRequest:
    path: Path
    name: str
    mapping: ColumnMap
    batches: Sequence[Batch] = ()
    """By default, those of `likely_batches`."""
    guess: bool = True
    dry_run: bool = False


@dataclass
class PeopleResult:
    dry_run: bool
    subgroups: list[str]
    weight: str
    matched: int = 0
    changed: int = 0
    """Responses that got a new value."""
    batches: list[str] = field(default_factory=list)
    unmatched: list[str] = field(default_factory=list)
    """People of the file who have no response."""
    not_in_file: list[str] = field(default_factory=list)
    """People of the matched batches whom the file lacks."""
    warnings: list[str] = field(default_factory=list)

    def to_json(self) -> Json:
        return asdict(self)

    def summary(self) -> str:
        """It names nobody, since the activity log keeps it."""
        what = listing([*self.subgroups, *([f"the weight {self.weight}"] if self.weight else [])])
        return (
            f"{'Would join' if self.dry_run else 'Joined'} {what} to {self.matched:,} people in "
            f"{listing(self.batches)}. Responses changed: {self.changed:,}. People of the file without a response: "
            f"{len(self.unmatched):,}. People with a response who are not in the file: {len(self.not_in_file):,}."
        )


def likely_batches(assessment: Assessment) -> list[Batch]:
    """An archive's history is an earlier cycle's, where the same ids are other students."""
    batches = list(assessment.batches.visible())
    return [batch for batch in batches if not from_an_archive(batch)] or batches


def import_people(assessment: Assessment, request: PeopleRequest, *, progress: Progress = no_progress) -> PeopleResult:
    """Here and now, once no other import runs."""
    claim = foreground_job(
        Job.Kind.IMPORT, assessment=assessment, target=assessment.key, title=request.name, watcher=progress
    )
    with claim as report:
        return join_people(assessment, request, progress=report)


def join_people(
    assessment: Assessment, request: PeopleRequest, *, actor: User | None = None, progress: Progress = no_progress
) -> PeopleResult:
    """Only the assessment's one running import may call it. An empty cell leaves what is stored."""
    batches = list(request.batches or likely_batches(assessment))
    people = read_people(open_people(request.path, request.name, request.mapping), request.mapping, guess=request.guess)
    people = _spelt_as_stored(people, assessment.batches.all())
    result = PeopleResult(request.dry_run, people.subgroups, people.weight, warnings=people.notes)
    updates: list[tuple[str | None, float | None, int]] = []
    seen: dict[Batch, set[str]] = {}
    overwritten: set[str] = set()
    for position, batch in enumerate(batches):
        progress(position / len(batches), f"Reading {batch.name}")
        seen[batch], rows = set(), batch.responses.exclude(person_id="")
        for pk, person, stored, weight in rows.values_list(
            "pk", "person_id", "subgroups", "sampling_weight"
        ).iterator():
            seen[batch].add(person)
            if student := people.students.get(person):
                stored = stored or {}
                merged, new = stored | student.subgroups, weight if student.weight is None else student.weight
                if (merged, new) != (stored, weight):
                    updates.append((_stored(merged), new, pk))
                    if merged | stored != merged or weight not in (None, new):
                        overwritten.add(person)
    matched = {batch: own for batch, persons in seen.items() if (own := persons & people.students.keys())}
    if not matched:
        raise _nobody_matches(request.name, people, seen.values())
    times = Counter(person for persons in matched.values() for person in persons)
    result.matched, result.changed, result.batches = len(times), len(updates), [batch.name for batch in matched]
    result.unmatched = [person for person in people.students if person not in times]
    result.not_in_file = sorted({person for batch in matched for person in seen[batch]} - times.keys())
    if overwritten:
        result.warnings.append(f"People whose stored values the file replaces: {len(overwritten):,}.")
    if several := sum(count > 1 for count in times.values()):
        result.warnings.append(
            f"Ids that are in more than one batch: {several:,}. If they are other students there, "
            f"join each batch's own file to it alone{flag('--batch')}."
        )
    if not request.dry_run:
        with transaction.atomic():
            update_rows(Response, ["subgroups", "sampling_weight"], updates)
            for batch, persons in matched.items():
                name_subgroups(batch.pk, people.subgroups)
                if any(people.students[person].weight for person in persons):
                    Batch.objects.filter(pk=batch.pk).update(weighted=True)
            if updates:
                log(assessment, actor, "people.joined", f"{request.name}: {result.summary()}")
    return result


def remove_variables(
    assessment: Assessment, batches: Sequence[Batch], subgroups: Sequence[str], *, weight: bool, actor: User | None
) -> None:
    """For a wrong column, or a file that was joined to the wrong batch. No code changes."""
    if assessment.jobs.filter(kind=Job.Kind.IMPORT, state__in=[Job.State.QUEUED, Job.State.RUNNING]).exists():
        raise OmethiError(_("An import is under way, and may store them again. Wait until it has ended."))
    for batch in batches:
        if subgroups:
            _remove_subgroups(batch, subgroups)
        if weight:
            with transaction.atomic():
                batch.responses.exclude(sampling_weight=None).update(sampling_weight=None)
                Batch.objects.filter(pk=batch.pk).update(weighted=False)
    forget_unused_spellings(assessment)
    what = listing([*subgroups, *(["the weight"] if weight else [])])
    log(assessment, actor, "people.removed", f"Removed {what} from {listing([batch.name for batch in batches])}.")


def _remove_subgroups(batch: Batch, names: Sequence[str]) -> None:
    """In short transactions, so that raters do not wait. The names go last, so a broken run can be repeated."""
    rows, last = batch.responses.filter(subgroups__isnull=False).order_by("pk").values_list("pk", "subgroups"), 0
    while chunk := list(rows.filter(pk__gt=last)[:_CHUNK]):
        left = [({name: value for name, value in (own or {}).items() if name not in names}, pk) for pk, own in chunk]
        with transaction.atomic():
            update_rows(Response, ["subgroups"], [(_stored(own), pk) for own, pk in left])
        last = chunk[-1][0]
    if known := batch.mapping.get("subgroups"):
        batch.mapping["subgroups"] = [name for name in known if name not in names]
        if choices := batch.mapping.get("choices"):  # The next file with its header would bring them back.
            choices["keep"] = [column for column in choices["keep"] if fold(column) not in map(fold, names)]
        batch.save(update_fields=["mapping"])


def _stored(subgroups: dict[str, str]) -> str | None:
    return json.dumps(subgroups, sort_keys=True) if subgroups else None


def _spelt_as_stored(people: People, batches: Iterable[Batch]) -> People:
    """`Gender` joins the subgroup `gender`."""
    stored = {fold(name): name for batch in batches for name in batch.mapping.get("subgroups", ())}
    names = {name: stored.get(fold(name), name) for name in people.subgroups}
    students = {
        person: student._replace(subgroups={names[name]: value for name, value in student.subgroups.items()})
        for person, student in people.students.items()
    }
    return replace(people, students=students, subgroups=list(names.values()))


def _nobody_matches(name: str, people: People, stored: Iterable[set[str]]) -> OmethiError:
    """It names no id, since a job keeps its error."""
    lengths = {len(person) for persons in stored for person in persons}
    if not lengths:
        return OmethiError(_("No response has a person id, so nothing can be joined. Import the responses first."))
    message = _("No id in %(file)s is the person id of a response, so nothing was changed. Is the right column taken?")
    hint = " " + _("The ids differ in length: a spreadsheet may have dropped leading zeros.")
    return OmethiError(message % {"file": excerpt(name)} + hint * lengths.isdisjoint(map(len, people.students)))
