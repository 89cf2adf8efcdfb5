"""Holds a file's checked responses on disk, so that an import of any size is judged whole before it lands."""

import hashlib
import json
import random
import sqlite3
from collections.abc import Iterable, Iterator, Mapping
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from scoring.cascade.records import Missing, Progress, Source
from scoring.tables.names import fold, tidy
from scoring.tables.problems import excerpt
from scoring.tables.reading.mapping import RawResponse
from scoring.tables.reading.responses import ResponseReader
from scoring.tables.repeats.entries import Written, text_key

LOOKUP = 2_000
"""How many values one query asks for."""
_CHUNK = 5_000
_PLAIN = {None: "", **{member: member.value for member in (*Source, *Missing)}}
"""sqlite3 binds a plain string several times faster than None or a subclass."""
_CONTENT = ("response_id", "person_id", "text", "context", "code")
"""With the item and the language, what makes a response. Neither its row's number nor the kept columns do."""
_OTHERS = ("source", "rater", "confidence", "missing", "first_code", "second_code", "subgroups")
_NUMBERS = ("subsample", "row", "sampled", "anonymous")
_COLUMNS = (*_CONTENT, *_OTHERS, *_NUMBERS)


class StagedRow(NamedTuple):
    """A response with its final ids. A tuple, since millions are made."""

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
    missing: str
    """For a blank response without a code, the kind of missing that it is."""
    first_code: str
    second_code: str
    subgroups: str
    """As JSON, or empty."""


def derived_prefix(digest: str) -> str:
    """How the ids begin that a table without any is given."""
    return f"{digest[:12]}-"


def _lacks_blind_code(entry: RawResponse, code: str, sampled: bool) -> bool:
    """A lead may have seen the machine's code before ruling, and disputed responses are the hard ones."""
    if code:
        return sampled and fold(entry.source) == Source.ADJUDICATION
    return fold(entry.sampled) == "true" and bool(entry.text.strip())


class StagedRows:
    """The responses of one file, in the table `staged` of a database of their own."""

    def __init__(self, folder: Path) -> None:
        self.path = folder / "stage.sqlite3"
        self.db = sqlite3.connect(self.path)
        columns = ", ".join(f"{name} DEFAULT {0 if name in _NUMBERS else repr('')}" for name in _COLUMNS)
        columns += ", copy_of DEFAULT ''"
        self.db.executescript(
            "PRAGMA journal_mode=OFF; PRAGMA synchronous=OFF; PRAGMA cache_size=-64000;"
            f"CREATE TABLE staged (place INTEGER PRIMARY KEY, {columns})"
        )
        self.subsamples: dict[tuple[str, str], int] = {}
        """The number that stands for each item and language."""
        self.blanks: set[tuple[str, Missing]] = set()
        """The items with blank responses, and the kinds of missing that those are."""
        self.broken_samples: set[int] = set()
        """The subsamples whose random sample has a member without its first blind code."""
        self.size = 0
        self.has_text = False
        self.repeats = 0
        """Rows that were dropped because an earlier row says just the same."""
        self.derived = False
        """Whether any row came without an id."""
        self.digest = ""
        """Of what the table says, whatever its format, encoding or column names."""

    def close(self) -> None:
        self.db.close()

    def fill(self, reader: ResponseReader, progress: Progress) -> None:
        digest = hashlib.sha256()
        rows = self._rows(reader)
        while chunk := list(islice(rows, _CHUNK)):
            columns = dict(zip(_COLUMNS, zip(*chunk, strict=True), strict=True))
            for name in _CONTENT:
                digest.update("\0".join((*columns[name], "")).encode())
            digest.update(repr(columns["subsample"]).encode())
            # Most files fill few of the columns, and binding the empty ones would double the time.
            filled = {name: cells for name, cells in columns.items() if name == "row" or any(cells)}
            statement = f"INSERT INTO staged ({', '.join(filled)}) VALUES ({', '.join('?' * len(filled))})"
            self.db.executemany(statement, zip(*filled.values(), strict=True))
            self.size, self.has_text = self.size + len(chunk), self.has_text or "text" in filled
            progress(reader.table.grid.share_read, f"Checked {self.size:,} responses")
        digest.update(json.dumps(list(self.subsamples)).encode())
        self.digest = digest.hexdigest()
        if broken := ", ".join(map(str, self.broken_samples)):
            self.db.execute(f"UPDATE staged SET sampled = 0 WHERE subsample IN ({broken})")
        self._follow_renamed_items({name: scheme.item for name, scheme in reader.schemes.items()})
        self._derive_ids()
        self.db.execute("CREATE INDEX by_id ON staged (subsample, response_id)")
        self._drop_repeats(reader)

    def places(self, item: str, language: str) -> dict[str, int]:
        """Where each of a subsample's responses is, by its id."""
        number = self.subsamples[item, language]
        return dict(self.db.execute("SELECT response_id, place FROM staged WHERE subsample = ?", (number,)))

    def without_ids(self, item: str, language: str) -> Iterable[tuple[int, str, str, str, int]]:
        """A subsample's rows with a derived id, in order: place, person, text, context, and whether it is history."""
        return self.db.execute(
            "SELECT place, CASE anonymous WHEN 0 THEN person_id ELSE '' END, text, context, source = 'imported'"
            " FROM staged WHERE subsample = ? AND response_id GLOB ? ORDER BY place",
            (self.subsamples[item, language], f"{derived_prefix(self.digest)}*"),
        )

    def adopt(self, ids: Iterable[tuple[str, str, int]]) -> None:
        """Gives the row at each place a response id and a person id."""
        self.db.executemany("UPDATE staged SET response_id = ?, person_id = ? WHERE place = ?", ids)

    def at(self, places: Iterable[int]) -> list[StagedRow]:
        chosen = ", ".join(map(str, places))
        rows = self.db.execute(f"SELECT {', '.join(StagedRow._fields)} FROM staged WHERE place IN ({chosen})")
        return list(map(StagedRow._make, rows))

    def written(self, item: str, language: str) -> list[Written]:
        """A subsample's rows in their order, but for known copies."""
        rows = self.db.execute(
            "SELECT place, response_id, person_id, text, context, CASE source WHEN 'imported' THEN code ELSE '' END"
            " FROM staged WHERE subsample = ? AND copy_of = '' ORDER BY place",
            (self.subsamples[item, language],),
        )
        return [
            Written(place, name, person, text_key(text, context), code)
            for place, name, person, text, context, code in rows
        ]

    def mark_copies(self, originals: Iterable[tuple[str, int]]) -> None:
        """Gives the row at each place the id of the response that it repeats."""
        self.db.executemany("UPDATE staged SET copy_of = ? WHERE place = ?", originals)

    def drop(self, places: Iterable[int]) -> None:
        self.db.executemany("DELETE FROM staged WHERE place = ?", ((place,) for place in places))

    def drop_all(self) -> int:
        return self.db.execute("DELETE FROM staged").rowcount

    def follow_merges(self, merges: Mapping[str, Mapping[str, str]]) -> None:
        """Replaces each item's merged codes with those that they were merged into."""
        for (item, _), number in self.subsamples.items():
            for old, new in merges.get(item, {}).items():
                for column in ("code", "first_code", "second_code"):
                    statement = f"UPDATE staged SET {column} = ? WHERE subsample = ? AND {column} = ?"
                    self.db.execute(statement, (new, number, old))

    def other_id(self, response_id: str) -> str:
        """The id for a row that is added beside a stored response with its own."""
        return f"{response_id}~{self.digest[:8]}"

    def rename(self, rows: Iterable[StagedRow]) -> None:
        renamed = [(self.other_id(row.response_id), row.place) for row in rows]
        self.db.executemany("UPDATE staged SET response_id = ? WHERE place = ?", renamed)

    def origins(self) -> dict[str, int]:
        """How many responses have each source, and under "" how many are to be coded."""
        tests = {
            Source.IMPORTED: "source = 'imported'",
            Source.BLANK: "source = 'blank' OR missing <> ''",
            "": "source = '' AND missing = ''",
            "machine": "source NOT IN ('', 'imported', 'blank')",
        }
        sums = ", ".join(f"count(*) FILTER (WHERE {test})" for test in tests.values())
        return dict(zip(tests, self.db.execute(f"SELECT {sums} FROM staged").fetchone(), strict=True))

    def line_up(self) -> None:
        """Makes the table `line`: by subsample, which keeps the site's indexes compact, and with each one's draw."""
        self.db.create_function("draw", 0, random.Random(self.digest).random)
        self.db.executescript(
            "CREATE TABLE line (turn INTEGER PRIMARY KEY, place, draw);"
            "INSERT INTO line (place, draw) SELECT place, draw() FROM staged ORDER BY subsample, place"
        )

    def _rows(self, reader: ResponseReader) -> Iterator[tuple]:
        numbers, keep, second = self.subsamples, reader.subgroups, reader.second_code
        encoded: dict[tuple[str, ...], str] = {(): ""}
        for entry, item, language, response_id, person_id, code, source, sampled, confidence in reader:
            subgroups = encoded.get(entry.subgroups)
            if subgroups is None:
                named = {name: tidy(cell) for name, cell in zip(keep, entry.subgroups, strict=True) if cell.strip()}
                subgroups = json.dumps(named) if named else ""
                if len(encoded) < _CHUNK:
                    encoded[entry.subgroups] = subgroups
            if entry.sampled and _lacks_blind_code(entry, code, sampled):
                self.broken_samples.add(numbers.setdefault((item, language), len(numbers)))
            missing = None
            if not code and not entry.text.strip():
                missing = entry.missing or Missing.OMITTED
                self.blanks.add((item, missing))
            yield (
                response_id, person_id, entry.text, entry.context, code,
                _PLAIN[source], entry.rater and tidy(entry.rater), "" if confidence is None else repr(confidence),
                _PLAIN[missing], entry.score_1 and second(item, entry.score_1),
                entry.score_2 and second(item, entry.score_2), subgroups,
                numbers.setdefault((item, language), len(numbers)), entry.row, 1 if sampled else 0, entry.anonymous,
            )  # fmt: skip

    def _follow_renamed_items(self, keys: Mapping[str, str]) -> None:
        named, self.subsamples = self.subsamples, {}
        for (name, language), number in named.items():
            if (first := self.subsamples.setdefault((keys[name], language), number)) != number:
                self.db.execute("UPDATE staged SET subsample = ? WHERE subsample = ?", (first, number))
        self.blanks = {(keys[name], kind) for name, kind in self.blanks}

    def _derive_ids(self) -> None:
        """From the table's content, so that the same table gets the same ids, and another table others."""
        derived = self.db.execute(
            "UPDATE staged SET response_id = :table || CASE anonymous WHEN 0 THEN place ELSE anonymous END,"
            " person_id = CASE anonymous WHEN 0 THEN person_id ELSE :table || anonymous END WHERE response_id = ''",
            {"table": derived_prefix(self.digest)},
        )
        self.derived = derived.rowcount > 0

    def _drop_repeats(self, reader: ResponseReader) -> None:
        items = {number: item for (item, _), number in self.subsamples.items()}
        self.db.execute("CREATE TABLE repeated (place)")
        repeats = self.db.execute(
            "SELECT later.place, later.row, first.row, later.subsample, later.response_id,"
            " (later.text, later.context, later.person_id) = (first.text, first.context, first.person_id),"
            " later.code = first.code"
            " FROM (SELECT subsample, response_id, min(place) AS place FROM staged"
            "       GROUP BY subsample, response_id HAVING count(*) > 1) AS twice"
            " CROSS JOIN staged AS first ON first.place = twice.place"
            " CROSS JOIN staged AS later ON later.subsample = twice.subsample"
            "  AND later.response_id = twice.response_id AND later.place > twice.place"
        )
        for place, row, first_row, subsample, response_id, same_text, same_code in repeats:
            self.db.execute("INSERT INTO repeated VALUES (?)", (place,))
            if same_text and same_code:
                self.repeats += 1
            else:
                reader.problems.add(
                    row,
                    f"response_id {excerpt(response_id)} of item {items[subsample]} is also in row {first_row}, "
                    f"with another {'code' if same_text else 'text or person'}. Keep one, or give each its own id.",
                )
        self.db.execute("DELETE FROM staged WHERE place IN repeated")
