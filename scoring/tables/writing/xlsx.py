"""Streams plain sheets into an xlsx file. Libraries take several times as long, and spool texts to /tmp."""

import math
import re
import zipfile
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice, product
from string import ascii_uppercase
from typing import IO, NamedTuple
from xml.sax.saxutils import quoteattr

from scoring.errors import OmethiError

Cell = str | int | float | bool | None
Rows = Iterable[Sequence[Cell]]

_MOST_ROWS, _MOST_COLUMNS, _MOST_CHARACTERS = 1_048_576, 16_384, 32_767
_SPECIAL = re.compile(r"[&<>\x00-\x08\x0b-\x1f\ufffe\uffff]|_(?=x[0-9a-fA-F]{4})")
_ENTITIES = {"&": "&amp;", "<": "&lt;", ">": "&gt;"}
_DECLARATION = '<?xml version="1.0" encoding="UTF-8" standalone="yes"?>\n'
_SCHEMAS = "http://schemas.openxmlformats.org"
_MAIN, _LINKS = f"{_SCHEMAS}/spreadsheetml/2006/main", f"{_SCHEMAS}/officeDocument/2006/relationships"
_TYPE = "application/vnd.openxmlformats-officedocument.spreadsheetml"
_FONT = '<sz val="11"/><name val="Calibri"/>'
_STYLES = (
    f'<styleSheet xmlns="{_MAIN}"><fonts count="2"><font>{_FONT}</font><font><b/>{_FONT}</font></fonts>'
    '<fills count="2"><fill><patternFill patternType="none"/></fill><fill><patternFill patternType="gray125"/></fill>'
    '</fills><borders count="1"><border><left/><right/><top/><bottom/><diagonal/></border></borders>'
    '<cellStyleXfs count="1"><xf numFmtId="0" fontId="0" fillId="0" borderId="0"/></cellStyleXfs><cellXfs count="2">'
    '<xf numFmtId="0" fontId="0" fillId="0" borderId="0" xfId="0"/>'
    '<xf numFmtId="0" fontId="1" fillId="0" borderId="0" xfId="0" applyFont="1"/></cellXfs>'
    '<cellStyles count="1"><cellStyle name="Normal" xfId="0" builtinId="0"/></cellStyles></styleSheet>'
)
_SHEET_START = (
    f'{_DECLARATION}<worksheet xmlns="{_MAIN}"><sheetViews><sheetView workbookViewId="0">'
    '<pane ySplit="1" topLeftCell="A2" activePane="bottomLeft" state="frozen"/></sheetView></sheetViews><sheetData>'
)


class Sheet(NamedTuple):
    name: str
    header: Sequence[str]
    rows: Rows


def write_workbook(file: IO[bytes], sheets: Iterable[Sheet], *, empty: str = "") -> None:
    """Each has a bold, frozen header. A text is always a text, and never a formula."""
    listed = list(sheets)
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as book:
        for name, content in _contents([sheet.name for sheet in listed]).items():
            book.writestr(name, _DECLARATION + content)
        for number, sheet in enumerate(listed, 1):
            rows, size = _rows(sheet, empty), 0
            with book.open(f"xl/worksheets/sheet{number}.xml", "w") as part:
                part.write(_SHEET_START.encode())
                while chunk := "".join(islice(rows, 200)).encode():
                    # Spreadsheets differ in which of the zip format's larger kinds they read.
                    if (size := size + len(chunk)) > zipfile.ZIP64_LIMIT - 2**20:
                        raise OmethiError("An xlsx sheet of over 2 GB would not open. Write it as CSV, or filter it.")
                    part.write(chunk)
                part.write(b"</sheetData></worksheet>")


def _rows(sheet: Sheet, empty: str) -> Iterator[str]:
    names = chain.from_iterable(product(ascii_uppercase, repeat=length) for length in (1, 2, 3))
    letters = ["".join(name) for name in islice(names, len(sheet.header))]
    for number, row in enumerate(chain([sheet.header], sheet.rows), 1):
        if number > _MOST_ROWS or len(row) > _MOST_COLUMNS:
            raise OmethiError(
                f"An xlsx sheet holds {_MOST_ROWS - 1:,} rows and {_MOST_COLUMNS:,} columns, and this table has more. "
                "Write it as CSV, or filter it."
            )
        cells, place = [f'<row r="{number}">'], f'{number}"' + ' s="1"' * (number == 1)
        for column, cell in zip(letters, row, strict=False):
            if cell is None or (isinstance(cell, float) and not math.isfinite(cell)):
                cell = empty
            if isinstance(cell, bool):
                cells.append(f'<c r="{column}{place} t="b"><v>{cell:d}</v></c>')
            elif not isinstance(cell, str):
                cells.append(f'<c r="{column}{place}><v>{cell}</v></c>')
            elif 2 * len(cell) > _MOST_CHARACTERS and len(cell.encode("utf-16-le")) > 2 * _MOST_CHARACTERS:
                raise OmethiError(
                    f"Row {number}, column {sheet.header[letters.index(column)]}: an xlsx cell holds "
                    f"{_MOST_CHARACTERS:,} characters, with an emoji counting as two, and this text is longer. "
                    "Write the table as CSV or JSON Lines."
                )
            elif cell:
                text = cell if cell.isalnum() else _SPECIAL.sub(_escaped, cell)
                cells.append(f'<c r="{column}{place} t="inlineStr"><is><t xml:space="preserve">{text}</t></is></c>')
        yield "".join(cells) + "</row>"


def _escaped(found: re.Match[str]) -> str:
    """What XML cannot hold, or would change, is written as `_x000D_`, and so is the start of such a spelling."""
    return _ENTITIES.get(found[0]) or f"_x{ord(found[0]):04X}_"


def _contents(titles: Sequence[str]) -> dict[str, str]:
    """All parts but the sheets, by name."""
    parts = [("worksheet", f"worksheets/sheet{number}.xml") for number in range(1, len(titles) + 1)]
    parts.append(("styles", "styles.xml"))
    types = (f'<Override PartName="/xl/{name}" ContentType="{_TYPE}.{kind}+xml"/>' for kind, name in parts)
    sheets = (f'<sheet name={quoteattr(title)} sheetId="{n}" r:id="rId{n}"/>' for n, title in enumerate(titles, 1))
    return {
        "[Content_Types].xml": f'<Types xmlns="{_SCHEMAS}/package/2006/content-types">'
        '<Default Extension="rels" ContentType="application/vnd.openxmlformats-package.relationships+xml"/>'
        '<Default Extension="xml" ContentType="application/xml"/>'
        f'<Override PartName="/xl/workbook.xml" ContentType="{_TYPE}.sheet.main+xml"/>{"".join(types)}</Types>',
        "_rels/.rels": _links([("officeDocument", "xl/workbook.xml")]),
        "xl/workbook.xml": f'<workbook xmlns="{_MAIN}" xmlns:r="{_LINKS}"><bookViews><workbookView/></bookViews>'
        f"<sheets>{''.join(sheets)}</sheets></workbook>",
        "xl/_rels/workbook.xml.rels": _links(parts),
        "xl/styles.xml": _STYLES,
    }


def _links(parts: Sequence[tuple[str, str]]) -> str:
    links = (
        f'<Relationship Id="rId{n}" Type="{_LINKS}/{kind}" Target="{to}"/>' for n, (kind, to) in enumerate(parts, 1)
    )
    return f'<Relationships xmlns="{_SCHEMAS}/package/2006/relationships">{"".join(links)}</Relationships>'
