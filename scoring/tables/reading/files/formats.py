"""Turns a file of any supported format into numbered rows of strings."""

import csv
import io
import json
import re
from collections.abc import Collection, Iterator
from contextlib import suppress
from itertools import islice
from pathlib import Path
from typing import Any

from scoring.errors import OmethiError, flag
from scoring.tables import limits
from scoring.tables.reading.files.dialects import declared_separator, dialect_of
from scoring.tables.reading.files.grid import DeclaredColumn, Grid, Row, as_text
from scoring.tables.reading.files.workbooks import read_sheets

DELIMITED = (".csv", ".tsv", ".tab", ".txt", "")
WORKBOOKS = (".xlsx", ".xlsm", ".xls", ".ods")
JSON_LINES = (".jsonl", ".ndjson")
EXTENSIONS = tuple(filter(None, (*DELIMITED, *WORKBOOKS, ".sav", ".zsav", *JSON_LINES)))

_DETECTED_BYTES = 128 * limits.MEGABYTE
_DETECTED_ENCODINGS = (
    *("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "utf-32-le", "utf-32-be"),
    *(f"cp{page}" for page in (*range(1250, 1259), 850, 874, 932, 949)),
    *("gb18030", "big5", "euc-jp", "iso8859-2", "mac-roman"),
)
"""Those that spreadsheets write. The others are rarer than a short file's being mistaken for them."""
_SAV_CELLS_AT_ONCE = 1_000_000


def read_grids(
    path: Path, name: str, encoding: str | None, headers: Collection[str], separator: str | None = None
) -> Iterator[Grid]:
    """The sheets of the file at `path`, which the user knows as `name`."""
    suffix = Path(name).suffix.lower()
    if not path.is_file():
        raise OmethiError(f"{name}: there is no file of that name. Check the path.")
    if suffix and suffix not in EXTENSIONS:
        raise OmethiError(f"{name}: {suffix} files cannot be read. Save the table as one of {', '.join(EXTENSIONS)}.")
    size = path.stat().st_size
    most = limits.WORKBOOK_BYTES if suffix in WORKBOOKS else limits.FILE_BYTES
    if not size:
        raise OmethiError(f"{name}: the file is empty.")
    if size > most:
        raise OmethiError(f"{name} is over the limit of {most // limits.MEGABYTE:,} MB. Split it into CSV files.")
    try:
        if suffix in WORKBOOKS:
            yield from read_sheets(path, name)
        elif suffix in DELIMITED:
            grid = _delimited(path, name, encoding or _detect(path, name), headers, separator)
            if not encoding and not grid.encoding.lower().startswith("utf"):
                grid.notes.append(_encoding_note(path, name, grid))
            yield grid
        elif suffix in JSON_LINES:
            yield _json_lines(path, name, encoding or _detect(path, name))
        else:
            yield _sav(path, name, encoding)
    except OSError as error:
        raise OmethiError(f"{name} cannot be read: {error.strerror or error}.") from error


def _detect(path: Path, name: str) -> str:
    import chardet

    with path.open("rb") as file:
        start = file.read(_DETECTED_BYTES)
    found = chardet.detect(start, max_bytes=_DETECTED_BYTES, include_encodings=_DETECTED_ENCODINGS)
    if found["encoding"] is None:
        raise OmethiError(
            f"{name} does not look like a text table. If it is a workbook, give it its own extension, "
            f"such as .xlsx; if it is text, name its encoding{flag('--encoding')}."
        )
    return "utf-8" if found["encoding"] == "ascii" else found["encoding"]


def _encoding_note(path: Path, name: str, grid: Grid) -> str:
    """A few accents can be read in several encodings, and only the user knows which words are right."""
    lines = (line for line in _lines(path, name, grid) if not line.isascii())
    words = (word[:20] for line in lines for word in re.split(r'[\s,;|"]', line, flags=re.ASCII) if not word.isascii())
    return (
        f"{name} was read as {grid.encoding}, which gives {', '.join(map(repr, dict.fromkeys(islice(words, 4))))}. "
        f"If that looks wrong, save it as UTF-8 or name its encoding{flag('--encoding')}."
    )


def _lines(path: Path, name: str, grid: Grid) -> Iterator[str]:
    size = path.stat().st_size
    try:
        with path.open("rb") as raw, io.TextIOWrapper(raw, grid.encoding, newline="") as file:
            yield file.readline().lstrip("\ufeff")
            while lines := file.readlines(1 << 16):
                grid.share_read = raw.tell() / size
                yield from lines
    except LookupError:
        raise OmethiError(f"'{grid.encoding}' is not an encoding. Try utf-8, utf-16 or cp1252.") from None
    except UnicodeError:
        raise OmethiError(
            f"{name}, line {_first_unreadable_line(path, grid.encoding)}: the file is not {grid.encoding} throughout. "
            f"Name its encoding{flag('--encoding')}, or save it as UTF-8."
        ) from None


def _first_unreadable_line(path: Path, encoding: str) -> int:
    with suppress(UnicodeError), path.open(encoding=encoding, errors="replace") as file:
        return next((number for number, line in enumerate(file, 1) if "\ufffd" in line), 1)
    return 1


def _delimited(path: Path, name: str, encoding: str, headers: Collection[str], separator: str | None) -> Grid:
    def rows() -> Iterator[Row]:
        number = 0
        try:
            for number, cells in enumerate(csv.reader(_lines(path, name, grid), strict=True, **dialect), 1):
                if not (number == 1 and declared):
                    yield number, cells
        except csv.Error as error:
            if "field limit" in str(error):
                raise OmethiError(
                    f"{name}, row {number + 1}: a cell has more than {limits.CELL_LENGTH:,} characters. "
                    "Shorten it. If no cell is that long, look for a quotation mark that is never closed."
                ) from None
            raise OmethiError(
                f"{name}, row {number + 1}: a quotation mark opens a cell and does not close it properly ({error}). "
                'Put the whole cell in quotation marks, and double those inside it: "He said ""no""". '
                f"If {dialect['delimiter']!r} does not separate the cells, name what does{flag('--separator')}."
            ) from None

    csv.field_size_limit(limits.CELL_LENGTH)
    grid = Grid(rows, encoding=encoding, delimited=True)
    dialect = dialect_of(lambda: _lines(path, name, grid), headers, separator)
    declared = declared_separator(next(_lines(path, name, grid)))
    return grid


def _json_lines(path: Path, name: str, encoding: str) -> Grid:
    def records() -> Iterator[tuple[int, dict[str, object]]]:
        for number, line in enumerate(_lines(path, name, grid), 1):
            if not line.strip():
                continue
            try:
                record = json.loads(line, parse_float=str)  # an answer of 1.50 stays as it is written
            except (ValueError, RecursionError) as error:
                raise OmethiError(f"{name}, row {number}: not JSON ({error}). Each line must be one object.") from None
            if not isinstance(record, dict):
                raise OmethiError(f'{name}, row {number}: each line must be one object, such as {{"item": "q1"}}.')
            yield number, record

    def rows() -> Iterator[Row]:
        yield 0, list(keys)
        for number, record in records():
            yield number, [as_text(record.get(key)) for key in keys]

    grid = Grid(rows, encoding=encoding, headed=True)
    keys: dict[str, object] = {}
    for _, record in records():  # a key such as `code` may first appear on the last line
        keys.update(record)
        if len(keys) > limits.COLUMNS:
            break
    return grid


def _sav(path: Path, name: str, encoding: str | None) -> Grid:
    import pyreadstat

    def read(**options: Any) -> tuple:
        try:
            return pyreadstat.read_sav(str(path), user_missing=True, output_format="dict", encoding=encoding, **options)
        except (pyreadstat.ReadstatError, pyreadstat.PyreadstatError, UnicodeError) as error:
            raise OmethiError(f"{name} is not a readable SPSS file ({error}). Save it again as .sav.") from None

    def rows() -> Iterator[Row]:
        yield 0, list(about.column_names)
        step, done = max(_SAV_CELLS_AT_ONCE // max(about.number_columns, 1), 1), 0
        while chunk := list(zip(*read(row_offset=done, row_limit=step)[0].values(), strict=True)):
            for number, cells in enumerate(chunk, done + 1):
                yield number, [as_text(cell) for cell in cells]
            done += len(chunk)
            grid.share_read = min(done / (about.number_rows or done), 1)
            if len(chunk) < step or done == about.number_rows:
                break

    about = read(metadataonly=True)[1]
    grid = Grid(rows, headed=True)
    for column in about.column_names:
        grid.variables[column] = DeclaredColumn(
            about.column_names_to_labels.get(column) or "",
            {as_text(value): label for value, label in about.variable_value_labels.get(column, {}).items()},
            tuple((span["lo"], span["hi"]) for span in about.missing_ranges.get(column, ())),
        )
    return grid
