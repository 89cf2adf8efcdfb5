"""What a page needs to know of an uploaded file. It is small, plain data, since another process reads it."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from io import BytesIO
from itertools import islice, takewhile
from typing import NamedTuple

from PIL import Image

from scoring.errors import OmethiError
from scoring.tables.reading.files.table import Table

_MOST_CHARACTERS = 30_000_000
_ROWS_BEYOND = 10


@dataclass(frozen=True)
class TableStart:
    table: Table
    """It has the first rows only."""
    is_whole: bool


def start_of(open_table: Callable[[], Table], cells: int) -> TableStart:
    table = open_table()
    rows, start, characters = table.grid.rows(), [], 0
    for row in islice(rows, table.header_row + _ROWS_BEYOND + cells // len(table.header)):
        if (characters := characters + sum(map(len, row[1]))) > _MOST_CHARACTERS:
            break
        start.append(row)
    else:
        return TableStart(replace(table, grid=replace(table.grid, rows=start.__iter__)), next(rows, None) is None)
    if not (sample := list(takewhile(lambda first: first[0] < row[0], table.sample))):
        raise OmethiError(f"{table.name}, row {row[0]}: it is too long to show. Import the file with `omethi import`.")
    return TableStart(replace(table, sample=sample, grid=replace(table.grid, rows=start.__iter__)), False)


class ImageHeader(NamedTuple):
    format: str
    width: int
    height: int


def image_header(content: bytes) -> ImageHeader | None:
    """None unless it is a sound PNG, JPEG, GIF or WebP. No pixel is unpacked."""
    Image.MAX_IMAGE_PIXELS = None  # The caller has a lower limit, and names it.
    try:
        with Image.open(BytesIO(content), formats=["PNG", "JPEG", "GIF", "WEBP"]) as image:
            image.verify()
            return ImageHeader(image.format or "", image.width, image.height)
    except (OSError, SyntaxError, ValueError):
        return None
