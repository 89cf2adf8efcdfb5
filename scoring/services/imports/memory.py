"""What an assessment knows already: how its files were mapped, by their headers, and how its items are worded."""

import hashlib
from collections.abc import Iterable
from dataclasses import replace

from scoring.cascade.records import Json
from scoring.models import Assessment, Batch
from scoring.services.imports.catalogue import Catalogue
from scoring.tables.names import fold
from scoring.tables.reading.files.table import Table
from scoring.tables.reading.layouts import LAYOUTS
from scoring.tables.reading.layouts.item_names import StoredItem
from scoring.tables.reading.mapping import ColumnMap
from scoring.tables.reading.responses import ResponseReader, layout_of

_REMEMBERED = ("layout", "answers", "codes", "keep", "empty", "html")
_MERGED = ("columns", "missing", "scores", "replies")


def remember(table: Table, reader: ResponseReader) -> Json:
    """The value for `Batch.mapping`. It holds the user's options, and the proposals that they confirmed."""
    layout, given = reader.layout, reader.layout.given
    # That one file's essays were not graded yet says nothing about the next.
    missing = {code: kind for code, kind in given.missing.items() if code != "0"}
    choices = replace(given, missing=missing, replies=reader.questions.lasting_replies(), confirm=False)
    if layout.proposed_answers:
        choices = replace(choices, answers=reader.mapping.answers, codes=reader.mapping.codes)
    return {
        "header": _signature(table),
        "choices": choices.to_json(),
        "wide": layout.wide,
        "wordings": {column: _digest(wording) for column, wording in layout.wordings().items()},
        "subgroups": list(reader.subgroups),
    }


def name_subgroups(batch_id: int, names: Iterable[str]) -> None:
    """Exports take their columns from the batch, so it must name the subgroups of all its responses."""
    batch = Batch.objects.get(pk=batch_id)
    known = batch.mapping.get("subgroups")
    if known is not None and (new := [name for name in names if name not in known]):
        batch.mapping["subgroups"] = known + new
        batch.save(update_fields=["mapping"])


def recall(assessment: Assessment | None, table: Table, given: ColumnMap) -> tuple[ColumnMap, Batch | None]:
    """The choices, filled in from the latest batch with this header, and that batch if it added any.

    The language and the one item are never carried over: the same header serves each country's and item's file.
    """
    batches = Batch.objects.filter(assessment=assessment).visible()
    batch = batches.filter(mapping__header=_signature(table)).last() if assessment else None
    if batch is None:
        return given, None
    earlier = ColumnMap.from_json(batch.mapping["choices"])
    if layout := LAYOUTS.get(given.layout or ""):
        if set(given.columns) >= set(layout.roles):
            return given, None  # the mapping step has spoken for every column
        if given.layout != earlier.layout and layout.wide != batch.mapping.get("wide"):
            return given, None
    if earlier.answers and given.answers is None:
        earlier = _for_these_questions(earlier, table, batch.mapping.get("wordings", {}))
    elif given.answers is not None:
        earlier = replace(earlier, codes=None)  # they belong to the earlier items
    filled = {name: getattr(earlier, name) for name in _REMEMBERED if getattr(given, name) in (None, ())}
    filled |= {name: {**getattr(earlier, name), **getattr(given, name)} for name in _MERGED}
    merged = replace(given, **filled)
    recalled = tuple(earlier.missing.keys() - given.missing.keys() - given.scores.keys())
    return replace(merged, recalled=recalled), batch if merged != given else None


def stored_items(catalogue: Catalogue) -> list[StoredItem]:
    """The assessment's items, and those of the items file, with every wording that they have or had."""
    wordings = {key: [item.stem, *item.former_stems] for key, item in catalogue.items.items()}
    for (key, _), subsample in catalogue.subsamples.items():
        wordings[key].append(subsample.stem)
    for key, spec in catalogue.specs.items():
        wordings.setdefault(key, []).extend(wording.stem for wording in spec.wordings.values())
    former = {key: tuple(item.former_keys) for key, item in catalogue.items.items()}
    return [
        StoredItem(key, former.get(key, ()), tuple(filter(None, stems)), listed=key in catalogue.specs)
        for key, stems in wordings.items()
    ]


def _for_these_questions(earlier: ColumnMap, table: Table, wordings: dict[str, str]) -> ColumnMap:
    """Another quiz has the same header, so a column keeps its item only while it keeps its wording."""
    now = layout_of(table, earlier).wordings()
    if not wordings.keys() & (earlier.answers or {}).keys() <= table.positions.keys():
        return replace(earlier, answers=None, codes=None)
    reworded = {column for column in wordings if _digest(now.get(column, "")) != wordings[column]}
    answers = {column: "" if column in reworded else item for column, item in (earlier.answers or {}).items()}
    return replace(earlier, answers=answers, codes=None if reworded else earlier.codes)


def _signature(table: Table) -> str:
    return _digest("\n".join(sorted(map(fold, table.header))))


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode(errors="replace")).hexdigest()[:32]
