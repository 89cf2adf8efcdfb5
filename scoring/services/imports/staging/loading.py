"""Copies staged responses into a batch that no reader sees yet, in short transactions."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

from django.db import connection, transaction
from django.db.backends.utils import CursorWrapper

from scoring.cascade.records import UNROUTED_RANK, Missing, Progress
from scoring.models import Batch, Decision, Purpose, Rating, Response
from scoring.services.bulk import insert_rows
from scoring.services.imports.catalogue import Catalogue
from scoring.services.imports.staging.rows import StagedRows
from scoring.services.turns import in_turns

Copier = Callable[[str], object]

CHUNK = 400
_RESPONSES, _RATINGS, _DECISIONS = (model._meta.db_table for model in (Response, Rating, Decision))
_WAITS = "(s.source = '' AND s.missing = '')"
_VALUES = {
    "subsample_id": "t.subsample_id",
    "batch_id": "t.batch_id",
    "external_id": "s.response_id",
    "person_id": "s.person_id",
    "text": "s.text",
    "context": "s.context",
    "subgroups": "nullif(s.subgroups, '')",
    "draw": "l.draw",
    "imported": "s.source = 'imported'",
    "carried": "s.source NOT IN ('', 'imported', 'blank')",
    "in_sample": "s.sampled AND s.copy_of = ''",
    "copy_of": "s.copy_of",
    "excluded": "s.copy_of <> ''",
    "code": "CASE s.missing WHEN '' THEN s.code"
    " ELSE (SELECT b.code FROM blank b WHERE b.subsample = s.subsample AND b.missing = s.missing) END",
    "source": "CASE s.missing WHEN '' THEN s.source ELSE 'blank' END",
    "confidence": "CAST(nullif(s.confidence, '') AS REAL)",
    "reason": f"CASE WHEN {_WAITS} THEN 'untrained' ELSE '' END",
    "wanted": _WAITS,
    "rank": f"CASE WHEN {_WAITS} THEN {UNROUTED_RANK} + l.draw ELSE 0 END",
}
"""Each column of a new response, in terms of the stage's tables."""
_STAGED = (
    "FROM line l CROSS JOIN staged s ON s.place = l.place CROSS JOIN target t ON t.subsample = s.subsample"
    " WHERE l.turn > {0} AND l.turn <= {1}"
)
# Adding 0 keeps the planner on the range of new ids. By the batch's index it would read the whole batch each time.
_NEW = "r.id > %s AND r.batch_id + 0 = %s"
_ONE_RESPONSE = f"SELECT id FROM {_RESPONSES} WHERE subsample_id = %s AND external_id = %s"


def load(batch: Batch, stage: StagedRows, size: int, catalogue: Catalogue, progress: Progress) -> None:
    _aim(stage, batch, catalogue)
    done = 0
    with _copier(stage) as copy:
        for turn in in_turns(range(size), CHUNK):
            with transaction.atomic(), connection.cursor() as cursor:
                for rows in turn:
                    _insert(cursor, copy, stage, batch, _STAGED.format(done, done + len(rows)))
                    done += len(rows)
            progress(done / size, f"Stored {done:,} responses")


def _insert(cursor: CursorWrapper, copy: Copier, stage: StagedRows, batch: Batch, chunk: str) -> None:
    named = stage.db.execute(
        "SELECT t.subsample_id, s.response_id, s.rater, s.first_code, s.second_code"
        f" {chunk} AND s.source = 'imported' AND (s.rater <> '' OR s.second_code <> '')"
    ).fetchall()
    cursor.execute(f"SELECT coalesce(max(id), 0) FROM {_RESPONSES}")
    new = [cursor.fetchone()[0], batch.pk]
    copy(f"SELECT {', '.join(_VALUES.values())} {chunk} ORDER BY l.turn")
    _record(cursor, new)
    _add_raters(cursor, named)


def second_ratings(first_code: str, second_code: str) -> list[tuple[str, str]]:
    """The codes and purposes of the ratings under score_1 and score_2, which only measure people's agreement."""
    ratings = ((first_code, Purpose.RELIABILITY.value), (second_code, Purpose.SECOND.value))
    return [rating for rating in ratings if rating[0] and second_code]


def _aim(stage: StagedRows, batch: Batch, catalogue: Catalogue) -> None:
    """Tells the stage the site's ids, and each item's codes for blank responses."""
    stage.line_up()
    stage.db.executescript(
        "CREATE TABLE target (subsample INTEGER PRIMARY KEY, subsample_id, batch_id);"
        "CREATE TABLE blank (subsample, missing, code, PRIMARY KEY (subsample, missing))"
    )
    for (item, language), number in stage.subsamples.items():
        stage.db.execute(
            "INSERT INTO target VALUES (?, ?, ?)", (number, catalogue.subsamples[item, language].pk, batch.pk)
        )
        for kind in (kind for kind in Missing if (item, kind) in stage.blanks):
            stage.db.execute("INSERT INTO blank VALUES (?, ?, ?)", (number, kind, catalogue.blank_code(item, kind)))
    stage.db.commit()


@contextmanager
def _copier(stage: StagedRows) -> Iterator[Copier]:
    """The quickest way in this database to insert what a query on the stage selects."""
    # Inside a caller's transaction, the stage could not be detached again.
    if connection.vendor == "postgresql" or connection.in_atomic_block:
        yield lambda query: insert_rows(Response, list(_VALUES), stage.db.execute(query).fetchall())
        return
    with connection.cursor() as cursor:
        cursor.execute("ATTACH DATABASE %s AS stage", [str(stage.path)])
        try:
            yield lambda query: cursor.execute(f"INSERT INTO {_RESPONSES} ({', '.join(_VALUES)}) {query}")
        finally:
            cursor.execute("DETACH DATABASE stage")


def _record(cursor: CursorWrapper, new: list[int]) -> None:
    cursor.execute(
        f"INSERT INTO {_RATINGS} (response_id, code, purpose)"
        f" SELECT r.id, r.code, 'imported' FROM {_RESPONSES} r WHERE {_NEW} AND r.imported",
        new,
    )
    cursor.execute(
        f"INSERT INTO {_DECISIONS} (response_id, code, source, confidence, rating_id)"
        f" SELECT r.id, r.code, r.source, r.confidence, (SELECT g.id FROM {_RATINGS} g WHERE g.response_id = r.id)"
        f" FROM {_RESPONSES} r WHERE {_NEW} AND r.source <> ''",
        new,
    )


def _add_raters(cursor: CursorWrapper, rows: list[tuple[int, str, str, str, str]]) -> None:
    if names := [(rater, subsample, key) for subsample, key, rater, _, _ in rows if rater]:
        cursor.executemany(f"UPDATE {_RATINGS} SET rater_name = %s WHERE response_id = ({_ONE_RESPONSE})", names)
    if seconds := [(*rating, *row[:2]) for row in rows for rating in second_ratings(*row[3:])]:
        cursor.executemany(
            f"INSERT INTO {_RATINGS} (code, purpose, response_id) VALUES (%s, %s, ({_ONE_RESPONSE}))", seconds
        )
