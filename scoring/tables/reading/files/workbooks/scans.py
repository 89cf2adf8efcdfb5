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


@dataclass
class SheetScan:
    """Rows and columns count from 1."""

    filled: int = 0
    rows: int = 0
    columns: int = 0
    shown: dict[int, dict[int, str]] = field(default_factory=dict)
    """By row and column, the cells that read otherwise than their value."""

    def show(self, row: int, column: int, text: str) -> None:
        self.shown.setdefault(row, {})[column] = text


def scan_xlsx(archive: zipfile.ZipFile, title: str) -> SheetScan:
    """The library gives errors and uncomputed formulas as empty, and so as omissions.

    A student's `=2+x` or `- it melts` turns into one, and the formula is then what they wrote.
    """
    parts = {name.lower().replace("\\", "/"): name for name in archive.namelist()}

    def tree(name: str) -> ElementTree.Element:
        return ElementTree.fromstring(archive.read(parts[name]))

    sheet = {one.get("name"): one for one in tree("xl/workbook.xml").iterfind(".//{*}sheet")}[title]
    link = {key.rpartition("}")[2]: value for key, value in sheet.attrib.items()}["id"]
    target = {one.get("Id"): one.get("Target", "") for one in tree("xl/_rels/workbook.xml.rels")}[link].lower()
    part = parts.get(posixpath.normpath(posixpath.join("/xl", target))[1:]) or parts[target]
    with archive.open(part) as content:
        return _scan_cells(content, _styles(tree("xl/styles.xml")) if "xl/styles.xml" in parts else {})


def _styles(styles: ElementTree.Element) -> dict[str, Callable[[float], str]]:
    own = styles.iterfind("{*}numFmts/{*}numFmt")
    codes = BUILT_IN | {int(one.attrib["numFmtId"]): one.get("formatCode", "") for one in own}
    used = (formatter(codes.get(int(style.get("numFmtId", 0)), "")) for style in styles.iterfind("{*}cellXfs/{*}xf"))
    return {str(number): show for number, show in enumerate(used) if show}


def _scan_cells(content: IO[bytes], styles: dict[str, Callable[[float], str]]) -> SheetScan:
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
            if texts or name == "f" or kind == "e" or (kind == "n" and cell.get("s", "0") in styles):
                parser.CharacterDataHandler, parser.EndElementHandler = texts.setdefault(name, []).append, end
        elif name == "row":
            row, column = int(attributes.get("r", row + 1)), 0

    def end(name: str) -> None:
        parser.CharacterDataHandler = None
        if name.rpartition(":")[2] not in ("v", "f", "is", "t"):
            formula, value = ("".join(texts.get(tag, ())) for tag in "fv")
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

    def start(name: str, attributes: dict[str, str]) -> None:
        nonlocal scan, row, column, height, width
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
            if kind in ("float", "percentage", "currency"):
                parser.CharacterDataHandler, parser.EndElementHandler = text.append, end

    def end(name: str) -> None:
        if name == "office:annotation":
            text.clear()
        elif name.endswith("table-cell"):
            shown = "".join(text).strip()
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


def scan_xls(path: Path, title: str) -> SheetScan:
    scan = SheetScan()
    options = {"formatting_info": True, "on_demand": True, "ragged_rows": True, "logfile": io.StringIO()}
    with xlrd.open_workbook(path, ignore_workbook_corruption=True, **options) as book:
        sheet = book.sheet_by_name(title)
        styles = [formatter(book.format_map[style.format_key].format_str or "") for style in book.xf_list]
        for row in range(sheet.nrows):
            for column, cell in enumerate(sheet.row(row), 1):
                if cell.ctype == xlrd.XL_CELL_NUMBER and (show := styles[cell.xf_index]):
                    scan.show(row + 1, column, show(cell.value))
                elif cell.ctype == xlrd.XL_CELL_ERROR:
                    scan.show(row + 1, column, xlrd.error_text_from_code[cell.value])
    return scan
