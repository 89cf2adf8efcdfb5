"""Finds the rows of a file that are already stored, and those that conflict with what is."""

import json
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from django.db import connection

from scoring.cascade.records import HUMAN_SOURCES, Progress, Source
from scoring.models import Batch, Purpose, Rating, Response
from scoring.services.imports.catalogue import Catalogue
from scoring.services.imports.request import ImportResult, OnConflict
from scoring.services.imports.staging.rows import LOOKUP, StagedRow, StagedRows
from scoring.tables.problems import Problems, excerpt

MOST_REPLACED = 10_000
"""They change in the one transaction that opens the batch, and raters wait for it."""
_STORED = (
    "id",
    "external_id",
    "person_id",
    "text",
    "context",
    "code",
    "source",
    "codings",
    "audit",
    "batch__state",
    "batch_id",
    "subgroups",
)


@dataclass(frozen=True, slots=True)
class Replacement:
    subsample_id: int
    response_id: int
    item: str
    row: StagedRow


@dataclass
class Reconciliation:
    """What becomes of each staged row."""

    stage: StagedRows
    choice: OnConflict
    problems: Problems
    result: ImportResult
    seen_before: bool
    """A batch came from this very table."""
    merges: Mapping[str, Mapping[str, str]]
    replacements: list[Replacement] = field(default_factory=list)
    superseded: dict[int, dict[int, str]] = field(default_factory=dict)
    """By subsample, the stored responses without a code whose coded copy is added, each with that copy's id."""
    repeated: set[int] | None = None
    """The batches whose rows were taken once. It is empty where the file only repeats itself."""
    edited: int = 0
    """Repeated rows whose text differs from the stored one, which stays."""
    described: list[tuple[str, int]] = field(default_factory=list)
    """For each stored response that a row gives new subgroups: all its subgroups as JSON, and its id."""
    described_batches: dict[int, dict[str, None]] = field(default_factory=dict)
    """The names of those subgroups, by batch."""

    def run(self, catalogue: Catalogue, progress: Progress) -> None:
        done = 0
        for item, language in self.stage.subsamples:
            subsample = catalogue.subsamples.get((item, language))
            if subsample is None or not subsample.responses.visible().exists():
                continue
            if self.seen_before:
                self._take_up_other_ids(subsample.pk, self.stage.places(item, language))
            places = self.stage.places(item, language)
            ids = list(places)
            for chunk in (ids[start : start + LOOKUP] for start in range(0, len(ids), LOOKUP)):
                if taken := _taken(subsample.pk, chunk):
                    self._compare(subsample.pk, item, self.stage.at(places[key] for key in taken))
                done += len(chunk)
                progress(done / self.stage.size, "Comparing with the stored responses")

    def take_once(self, subsample_id: int, item: str, ids: Mapping[int, str]) -> None:
        """Treats the row at each place as the stored response with that id. Only another code is a conflict."""
        places = list(ids)
        for start in range(0, len(places), LOOKUP):
            rows = self.stage.at(places[start : start + LOOKUP])
            rows = [row._replace(response_id=ids[row.place], person_id="") for row in rows]
            if self.choice is not OnConflict.REPLACE:
                stored = _stored(subsample_id, rows)
                kept = [row._replace(text=(old := stored[row.response_id]).text, context=old.context) for row in rows]
                self.edited += sum(one != other for one, other in zip(rows, kept, strict=True))
                rows = kept
            self._compare(subsample_id, item, rows)

    def _take_up_other_ids(self, subsample_id: int, places: Mapping[str, int]) -> None:
        """A row that was added beside a stored response is the one that it added, whatever has become of the other."""
        pairs = list(places.items())
        for start in range(0, len(pairs), LOOKUP):
            others = {self.stage.other_id(name): place for name, place in pairs[start : start + LOOKUP]}
            if taken := {name: others[name] for name in _taken(subsample_id, list(others))}:
                self.stage.rename(self.stage.at(taken.values()))
                self._take_up_other_ids(subsample_id, taken)

    def _compare(self, subsample_id: int, item: str, rows: list[StagedRow]) -> None:
        merges = self.merges.get(item, {})
        stored = _stored(subsample_id, rows)
        if merges:  # a closed batch keeps the old value
            stored = {key: old._replace(code=merges.get(old.code, old.code)) for key, old in stored.items()}
        pairs = [(row, stored[row.response_id]) for row in rows if row.response_id in stored]
        if self.choice is OnConflict.ADD and not self.seen_before:
            # Where ids were used again, the same short text under the same id is another response too.
            self.result.conflicts += len(pairs)
            self.stage.rename(row for row, _ in pairs)
            return
        # A lead may have corrected history since. The file that brought it is still the same file.
        recoded = [old.id for row, old in pairs if row.code != old.code or old.source not in HUMAN_SOURCES]
        history = Rating.objects.filter(response_id__in=recoded, purpose=Purpose.IMPORTED).order_by("id")
        brought = {pk: merges.get(code, code) for pk, code in history.values_list("response_id", "code")}
        conflicts = [(row, old, found) for row, old in pairs if (found := _difference(row, old, brought.get(old.id)))]
        self.result.unchanged += len(pairs) - len(conflicts)
        self.result.conflicts += len(conflicts)
        added = {row for row, _, _ in conflicts if self.choice is OnConflict.ADD}
        self.stage.rename(added)
        self.stage.drop(row.place for row, _ in pairs if row not in added)
        for row, old, difference in conflicts:
            self._resolve(Replacement(subsample_id, old.id, item, row), old, *difference)
        others = set() if self.choice is OnConflict.REPLACE else {row for row, _, _ in conflicts}
        for row, old in pairs:
            if row.subgroups and row not in others:
                self._describe(old, {} if is_other_person(row, old) else old.subgroups or {}, json.loads(row.subgroups))

    def _describe(self, old: Any, kept: dict[str, str], subgroups: dict[str, str]) -> None:
        if (merged := kept | subgroups) != kept:
            self.described.append((json.dumps(merged), old.id))
            self.described_batches.setdefault(old.batch_id, {}).update(dict.fromkeys(subgroups))
            self.result.described += 1

    def _resolve(self, change: Replacement, old: Any, what: str, sides: tuple[str, str]) -> None:
        row = change.row
        message = f"response_id {excerpt(row.response_id)} of item {change.item} is stored {what}"
        if self.choice is OnConflict.REFUSE:
            self.problems.add(row.row, f"{message}.", sides=sides)
        elif self.choice is OnConflict.REPLACE:
            if obstacle := self._obstacle(old):
                self.problems.add(row.row, f"{message}, and cannot be replaced: {obstacle}.", sides=sides)
            else:
                self.replacements.append(change)
                self.result.replaced += 1

    def _obstacle(self, old: Any) -> str | None:
        if old.batch__state == Batch.State.CLOSED:
            return "its batch is closed"
        if old.codings or old.audit or old.source == Source.ADJUDICATION:
            return "a rater has coded it or it is in an audit"
        if len(self.replacements) >= MOST_REPLACED:
            return f"one import replaces at most {MOST_REPLACED:,}, so remove the earlier batch instead"
        return None


def was_appended(stage: StagedRows, catalogue: Catalogue) -> bool:
    """Whether these very rows came before. Those that join another batch leave it no digest to be known by."""
    all_stored = stage.subsamples.keys() <= catalogue.subsamples.keys()
    for key in stage.subsamples.keys() & catalogue.subsamples.keys():
        pk, rows = catalogue.subsamples[key].pk, stage.at(stage.places(*key).values())
        if _taken(pk, [stage.other_id(row.response_id) for row in rows]):
            return True
        stored = _stored(pk, rows)
        all_stored &= all((old := stored.get(row.response_id)) and not _difference(row, old, row.code) for row in rows)
    return all_stored


def _stored(subsample_id: int, rows: list[StagedRow]) -> dict[str, Any]:
    ids = [row.response_id for row in rows]
    matches = Response.objects.visible().filter(subsample_id=subsample_id, external_id__in=ids)
    return {response.external_id: response for response in matches.values_list(*_STORED, named=True)}


def _taken(subsample_id: int, ids: list[str]) -> list[str]:
    """Those of the ids that are stored. Usually none is, and the ORM would take longer to ask than the index to say."""
    with connection.cursor() as cursor:
        cursor.execute(
            f"SELECT external_id FROM {Response._meta.db_table}"
            f" WHERE subsample_id = %s AND external_id IN ({', '.join(['%s'] * len(ids))})",
            [subsample_id, *ids],
        )
        return [external_id for (external_id,) in cursor.fetchall()]


def is_other_person(row: StagedRow, old: Any) -> bool:
    return bool(row.person_id and old.person_id and row.person_id != old.person_id)


def _difference(row: StagedRow, old: Any, brought: str | None) -> tuple[str, tuple[str, str]] | None:
    """How a row disagrees with the stored response, and the two sides. A row without a human code disputes no code."""
    if row.text != old.text:
        return "with another text", (old.text, row.text)
    if row.context != old.context:
        return "with another context", (old.context, row.context)
    if is_other_person(row, old):
        return "for another person", (old.person_id, row.person_id)
    is_settled = old.source in HUMAN_SOURCES or old.source == Source.BLANK
    if row.source == Source.IMPORTED and row.code != brought and not (row.code == old.code and is_settled):
        return "with another code" if old.source in HUMAN_SOURCES else "without a human code", (old.code, row.code)
    return None
