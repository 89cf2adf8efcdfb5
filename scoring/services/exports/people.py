"""Regroups responses by person, on disk, for the matrix layouts."""

import json
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from itertools import groupby
from operator import itemgetter

from django.utils.translation import gettext as _

from scoring.errors import OmethiError
from scoring.models import Batch
from scoring.services.exports.selection import ExportScope, is_final, subgroups_of
from scoring.tables.codes import CodeSpec
from scoring.tables.problems import excerpt, listing
from scoring.tables.writing.matrices import Matrix, MatrixItem, Person


@contextmanager
def matrix_of(selection: ExportScope) -> Iterator[Matrix]:
    """People stand in the order of their ids, and items in the order in which they were added."""
    keep, known = selection.request.keep, ["language", *subgroups_of(selection.batches)]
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
                    "layout, or only the batches that have person ids (--batch)."
                )
                % {"nameless": f"{nameless:,}"}
            )
        answered = {selection.places[pk].item for (pk,) in spool.execute("SELECT DISTINCT subsample FROM cells")}
        _account_for_history(selection, left_out, bool(answered))
        items = [
            MatrixItem(item.key, " ".join((item.stem or item.key).split()), _codes(selection, item.key))
            for item in selection.items
            if item.key in answered
        ]
        yield Matrix(items, _people(spool, selection), keep, selection.request.zero)


def _fill(spool: sqlite3.Connection, selection: ExportScope) -> int:
    """Returns how many responses were left out as history.

    A delivery system codes omissions itself. Such missing codes are no history where they came with the person's
    uncoded responses, or in a batch without scored history: without them an omission would pass for not administered.
    """
    keep, left_out, scored_batches = selection.request.keep, 0, set()
    spool.execute("CREATE TABLE cells (person, subsample, code, batch, about, history)")
    for batch, chunk in selection.chunks("person_id", *(["subgroups"] if keep else []), history=True):
        cells = []
        for row in chunk:
            history = int(row.imported and not selection.request.history)
            code = selection.places[row.subsample_id].codes.get(row.code)
            if history and not (code and code.missing):
                left_out += 1
                selection.result.provisional -= not is_final(batch, row)
                scored_batches.add(batch)
            else:
                about = json.dumps(row.subgroups) if keep else ""
                cells.append((row.person_id, row.subsample_id, row.code, batch.pk, about, history))
        spool.executemany("INSERT INTO cells VALUES (?, ?, ?, ?, ?, ?)", cells)
    for batch in scored_batches:
        dropped = spool.execute(
            "DELETE FROM cells WHERE history AND batch = :batch"
            " AND person NOT IN (SELECT person FROM cells WHERE batch = :batch AND NOT history)",
            {"batch": batch.pk},
        ).rowcount
        left_out += dropped
        selection.result.provisional -= 0 if batch.state == Batch.State.CLOSED else dropped
    return left_out


def _codes(selection: ExportScope, item: str) -> list[CodeSpec]:
    return list(next(place for place in selection.places.values() if place.item == item).codes.values())


def _account_for_history(selection: ExportScope, left_out: int, anything_else: bool) -> None:
    note = f"Responses left out because they arrived coded: {left_out:,}. To have them, include history (--history)."
    if left_out and anything_else:
        selection.result.warnings.append(note)
    elif left_out:
        raise OmethiError(_("The matrix would be empty. %(note)s") % {"note": note})
    elif not anything_else:
        raise OmethiError(_("The matrix would be empty: no response matches the filters."))


def _people(spool: sqlite3.Connection, selection: ExportScope) -> Iterator[Person]:
    keep, batches = selection.request.keep, {batch.pk: batch.name for batch in selection.batches}
    twice = 0
    examples: list[str] = []
    for person, cells in groupby(spool.execute("SELECT * FROM cells ORDER BY person, rowid"), itemgetter(0)):
        codes: dict[str, CodeSpec | None] = {}
        origins: dict[str, int] = {}
        about: dict[str, str] = {}
        for _person, subsample, code, batch, subgroups, _place in cells:
            place = selection.places[subsample]
            if place.item in codes:
                twice += 1
                if len(examples) < 3:
                    names = " and ".join(dict.fromkeys((batches[origins[place.item]], batches[batch])))
                    examples.append(f"{excerpt(person)} on {place.item} (batch {names})")
            codes[place.item], origins[place.item] = place.codes.get(code), batch
            if keep:
                about = {"language": place.language} | (json.loads(subgroups) or {}) | about
        selection.result.rows += 1
        yield Person(person, [about.get(name, "") for name in keep], codes)
    if twice:
        raise OmethiError(
            _(
                "A matrix has one cell for a person and an item, but %(twice)s responses are a person's second "
                "answer to an item, such as %(examples)s. Export one batch or language at a time, or the long "
                "layout."
            )
            % {"twice": f"{twice:,}", "examples": "; ".join(examples)}
        )
