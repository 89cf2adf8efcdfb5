"""Finds in a sheet what the reading library does not tell: how far its cells reach, and what they show."""

import io
import math
import posixpath
import zipfile
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path
from typing import IO
from xml.etree import ElementTree
from xml.parsers import expat

import xlrd

from scoring.tables.reading.files.workbooks.number_formats import BUILT_IN, formatter

UNREADABLE = (expat.ExpatError, ElementTree.ParseError, xlrd.XLRDError, LookupError, ValueError)
_MOST_REPEATS = 1_000
_MOST_TAGS = 700_000
"""Ten for each style that Excel allows."""
_LONG_TEXT = 100
"""A shorter shared text takes about as much memory as its cell does anyway."""


@dataclass
class SheetScan:
    """Rows and columns count from 1."""

    filled: int = 0
    rows: int = 0
    columns: int = 0
    repeated_characters: int = 0
    """Of texts that the file holds once, and that the library copies into each cell."""
    shown: dict[int, dict[int, str]] = field(default_factory=dict)
    """By row and column, the cells that read otherwise than their value."""

    def show(self, row: int, column: int, text: str) -> None:
        self.shown.setdefault(row, {})[column] = text


def long_shared_texts(archive: zipfile.ZipFile) -> dict[int, int]:
    """The lengths of an xlsx's long shared strings, by their numbers."""
    lengths: dict[int, int] = {}
    number, length, parser = 0, 0, expat.ParserCreate()

    def add(text: str) -> None:
        nonlocal length
        length += len(text)

    def end(name: str) -> None:
        nonlocal number, length
        if name == "si" or name.endswith(":si"):
            if length > _LONG_TEXT:
                lengths[number] = length
            number, length = number + 1, 0

    parser.buffer_text, parser.CharacterDataHandler, parser.EndElementHandler = True, add, end
    if part := _parts(archive).get("xl/sharedstrings.xml"):
        with archive.open(part) as content:
            parser.ParseFile(content)
    return lengths


def _parts(archive: zipfile.ZipFile) -> dict[str, str]:
    return {name.lower().replace("\\", "/"): name for name in archive.namelist()}


def scan_xlsx(archive: zipfile.ZipFile, title: str, long_texts: dict[int, int]) -> SheetScan:
    """The library gives errors and uncomputed formulas as empty, and so as omissions.

    A student's `=2+x` or `- it melts` turns into one, and the formula is then what they wrote.
    """
    parts = _parts(archive)

    def tree(name: str) -> ElementTree.Element:
        if (content := archive.read(parts[name])).count(b"<") > _MOST_TAGS:
            raise ValueError(f"{name} has over {_MOST_TAGS:,} tags")
        return ElementTree.fromstring(content)

    sheet = {one.get("name"): one for one in tree("xl/workbook.xml").iterfind(".//{*}sheet")}[title]
    link = {key.rpartition("}")[2]: value for key, value in sheet.attrib.items()}["id"]
    target = {one.get("Id"): one.get("Target", "") for one in tree("xl/_rels/workbook.xml.rels")}[link].lower()
    part = parts.get(posixpath.normpath(posixpath.join("/xl", target))[1:]) or parts[target]
    with archive.open(part) as content:
        return _scan_cells(content, _styles(tree("xl/styles.xml")) if "xl/styles.xml" in parts else {}, long_texts)


def _styles(styles: ElementTree.Element) -> dict[str, Callable[[float], str]]:
    own = styles.iterfind("{*}numFmts/{*}numFmt")
    codes = BUILT_IN | {int(one.attrib["numFmtId"]): one.get("formatCode", "") for one in own}
    used = (formatter(codes.get(int(style.get("numFmtId", 0)), "")) for style in styles.iterfind("{*}cellXfs/{*}xf"))
    return {str(number): show for number, show in enumerate(used) if show}


def _scan_cells(content: IO[bytes], styles: dict[str, Callable[[float], str]], long_texts: dict[int, int]) -> SheetScan:
    """Most cells cost two calls. The handlers of text and of end tags are on only inside the others."""
    scan, parser = SheetScan(), expat.ParserCreate()
    row = column = 0
    cell: dict[str, str] = {}
    texts: dict[str, list[str]] = {}

    def start(name: str, attributes: dict[str, str]) -> None:
        nonlocal row, column, cell
        if ":" in name:
            name = name.partition(":")[2]
        if name == "c":
            cell, column = attributes, column + 1
            if place := cell.get("r"):
                letters = place.rstrip("0123456789")
                row, column = int(place[len(letters) :]), _column_number(letters)
        elif name in ("v", "is", "f"):
            scan.filled += 1
            if row > scan.rows:
                scan.rows = row
            if column > scan.columns:
                scan.columns = column
            kind = cell.get("t", "n")
            formatted = kind == "n" and cell.get("s", "0") in styles
            if texts or name == "f" or kind == "e" or formatted or (kind == "s" and long_texts):
                parser.CharacterDataHandler, parser.EndElementHandler = texts.setdefault(name, []).append, end
        elif name == "row":
            row, column = int(attributes.get("r", row + 1)), 0

    def end(name: str) -> None:
        parser.CharacterDataHandler = None
        if name.rpartition(":")[2] not in ("v", "f", "is", "t"):
            formula, value = ("".join(texts.get(tag, ())) for tag in "fv")
            if cell.get("t") == "s" and value.strip():
                scan.repeated_characters += long_texts.get(int(value), 0)
            if text := _reading(cell.get("t", "n"), formula, value, styles.get(cell.get("s", "0"))):
                scan.show(row, column, text)
            parser.EndElementHandler = None
            texts.clear()

    parser.StartElementHandler = start
    parser.ParseFile(content)
    return scan


def _reading(kind: str, formula: str, value: str, show: Callable[[float], str] | None) -> str:
    if kind == "e":
        return f"={formula}" if formula and value in ("", "#NAME?") else value
    if formula and not value and kind == "n":
        return f"={formula}"
    return show(float(value)) if show and kind == "n" and value and math.isfinite(float(value)) else ""


@lru_cache(maxsize=16_384)
def _column_number(letters: str) -> int:
    return sum((int(letter, 36) - 9) * 26**place for place, letter in enumerate(reversed(letters)))


def scan_ods(archive: zipfile.ZipFile) -> dict[str, SheetScan]:
    """By sheet. Such a cell holds the text that it shows, which is taken where it is more than a plain number."""
    scans: dict[str, SheetScan] = {}
    scan, parser = SheetScan(), expat.ParserCreate()
    row = column = height = width = 0
    text: list[str] = []
    numeric = False

    def start(name: str, attributes: dict[str, str]) -> None:
        nonlocal scan, row, column, height, width, numeric
        if name == "table:table":
            scan, row, height = scans.setdefault(attributes.get("table:name", ""), SheetScan()), 1, 0
        elif name == "table:table-row":
            row, height, column, width = row + height, int(attributes.get("table:number-rows-repeated", 1)), 1, 0
        elif name in ("table:table-cell", "table:covered-table-cell"):
            column, width = column + width, int(attributes.get("table:number-columns-repeated", 1))
            if kind := attributes.get("office:value-type"):
                # A repeated cell counts once, or a few bytes could pass for a large table.
                scan.filled, scan.rows = scan.filled + 1, row + height - 1
                scan.columns = max(scan.columns, column + width - 1)
            if height * width > 1:
                scan.repeated_characters += height * width * len(attributes.get("office:string-value", ""))
            numeric = kind in ("float", "percentage", "currency")
            if numeric or (kind and height * width > 1):
                parser.CharacterDataHandler, parser.EndElementHandler = text.append, end
        elif name == "text:s":
            scan.repeated_characters += height * width * abs(int(attributes.get("text:c", 1)))

    def end(name: str) -> None:
        if name == "office:annotation":
            text.clear()
        elif name.endswith("table-cell"):
            scan.repeated_characters += (height * width - 1) * sum(map(len, text))
            shown = "".join(text).strip() if numeric else ""
            padded = shown.isdigit() and shown.startswith("0") and len(shown) > 1
            if (padded or shown.strip("0123456789.,-#E+ \xa0\u202f'")) and height * width <= _MOST_REPEATS:
                for place in range(height * width):
                    scan.show(row + place // width, column + place % width, shown)
            parser.CharacterDataHandler = parser.EndElementHandler = None
            text.clear()

    parser.StartElementHandler = start
    with archive.open("content.xml") as content:
        parser.ParseFile(content)
    return scans


def scan_xls(path: Path) -> dict[str, SheetScan]:
    """By sheet."""
    options = {"formatting_info": True, "on_demand": True, "ragged_rows": True, "logfile": io.StringIO()}
    with xlrd.open_workbook(path, ignore_workbook_corruption=True, **options) as book:
        styles = [formatter(book.format_map[style.format_key].format_str or "") for style in book.xf_list]
        scans = {}
        for title in book.sheet_names():
            scans[title] = _scan_xls_sheet(book.sheet_by_name(title), styles)
            book.unload_sheet(title)
    return scans


def _scan_xls_sheet(sheet: xlrd.sheet.Sheet, styles: list[Callable[[float], str] | None]) -> SheetScan:
    scan = SheetScan()
    for row in range(1, sheet.nrows + 1):
        for column, cell in enumerate(sheet.row(row - 1), 1):
            if cell.ctype not in (xlrd.XL_CELL_EMPTY, xlrd.XL_CELL_BLANK):
                scan.filled, scan.rows, scan.columns = scan.filled + 1, row, max(scan.columns, column)
            if cell.ctype == xlrd.XL_CELL_TEXT:
                scan.repeated_characters += len(cell.value)
            elif cell.ctype == xlrd.XL_CELL_NUMBER and (show := styles[cell.xf_index]):
                scan.show(row, column, show(cell.value))
            elif cell.ctype == xlrd.XL_CELL_ERROR:
                scan.show(row, column, xlrd.error_text_from_code[cell.value])
    return scan
