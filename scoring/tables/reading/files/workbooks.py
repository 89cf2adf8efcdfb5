"""Reads the sheets of xlsx, xls and ods workbooks."""

import datetime
import html
import re
import zipfile
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING
from xml.etree import ElementTree

from scoring.errors import OmethiError
from scoring.tables import limits
from scoring.tables.reading.files.grid import DateCell, Grid, Row, as_text

if TYPE_CHECKING:
    from python_calamine import CalamineSheet

Unread = dict[int, dict[int, str]]
"""Texts by row, from 1, and column, from 0."""

_MOMENTS = (datetime.date, datetime.time, datetime.timedelta)
_FORMULA_OR_ERROR = re.compile(rb'<c r="([A-Z]{1,3})(\d+)"([^>/]*t="e"[^>/]*|[^>/]*(?=><f))>(.*?)</c>', re.DOTALL)


def read_sheets(path: Path, name: str) -> Iterator[Grid]:
    """The visible sheets that are not empty."""
    from python_calamine import CalamineError, CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

    try:
        if zipped := zipfile.is_zipfile(path):
            _check_unpacked(path, name)
        with path.open("rb") as file:
            book = CalamineWorkbook.from_filelike(file)
        for sheet in book.sheets_metadata:
            if sheet.typ == SheetTypeEnum.WorkSheet and sheet.visible == SheetVisibleEnum.Visible:
                content = book.get_sheet_by_name(sheet.name)
                if content.height:
                    yield _grid(content, _unread_cells(path, sheet.name) if zipped else {})
    except (CalamineError, zipfile.BadZipFile, zlib.error, ElementTree.ParseError) as error:
        raise OmethiError(
            f"{name} is not a readable workbook ({error}). If it has a password, remove it; "
            "if it is a text table, name it .csv; otherwise save it again as .xlsx."
        ) from None


def _grid(sheet: "CalamineSheet", unread: Unread) -> Grid:
    def rows() -> Iterator[Row]:
        for number, values in enumerate(sheet.iter_rows(), 1):
            grid.share_read = min(number / sheet.height, 1)
            cells = [DateCell(value) if isinstance(value, _MOMENTS) else as_text(value) for value in values]
            for column, text in unread.get(number, {}).items():
                if 0 <= column - left < len(cells):
                    cells[column - left] = text
            yield number, cells

    left = sheet.start[1] if sheet.start else 0
    grid = Grid(rows, sheet=sheet.name)
    return grid


def _unread_cells(path: Path, title: str) -> Unread:
    """An xlsx sheet's errors and uncomputed formulas, which the library gives as empty and so as omissions.

    A student's `=2+x` or `- it melts` turns into one, and the formula is then what they wrote.
    """
    unread: Unread = {}
    with zipfile.ZipFile(path) as archive:
        if not (part := _part_of(archive, title)):
            return unread
        with archive.open(part) as sheet:
            rest = b""
            while block := sheet.read(limits.MEGABYTE):
                whole, end, rest = (rest + block).rpartition(b"</c>")
                rest = rest[-limits.MEGABYTE :]
                if b"<f" not in whole and b't="e"' not in whole:
                    continue
                for letters, row, attributes, inner in _FORMULA_OR_ERROR.findall(whole + end):
                    if text := _unread_text(attributes, inner.decode(errors="replace")):
                        unread.setdefault(int(row), {})[_column_number(letters) - 1] = text
    return unread


def _unread_text(attributes: bytes, inner: str) -> str:
    formula, value = (re.search(f"<{tag}(?: [^>]*)?>([^<]+)</{tag}>", inner) for tag in "fv")
    if b't="e"' in attributes and value and not (formula and value[1] == "#NAME?"):
        return value[1]
    computed = b't="e"' not in attributes and (value or b't="str"' in attributes)
    return f"={html.unescape(formula[1])}" if formula and not computed else ""


def _part_of(archive: zipfile.ZipFile, title: str) -> str | None:
    """The file in an xlsx that holds the sheet."""
    book, links, parts = "xl/workbook.xml", "xl/_rels/workbook.xml.rels", archive.namelist()
    if book not in parts or links not in parts:
        return None
    sheets = ElementTree.fromstring(archive.read(book)).iterfind(".//{*}sheet")
    ids = [link for s in sheets if s.get("name") == title for key, link in s.attrib.items() if key.endswith("}id")]
    targets = [link.get("Target", "") for link in ElementTree.fromstring(archive.read(links)) if link.get("Id") in ids]
    return next((part for target in targets for part in parts if part in (target[1:], f"xl/{target}")), None)


def _column_number(letters: bytes) -> int:
    return sum((letter - 64) * 26**place for place, letter in enumerate(letters[::-1]))


def _check_unpacked(path: Path, name: str) -> None:
    with zipfile.ZipFile(path) as archive:
        if sum(entry.file_size for entry in archive.infolist()) > limits.UNPACKED_BYTES:
            most = limits.UNPACKED_BYTES // limits.MEGABYTE
            raise OmethiError(f"{name} unpacks to over the limit of {most:,} MB. Save it as CSV.")
        for entry in archive.namelist():
            if entry.startswith("xl/worksheets/") and entry.endswith(".xml"):
                with archive.open(entry) as sheet:
                    corner = re.search(rb'<dimension ref="\w+:([A-Z]{1,3})(\d{1,9})"', sheet.read(4096))
                if corner and _column_number(corner[1]) * int(corner[2]) > limits.WORKBOOK_CELLS:
                    raise OmethiError(
                        f"{name} has a sheet that reaches to cell {(corner[1] + corner[2]).decode()}, over the limit "
                        f"of {limits.WORKBOOK_CELLS:,} cells. Delete its unused rows and columns, or save it as CSV."
                    )
