"""Regroups responses by person, on disk, for the matrix layouts."""

import json
import sqlite3
from collections.abc import Callable, Iterator
from contextlib import closing
from itertools import groupby
from operator import itemgetter
from pathlib import Path
from typing import Any

from django.utils.translation import gettext as _

from scoring.cascade.records import Source
from scoring.errors import OmethiError, flag
from scoring.models import Item
from scoring.services.assessments.codes import uses_of
from scoring.services.exports.selection import ExportScope, is_final, keepable
from scoring.services.imports.catalogue import spec_of
from scoring.tables.codes import CodeSpec
from scoring.tables.problems import excerpt, listing
from scoring.tables.writing.formats import Cell
from scoring.tables.writing.matrices import Matrix, MatrixItem, Person

_PARTLY_CODED = 0.1


def write_matrix(write: Callable[[Path, Matrix], None], path: Path, selection: ExportScope) -> None:
    """People stand in the order of their ids, and items in the order in which they were added."""
    keep, known = selection.request.keep, keepable(selection.batches)
    for name in keep:
        if name not in known:
            raise OmethiError(
                _("There is no subgroup %(name)s. A matrix can keep %(known)s.")
                % {"name": excerpt(name), "known": listing(known)}
            )
    with closing(sqlite3.connect("")) as spool:  # a nameless database is a temporary file
        left_out = _fill(spool, selection)
        (nameless,) = spool.execute("SELECT count(*) FROM cells WHERE person = ''").fetchone()
        if nameless:
            raise OmethiError(
                _(
                    "A matrix has one row a person, and %(nameless)s responses have no person_id. Export the long "
                    "layout, or only the batches that have person ids%(flag)s."
                )
                % {"nameless": f"{nameless:,}", "flag": flag("--batch")}
            )
        answered = {selection.places[pk].item for (pk,) in spool.execute("SELECT DISTINCT subsample FROM cells")}
        _account_for_history(selection, left_out, bool(answered))
        items = [_column(item) for item in selection.items if item.key in answered]
        people = _people(spool, selection)
        write(path, Matrix(items, people, keep, selection.request.zero or (), selection.result.warnings))


def _fill(spool: sqlite3.Connection, selection: ExportScope) -> int:
    """Returns how many responses were left out as history."""
    keep = selection.request.keep
    spool.execute(
        "CREATE TABLE cells (person, subsample, code, batch, about, arrival, provisional, unconfirmed, amended)"
    )
    for batch, chunk in selection.chunks(
        "person_id", *(["subgroups", "sampling_weight"] if keep else []), history=True
    ):
        cells = [
            (
                row.person_id, row.subsample_id, row.code, batch.pk, _about(row, selection) if keep else "",
                _arrival(row, selection), bool(row.source) and not is_final(batch, row),
                selection.closed_unconfirmed(batch, row), row.id in selection.amendments,
            )
            for row in chunk
        ]  # fmt: skip
        spool.executemany("INSERT INTO cells VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)", cells)
    return 0 if selection.request.history else _leave_out_history(spool)


def _about(row: Any, selection: ExportScope) -> str:
    weight = {} if row.sampling_weight is None else {"sampling_weight": row.sampling_weight}
    return json.dumps({**selection.spellings.apply(row.subgroups), **weight})


def _arrival(row: Any, selection: ExportScope) -> str:
    if not row.imported:
        return "blank" if row.source == Source.BLANK else "uncoded"
    code = selection.places[row.subsample_id].codes.get(row.code)
    return "missing" if code and code.missing else "scored"


def _leave_out_history(spool: sqlite3.Connection) -> int:
    """It leaves out whole people, since a cell that was taken from a row would pass for not administered.

    A batch is a partly coded delivery, and all its people stay, if enough of those with scores have uncoded responses
    too. In any other batch with scores, the people stay who have an uncoded response, or nothing but blanks beside
    such people.
    """
    spool.executescript(
        """
        CREATE TABLE people AS SELECT batch, person, max(arrival = 'scored') AS scored,
            max(arrival = 'uncoded') AS uncoded, min(arrival = 'blank') AS blank FROM cells GROUP BY batch, person;
        CREATE TABLE batches AS SELECT batch, sum(scored) AS scored, sum(uncoded) AS uncoded,
            sum(scored AND uncoded AND person <> '') AS both FROM people GROUP BY batch;
        """
    )
    return spool.execute(
        """
        DELETE FROM cells WHERE arrival <> 'uncoded' AND (batch, person) IN (
            SELECT batch, person FROM people p JOIN batches b USING (batch)
            WHERE b.both < ? * b.scored AND (person = '' OR NOT (p.uncoded OR p.blank AND b.uncoded)))
        """,
        [_PARTLY_CODED],
    ).rowcount


def _column(item: Item) -> MatrixItem:
    codes = item.codes.all()
    highest = max((code.score for code in codes if code.score is not None and not code.retired), default=0)
    return MatrixItem(item.key, " ".join((item.stem or item.key).split()), list(map(spec_of, codes)), highest)


def _merged_scores(items: list[Item]) -> dict[tuple[str, int], float]:
    """By item and batch, the highest score of the merged codes that it still holds, as a closed batch does."""
    return {
        (item.key, batch): code.score
        for item in items
        for code in item.codes.all()  # lowest first
        if code.retired and code.score is not None
        for batch in uses_of(code).values_list("batch", flat=True).distinct()
    }


def _account_for_history(selection: ExportScope, left_out: int, anything_else: bool) -> None:
    advice = f"To have them, include history{flag('--history')}."
    note = f"Responses left out because they arrived coded: {left_out:,}. {advice}"
    if left_out and anything_else:
        selection.result.warnings.append(note)
    elif left_out:
        raise OmethiError(_("The matrix would be empty. %(note)s") % {"note": note})
    elif not anything_else:
        raise OmethiError(_("The matrix would be empty: no response matches the filters."))


def _people(spool: sqlite3.Connection, selection: ExportScope) -> Iterator[Person]:
    request, result = selection.request, selection.result
    batches = {batch.pk: batch.name for batch in selection.batches}
    # The scope has also counted the history and the attempts that the matrix leaves out.
    twice = result.waiting = result.provisional = result.unconfirmed = result.amended = 0
    examples: list[str] = []
    merged = _merged_scores(selection.items)
    for person, rows in groupby(spool.execute("SELECT * FROM cells ORDER BY person, rowid"), itemgetter(0)):
        cells: dict[str, tuple[CodeSpec | None, int, bool, bool, bool]] = {}
        about: dict[str, Cell] = {}
        for _person, subsample, code, batch, subgroups, _arrived, provisional, unconfirmed, amended in rows:
            place = selection.places[subsample]
            if place.item in cells:
                twice += 1
                if len(examples) < 3:
                    names = " and ".join(dict.fromkeys((batches[cells[place.item][1]], batches[batch])))
                    examples.append(f"{excerpt(person)} on {place.item} (batch {names})")
                if request.attempt == "first":
                    continue
            cells[place.item] = place.codes.get(code), batch, provisional, unconfirmed, amended
            if request.keep:
                own = {"language": place.language} | json.loads(subgroups)
                about = about | own if request.attempt == "last" else own | about
        codes = {item: cell[0] for item, cell in cells.items()}
        highest = {item: merged[item, cell[1]] for item, cell in cells.items() if (item, cell[1]) in merged}
        result.rows += 1
        for code, _batch, provisional, unconfirmed, amended in cells.values():
            result.waiting += code is None
            result.provisional += provisional
            result.unconfirmed += unconfirmed
            result.amended += amended
        yield Person(
            person,
            [about.get(name, None if name == "sampling_weight" else "") for name in request.keep],
            codes,
            highest,
        )
    if twice and not request.attempt:
        raise OmethiError(
            _(
                "A matrix has one cell for a person and an item, but %(twice)s responses are a person's second "
                "answer to an item, such as %(examples)s. Choose the first or the last attempt%(flag)s, "
                "or export one batch or language at a time."
            )
            % {"flag": flag("--attempt first|last"), "twice": f"{twice:,}", "examples": "; ".join(examples)}
        )
    if twice:
        note = _("Answers left out because the person's %(attempt)s attempt was taken: %(twice)s.")
        result.warnings.append(note % {"attempt": request.attempt, "twice": f"{twice:,}"})
