"""The layouts that responses come in, and the choice between them."""

from scoring.errors import OmethiError
from scoring.tables.layouts.base import Layout
from scoring.tables.layouts.iqb import CodingBox, Testcenter
from scoring.tables.layouts.long import Long
from scoring.tables.layouts.qualtrics import Qualtrics
from scoring.tables.layouts.wide import Wide
from scoring.tables.mapping import ColumnMap
from scoring.tables.problems import excerpt
from scoring.tables.table import Table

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
