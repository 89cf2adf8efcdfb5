"""Regroups responses by person, on disk, for the matrix layouts."""

import json
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from itertools import groupby
from operator import itemgetter

from scoring.errors import OmethiError
from scoring.services.exports.selection import Selection, subgroups_of
from scoring.tables.codes import CodeSpec
from scoring.tables.matrices import Matrix, MatrixItem, Person
from scoring.tables.problems import excerpt, listing


@contextmanager
def matrix_of(selection: Selection) -> Iterator[Matrix]:
    """People stand in the order of their ids, and items in the order in which they were added."""
    keep, known = selection.request.keep, ["language", *subgroups_of(selection.batches)]
    for name in keep:
        if name not in known:
            raise OmethiError(f"There is no subgroup {excerpt(name)}. A matrix can keep {listing(known)}.")
    with closing(sqlite3.connect("")) as spool:  # a nameless database is a temporary file
        spool.execute("CREATE TABLE cells (person, subsample, code, batch, about)")
        nameless = 0
        for batch, chunk in selection.chunks("person_id", *(["subgroups"] if keep else [])):
            nameless += sum(not row.person_id for row in chunk)
            spool.executemany(
                "INSERT INTO cells VALUES (?, ?, ?, ?, ?)",
                [
                    (r.person_id, r.subsample_id, r.code, batch.pk, json.dumps(r.subgroups) if keep else "")
                    for r in chunk
                ],
            )
        if nameless:
            raise OmethiError(
                f"A matrix has one row a person, and {nameless:,} responses have no person_id. "
                "Export the long layout, or only the batches that have person ids (--batch)."
            )
        answered = {selection.places[pk].item for (pk,) in spool.execute("SELECT DISTINCT subsample FROM cells")}
        _account_for_history(selection, bool(answered))
        items = [
            MatrixItem(item.key, " ".join((item.stem or item.key).split()), _codes(selection, item.key))
            for item in selection.items
            if item.key in answered
        ]
        yield Matrix(items, _people(spool, selection), keep, selection.request.zero)


def _codes(selection: Selection, item: str) -> list[CodeSpec]:
    return list(next(place for place in selection.places.values() if place.item == item).codes.values())


def _account_for_history(selection: Selection, anything_else: bool) -> None:
    left_out = f"{selection.history_left_out:,} responses that arrived coded were left out as history"
    if selection.history_left_out and anything_else:
        selection.result.warnings.append(f"{left_out}. To have them, ask for history (--history).")
    elif selection.history_left_out:
        raise OmethiError(f"The matrix would be empty: {left_out}. To have them, ask for history (--history).")
    elif not anything_else:
        raise OmethiError("The matrix would be empty: no response matches the filters.")


def _people(spool: sqlite3.Connection, selection: Selection) -> Iterator[Person]:
    keep, batches = selection.request.keep, {batch.pk: batch.name for batch in selection.batches}
    twice, examples = 0, []
    for person, cells in groupby(spool.execute("SELECT * FROM cells ORDER BY person, rowid"), itemgetter(0)):
        codes: dict[str, CodeSpec | None] = {}
        origins: dict[str, int] = {}
        about: dict[str, str] = {}
        for _, subsample, code, batch, subgroups in cells:
            place = selection.places[subsample]
            if place.item in codes:
                twice += 1
                if len(examples) < 3:
                    names = " and ".join(dict.fromkeys((batches[origins[place.item]], batches[batch])))
                    examples.append(f"{excerpt(person)} on {place.item} (batch {names})")
            if code and code not in place.codes:
                raise OmethiError(f"The codes of item {place.item} changed during the export. Export again.")
            codes[place.item], origins[place.item] = place.codes.get(code), batch
            if keep:
                about = {"language": place.language} | (json.loads(subgroups) or {}) | about
        selection.result.rows += 1
        yield Person(person, [about.get(name, "") for name in keep], codes)
    if twice:
        raise OmethiError(
            f"A matrix has one cell for a person and an item, but {twice:,} responses are a person's second answer "
            f"to an item, such as {'; '.join(examples)}. Export one batch or language at a time, or the long layout."
        )
