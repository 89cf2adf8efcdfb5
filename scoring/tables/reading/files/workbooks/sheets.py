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
from scoring.tables.reading.files.workbooks.scans import (
    UNREADABLE,
    SheetScan,
    long_shared_texts,
    scan_ods,
    scan_xls,
    scan_xlsx,
)

_MOMENTS = (datetime.date, datetime.time, datetime.timedelta)
_ANY_BOOK_CELLS = 2_000_000
_CELLS_PER_FILLED = 20
_ANY_FILE_BYTES = 20 * limits.MEGABYTE
_UNPACKED_PER_BYTE = 300
_XLS = bytes.fromhex("d0cf11e0")


def read_sheets(path: Path, name: str) -> Iterator[Grid]:
    """The visible sheets that are not empty."""
    try:
        with zipfile.ZipFile(path) if zipfile.is_zipfile(path) else nullcontext() as archive:
            # The library reads all of an ods or an xls as it opens it.
            scans, long_texts = _scan_whole(path, archive, name), long_shared_texts(archive) if archive else {}
            with path.open("rb") as file:
                book = CalamineWorkbook.from_filelike(file)
            for sheet in book.sheets_metadata:
                if sheet.typ == SheetTypeEnum.WorkSheet and sheet.visible == SheetVisibleEnum.Visible:
                    title = sheet.name
                    if archive and title not in scans:
                        scans[title] = scan_xlsx(archive, title, long_texts)
                        _check_memory(scans, path, name)
                    content = book.get_sheet_by_name(title)
                    if content.height:
                        yield _grid(content, scans[title])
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


def _scan_whole(path: Path, archive: zipfile.ZipFile | None, name: str) -> dict[str, SheetScan]:
    """The sheets of an ods or an xls."""
    if archive is None:
        with path.open("rb") as file:
            scans = scan_xls(path) if file.read(len(_XLS)) == _XLS else {}
    else:
        _check_unpacked(sum(entry.file_size for entry in archive.infolist()), path, name)
        scans = scan_ods(archive) if "content.xml" in archive.namelist() else {}
    _check_memory(scans, path, name)
    return scans


def _check_unpacked(size: int, path: Path, name: str) -> None:
    most = min(limits.UNPACKED_BYTES, max(_ANY_FILE_BYTES, _UNPACKED_PER_BYTE * path.stat().st_size))
    if size > most:
        raise OmethiError(
            f"{name} unpacks to over the limit of {most // limits.MEGABYTE:,} MB for its size. Save it as CSV."
        )


def _check_memory(scans: dict[str, SheetScan], path: Path, name: str) -> None:
    """The library takes memory for each sheet's whole rectangle, however little of it is filled."""
    _check_unpacked(sum(scan.repeated_characters for scan in scans.values()), path, name)
    cells, filled = sum(scan.rows * scan.columns for scan in scans.values()), sum(s.filled for s in scans.values())
    if cells > min(limits.WORKBOOK_CELLS, max(_ANY_BOOK_CELLS, _CELLS_PER_FILLED * filled)):
        title, scan = max(scans.items(), key=lambda pair: pair[1].rows * pair[1].columns)
        raise OmethiError(
            f"{name}: sheet {title} reaches to row {scan.rows:,} and column {scan.columns:,}, and {filled:,} of the "
            f"workbook's {cells:,} cells are filled. That is over the limit. Delete any stray cells far from the "
            "table, or save it as CSV."
        )
