"""The layouts that responses come in, and the choice between them."""

from scoring.errors import OmethiError
from scoring.tables.problems import excerpt
from scoring.tables.reading.files.table import Table
from scoring.tables.reading.layouts.base import Layout
from scoring.tables.reading.layouts.iqb import CodingBox, Testcenter
from scoring.tables.reading.layouts.long import Long
from scoring.tables.reading.layouts.qualtrics import Qualtrics
from scoring.tables.reading.layouts.wide import Wide
from scoring.tables.reading.mapping import ColumnMap

LAYOUTS: dict[str, Layout] = {
    layout.name: layout for layout in (Testcenter(), CodingBox(), Qualtrics(), Wide(), Long())
}
"""The most particular first."""


def choose_layout(table: Table, given: ColumnMap) -> Layout:
    if given.layout is None:
        return next(layout for layout in LAYOUTS.values() if layout.recognises(table, given))
    if given.layout not in LAYOUTS:
        raise OmethiError(f"{excerpt(given.layout)} is not a layout. The layouts are {', '.join(LAYOUTS)}.")
    return LAYOUTS[given.layout]
