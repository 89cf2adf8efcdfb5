"""Gives a workbook's sheets as rows of the texts that their cells show."""

import datetime
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import nullcontext
from pathlib import Path

from python_calamine import CalamineError, CalamineSheet, CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

from scoring.errors import OmethiError
from scoring.tables import limits
from scoring.tables.reading.files.grid import DateCell, Grid, Row, as_text
from scoring.tables.reading.files.workbooks.scans import UNREADABLE, SheetScan, scan_ods, scan_xls, scan_xlsx

_MOMENTS = (datetime.date, datetime.time, datetime.timedelta)
_ANY_SHEET_CELLS = 2_000_000
_CELLS_PER_FILLED = 50


def read_sheets(path: Path, name: str) -> Iterator[Grid]:
    """The visible sheets that are not empty."""
    try:
        with zipfile.ZipFile(path) if zipfile.is_zipfile(path) else nullcontext() as archive:
            # The library reads all of an ods as it opens it.
            scans = _check_archive(archive, name) if archive else {}
            with path.open("rb") as file:
                book = CalamineWorkbook.from_filelike(file)
            for sheet in book.sheets_metadata:
                if sheet.typ == SheetTypeEnum.WorkSheet and sheet.visible == SheetVisibleEnum.Visible:
                    title = sheet.name
                    scan = scans.get(title) or (scan_xlsx(archive, title) if archive else scan_xls(path, title))
                    _check_reach(scan, name, title)
                    content = book.get_sheet_by_name(title)
                    if content.height:
                        yield _grid(content, scan)
    except (CalamineError, zipfile.BadZipFile, zlib.error, *UNREADABLE) as error:
        raise OmethiError(
            f"{name} is not a readable workbook ({error}). If it has a password, remove it; "
            "if it is a text table, name it .csv; otherwise save it again as .xlsx."
        ) from None


def _grid(sheet: CalamineSheet, scan: SheetScan) -> Grid:
    def rows() -> Iterator[Row]:
        for number, values in enumerate(sheet.iter_rows(), 1):
            grid.share_read = min(number / height, 1)
            cells = [
                value if type(value) is str else DateCell(value) if isinstance(value, _MOMENTS) else as_text(value)
                for value in values
            ]
            for column, text in scan.shown.get(number, {}).items():
                if 0 < column - left <= len(cells):
                    cells[column - left - 1] = text
            yield number, cells

    left, height = sheet.start[1] if sheet.start else 0, sheet.height
    grid = Grid(rows, sheet=sheet.name)
    return grid


def _check_archive(archive: zipfile.ZipFile, name: str) -> dict[str, SheetScan]:
    """Returns the scans of an ods."""
    if sum(entry.file_size for entry in archive.infolist()) > limits.UNPACKED_BYTES:
        most = limits.UNPACKED_BYTES // limits.MEGABYTE
        raise OmethiError(f"{name} unpacks to over the limit of {most:,} MB. Save it as CSV.")
    scans = scan_ods(archive) if "content.xml" in archive.namelist() else {}
    for title, scan in scans.items():
        _check_reach(scan, name, title)
    return scans


def _check_reach(scan: SheetScan, name: str, title: str) -> None:
    """The library takes memory for the whole rectangle, however little of it is filled."""
    cells = scan.rows * scan.columns
    if cells > min(limits.WORKBOOK_CELLS, max(_ANY_SHEET_CELLS, _CELLS_PER_FILLED * scan.filled)):
        raise OmethiError(
            f"{name}: sheet {title} reaches to row {scan.rows:,} and column {scan.columns:,}, and {scan.filled:,} of "
            f"those {cells:,} cells are filled. That is over the limit. Delete any stray cells far from the table, or "
            "save it as CSV."
        )
