"""Writes staged responses into a batch that no reader sees yet, in short transactions."""

import time
from collections.abc import Iterator
from itertools import islice

from django.db import connection, transaction
from django.db.backends.utils import CursorWrapper

from scoring.cascade.records import COMPONENTS, UNROUTED_RANK, Missing, Progress
from scoring.models import Batch, Decision, Purpose, Rating, Response
from scoring.services.imports.catalogue import Catalogue
from scoring.services.imports.comparison import Comparison, Fate
from scoring.tables.staging import Staged

CHUNK = 4_000
_RESPONSES, _RATINGS, _DECISIONS = (model._meta.db_table for model in (Response, Rating, Decision))
_COLUMNS = (
    "subsample_id, batch_id, external_id, person_id, text, context, subgroups, draw,"
    " imported, carried, in_sample, code, source, confidence, reason, wanted, rank"
)
# Adding 0 keeps the planner on the range of new ids. By the batch's index it would read the whole batch each time.
_NEW = "r.id > %s AND r.batch_id + 0 = %s"
_MACHINES = frozenset(map(str, COMPONENTS))

Line = tuple[tuple, Staged]


def load(batch: Batch, comparison: Comparison, catalogue: Catalogue, progress: Progress) -> None:
    lines = _lines(batch, comparison, catalogue)
    done = 0
    while chunk := list(islice(lines, CHUNK)):
        with transaction.atomic(), connection.cursor() as cursor:
            _write(cursor, batch.pk, chunk)
        done += len(chunk)
        progress(done / comparison.result.added, f"Stored {done:,} responses")
        if len(chunk) == CHUNK:
            let_others_write()


def let_others_write() -> None:
    """SQLite's waiting writers poll for the lock, and would not find a short gap."""
    if connection.vendor == "sqlite":
        time.sleep(0.01)


def _lines(batch: Batch, comparison: Comparison, catalogue: Catalogue) -> Iterator[Line]:
    fates, skipped, renamed, batch_id = comparison.fates, int(Fate.SKIPPED), int(Fate.RENAMED), batch.pk
    for item, language in comparison.stage.subsamples:
        subsample_id, scheme = catalogue.subsamples[item, language].pk, catalogue.schemes[item]
        for rows in comparison.stage.chunks(item, language, CHUNK):
            for row in rows:
                if (fate := fates[row.place]) == skipped:
                    continue
                source = row.source
                if source == "imported":
                    state: tuple = (True, False, bool(row.sampled), row.code, source, None, "", 0, 0.0)
                elif source:
                    state = (False, source in _MACHINES, False, row.code, source, row.confidence, "", 0, 0.0)
                elif row.missing:
                    state = (False, False, False, scheme.code_for(Missing(row.missing)), "blank", None, "", 0, 0.0)
                else:
                    state = (False, False, False, "", "", None, "untrained", 1, UNROUTED_RANK + row.draw)
                external_id = comparison.other_id(row) if fate == renamed else row.response_id
                subgroups = None if row.subgroups == "{}" else row.subgroups
                about = (subsample_id, batch_id, external_id, row.person_id, row.text, row.context, subgroups, row.draw)
                yield about + state, row


def _write(cursor: CursorWrapper, batch_id: int, chunk: list[Line]) -> None:
    cursor.execute(f"SELECT coalesce(max(id), 0) FROM {_RESPONSES}")
    new = [cursor.fetchone()[0], batch_id]
    if connection.vendor == "postgresql":
        with cursor.cursor.copy(f"COPY {_RESPONSES} ({_COLUMNS}) FROM STDIN") as copy:
            for values, _ in chunk:
                copy.write_row(values)
    else:
        places = ", ".join(["%s"] * len(chunk[0][0]))
        cursor.executemany(f"INSERT INTO {_RESPONSES} ({_COLUMNS}) VALUES ({places})", [values for values, _ in chunk])
    if any(row.rater or row.second_code for _, row in chunk):
        cursor.execute(f"SELECT r.id FROM {_RESPONSES} r WHERE {_NEW} ORDER BY r.id", new)
        ratings = [
            (response_id, *rating)
            for (response_id,), (_, row) in zip(cursor.fetchall(), chunk, strict=True)
            for rating in ratings_of(row)
        ]
        cursor.executemany(
            f"INSERT INTO {_RATINGS} (response_id, code, purpose, rater_name) VALUES (%s, %s, %s, %s)", ratings
        )
    else:
        cursor.execute(
            f"INSERT INTO {_RATINGS} (response_id, code, purpose)"
            f" SELECT r.id, r.code, 'imported' FROM {_RESPONSES} r WHERE {_NEW} AND r.imported",
            new,
        )
    cursor.execute(
        f"INSERT INTO {_DECISIONS} (response_id, code, source, confidence, rating_id)"
        " SELECT r.id, r.code, r.source, r.confidence,"
        f" (SELECT g.id FROM {_RATINGS} g WHERE g.response_id = r.id AND g.purpose = 'imported')"
        f" FROM {_RESPONSES} r WHERE {_NEW} AND r.source <> ''",
        new,
    )


def ratings_of(row: Staged) -> list[tuple[str, str, str]]:
    """The code, purpose and rater's name of each rating that a row of history brings."""
    if row.source != "imported":
        return []
    ratings = [(row.code, Purpose.IMPORTED.value, row.rater)]
    if row.second_code and row.first_code:
        ratings.append((row.first_code, Purpose.RELIABILITY.value, ""))
    if row.second_code:
        ratings.append((row.second_code, Purpose.SECOND.value, ""))
    return ratings
