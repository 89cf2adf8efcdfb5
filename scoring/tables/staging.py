"""Holds a file's checked responses on disk, so that an import of any size is judged whole before it lands."""

import hashlib
import json
import random
import sqlite3
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from scoring.cascade.records import Missing, Progress, Source
from scoring.tables.names import tidy
from scoring.tables.problems import excerpt
from scoring.tables.responses import ResponseReader

_CHUNK = 5_000
_PLAIN = {None: "", **{member: member.value for member in (*Source, *Missing)}}
"""sqlite3 binds a plain string several times faster than a subclass."""


class Staged(NamedTuple):
    """A response that is ready to be stored. A tuple, since millions are made."""

    place: int
    row: int
    response_id: str
    person_id: str
    text: str
    context: str
    code: str
    source: str
    rater: str
    sampled: int
    confidence: float | None
    missing: str
    """For a blank response without a code, the kind of missing that it is."""
    first_code: str
    second_code: str
    subgroups: str
    """As JSON."""
    draw: float


class Stage:
    """The responses of one file, by item and language."""

    def __init__(self, folder: Path) -> None:
        self._db = sqlite3.connect(folder / "stage.sqlite3")
        self._db.executescript(
            "PRAGMA journal_mode=OFF; PRAGMA synchronous=OFF; PRAGMA cache_size=-64000;"
            "CREATE TABLE staged (place INTEGER PRIMARY KEY, subsample, row, response_id, person_id, text, context,"
            " code, source, rater, sampled, confidence, missing, first_code, second_code, subgroups, anonymous)"
        )
        self.subsamples: dict[tuple[str, str], int] = {}
        self.blanks: set[tuple[str, Missing]] = set()
        """The items with blank responses, and the kinds of missing that those are."""
        self.size = 0
        """The highest place."""
        self.repeats = 0
        """Rows that were dropped because an earlier row says just the same."""
        self.digest = ""
        """Of what the table says, whatever its format, encoding or column names."""

    def close(self) -> None:
        self._db.close()

    def fill(self, reader: ResponseReader, progress: Progress) -> None:
        digest = hashlib.sha256()
        rows = self._rows(reader)
        while chunk := list(islice(rows, _CHUNK)):
            # Neither the row's number nor the columns that are kept make it another response.
            digest.update(json.dumps([(row[0], *row[2:7]) for row in chunk]).encode())
            self._db.executemany(f"INSERT INTO staged VALUES (NULL{',?' * 16})", chunk)
            self.size += len(chunk)
            progress(reader.table.grid.share_read, f"Checked {self.size:,} responses")
        digest.update(json.dumps(list(self.subsamples)).encode())
        self.digest = digest.hexdigest()
        self._db.execute("CREATE INDEX by_id ON staged (subsample, response_id)")
        self._drop_repeats(reader)

    def chunks(self, item: str, language: str, size: int) -> Iterator[list[Staged]]:
        """One subsample's responses in the file's order, with the same ids and draws at every reading."""
        draws = random.Random(f"{self.digest} {item} {language}")
        prefix = self.digest[:12]
        cursor = self._db.execute(
            "SELECT place, row, iif(response_id = '', ?1 || '-' || iif(anonymous, anonymous, place), response_id),"
            " iif(anonymous, ?1 || '-' || anonymous, person_id), text, context, code, source, rater, sampled,"
            " confidence, missing, first_code, second_code, subgroups FROM staged"
            " WHERE place IN (SELECT place FROM staged WHERE subsample = ?2) ORDER BY place",
            (prefix, self.subsamples[item, language]),
        )
        while rows := cursor.fetchmany(size):
            yield [Staged(*row, draws.random()) for row in rows]  # type: ignore[call-arg]

    def origins(self) -> Iterator[tuple[int, str, str]]:
        """Each response's place, source and kind of missing."""
        return self._db.execute("SELECT place, source, missing FROM staged")

    def has_text(self) -> bool:
        return bool(self._db.execute("SELECT 1 FROM staged WHERE text <> '' LIMIT 1").fetchone())

    def _rows(self, reader: ResponseReader) -> Iterator[tuple]:
        numbers, keep = self.subsamples, reader.mapping.keep
        encoded: dict[tuple[str, ...], str] = {(): "{}"}
        for entry, item, language, response_id, person_id, code, source, sampled, confidence in reader:
            subgroups = encoded.get(entry.subgroups)
            if subgroups is None:
                named = {name: tidy(cell) for name, cell in zip(keep, entry.subgroups, strict=True) if cell.strip()}
                subgroups = json.dumps(named)
                if len(encoded) < _CHUNK:
                    encoded[entry.subgroups] = subgroups
            missing = None
            if not code and not entry.text.strip():
                missing = entry.missing or Missing.OMITTED
                self.blanks.add((item, missing))
            subsample = numbers.setdefault((item, language), len(numbers))
            yield (
                subsample, entry.row, response_id, person_id, entry.text, entry.context, code, _PLAIN[source],
                entry.rater and tidy(entry.rater), int(sampled), confidence, _PLAIN[missing],
                entry.score_1 and reader.second_code(item, entry.score_1),
                entry.score_2 and reader.second_code(item, entry.score_2), subgroups, entry.anonymous,
            )  # fmt: skip

    def _drop_repeats(self, reader: ResponseReader) -> None:
        names = list(self.subsamples)
        self._db.execute("CREATE TABLE repeated (place)")
        repeats = self._db.execute(
            "SELECT later.place, later.row, first.row, later.subsample, later.response_id,"
            " (later.text, later.context, later.person_id) = (first.text, first.context, first.person_id),"
            " later.code = first.code"
            " FROM (SELECT subsample, response_id, min(place) AS place FROM staged WHERE response_id > ''"
            "       GROUP BY subsample, response_id HAVING count(*) > 1) AS twice"
            " CROSS JOIN staged AS first ON first.place = twice.place"
            " CROSS JOIN staged AS later ON later.subsample = twice.subsample"
            "  AND later.response_id = twice.response_id AND later.place > twice.place"
        )
        for place, row, first_row, subsample, response_id, same_text, same_code in repeats:
            self._db.execute("INSERT INTO repeated VALUES (?)", (place,))
            if same_text and same_code:
                self.repeats += 1
            else:
                reader.problems.add(
                    row,
                    f"response_id {excerpt(response_id)} of item {names[subsample][0]} is also in row {first_row}, "
                    f"with another {'code' if same_text else 'text or person'}. Keep one, or give each its own id.",
                )
        self._db.execute("DELETE FROM staged WHERE place IN repeated")
