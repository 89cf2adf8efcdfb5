"""Turns a file of any supported format into numbered rows of strings."""

import csv
import datetime
import io
import json
import re
import zipfile
from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from scoring.errors import OmethiError
from scoring.tables import limits
from scoring.tables.dialects import declared_separator, dialect_of

Row = tuple[int, list[str]]

DELIMITED = (".csv", ".tsv", ".tab", ".txt", "")
WORKBOOKS = (".xlsx", ".xlsm", ".xls", ".ods")
JSON_LINES = (".jsonl", ".ndjson")
EXTENSIONS = tuple(filter(None, (*DELIMITED, *WORKBOOKS, ".sav", ".zsav", *JSON_LINES)))

_DETECTED_BYTES = 128 * limits.MEGABYTE
# UTF-7 and HZ are made of ASCII, so a formula can pass for them. The rest are rarer than being mistaken for them.
_NEVER_DETECTED = ["utf-7", "hz", "mac-latin2", "mac-iceland", "mac-turkish", "mac-greek", "mac-cyrillic"]
_SAV_CELLS_AT_ONCE = 1_000_000


@dataclass
class Grid:
    """One sheet's rows, which can be read many times."""

    rows: Callable[[], Iterator[Row]]
    sheet: str = ""
    encoding: str = ""
    headed: bool = False
    """The format names its columns, so the first row is the header."""
    delimited: bool = False
    share_read: float = 0.0
    notes: list[str] = field(default_factory=list)


def read_grids(path: Path, name: str, encoding: str | None, headers: Collection[str]) -> Iterator[Grid]:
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
            yield from _workbook(path, name)
        elif suffix in DELIMITED:
            grid = _delimited(path, name, encoding or _detect(path, name), headers)
            if not encoding and not grid.encoding.lower().startswith("utf"):
                grid.notes.append(
                    f"The file was read as {grid.encoding}. If letters look wrong, name its encoding (--encoding)."
                )
            yield grid
        elif suffix in JSON_LINES:
            yield _json_lines(path, name, encoding or _detect(path, name))
        else:
            yield _sav(path, name, encoding)
    except OSError as error:
        raise OmethiError(f"{name} cannot be read: {error.strerror or error}.") from error


def as_text(value: object) -> str:
    """A typed cell as its author saw it: 1.0 is 1."""
    match value:
        case str():
            return value
        case None:
            return ""
        case bool():
            return "TRUE" if value else "FALSE"
        case float():
            return "" if value != value else str(int(value)) if value.is_integer() else f"{value:.15g}"
        case list() | dict():
            return json.dumps(value, ensure_ascii=False)
    return str(value)


def _detect(path: Path, name: str) -> str:
    import chardet

    with path.open("rb") as file:
        found = chardet.detect(file.read(_DETECTED_BYTES), max_bytes=_DETECTED_BYTES, exclude_encodings=_NEVER_DETECTED)
    if found["encoding"] is None:
        raise OmethiError(
            f"{name} does not look like a text table. If it is a workbook, give it its own extension, "
            "such as .xlsx; if it is text, name its encoding (--encoding)."
        )
    return "utf-8" if found["encoding"] == "ascii" else found["encoding"]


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
    except UnicodeError as error:
        raise OmethiError(
            f"{name} is not {grid.encoding} throughout ({error}). Name its encoding (--encoding), or save it as UTF-8."
        ) from None


def _delimited(path: Path, name: str, encoding: str, headers: Collection[str]) -> Grid:
    def rows() -> Iterator[Row]:
        number = 0
        try:
            for number, cells in enumerate(csv.reader(_lines(path, name, grid), strict=True, **dialect), 1):
                if not (number == 1 and declared):
                    yield number, cells
        except csv.Error as error:
            raise OmethiError(
                f"{name}, row {number + 1}: a quotation mark opens a cell and does not close it properly ({error}). "
                'Put the whole cell in quotation marks, and double those inside it: "He said ""no""".'
            ) from None

    csv.field_size_limit(limits.CELL_LENGTH)
    grid = Grid(rows, encoding=encoding, delimited=True)
    dialect = dialect_of(lambda: _lines(path, name, grid), headers)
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


def _workbook(path: Path, name: str) -> Iterator[Grid]:
    from python_calamine import CalamineError, CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

    try:
        if zipfile.is_zipfile(path):
            _check_unpacked(path, name)
        with path.open("rb") as file:
            book = CalamineWorkbook.from_filelike(file)
        for sheet in book.sheets_metadata:
            if sheet.typ == SheetTypeEnum.WorkSheet and sheet.visible == SheetVisibleEnum.Visible:
                content = book.get_sheet_by_name(sheet.name)
                if content.height:
                    yield _sheet(content.iter_rows, content.height, sheet.name)
    except (CalamineError, zipfile.BadZipFile) as error:
        raise OmethiError(
            f"{name} is not a readable workbook ({error}). If it has a password, remove it; "
            "if it is a text table, name it .csv; otherwise save it again as .xlsx."
        ) from None


def _check_unpacked(path: Path, name: str) -> None:
    with zipfile.ZipFile(path) as archive:
        if sum(entry.file_size for entry in archive.infolist()) > limits.UNPACKED_BYTES:
            most = limits.UNPACKED_BYTES // limits.MEGABYTE
            raise OmethiError(f"{name} unpacks to over the limit of {most:,} MB. Save it as CSV.")
        for entry in archive.namelist():
            if entry.startswith("xl/worksheets/") and entry.endswith(".xml"):
                with archive.open(entry) as sheet:
                    corner = re.search(rb'<dimension ref="\w+:([A-Z]{1,3})(\d{1,9})"', sheet.read(4096))
                columns = sum((letter - 64) * 26**n for n, letter in enumerate(corner[1][::-1])) if corner else 0
                if corner and columns * int(corner[2]) > limits.WORKBOOK_CELLS:
                    raise OmethiError(
                        f"{name} has a sheet that reaches to cell {(corner[1] + corner[2]).decode()}, over the limit "
                        f"of {limits.WORKBOOK_CELLS:,} cells. Delete its unused rows and columns, or save it as CSV."
                    )


def _sheet(read: Callable[[], Iterator[list]], height: int, title: str) -> Grid:
    def rows() -> Iterator[Row]:
        for number, cells in enumerate(read(), 1):
            grid.share_read = min(number / height, 1)
            yield number, [DateCell(cell) if isinstance(cell, datetime.date) else as_text(cell) for cell in cells]

    grid = Grid(rows, sheet=title)
    return grid


class DateCell(str):
    """A cell that a workbook holds as a date. Among texts and codes it is usually a fraction that Excel rewrote."""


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
    return grid
