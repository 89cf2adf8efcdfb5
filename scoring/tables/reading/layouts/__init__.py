"""The layouts that responses come in, and the choice between them."""

from collections.abc import Collection

from scoring.errors import OmethiError
from scoring.tables.names import RESPONSE_ROLES, recognise
from scoring.tables.problems import excerpt
from scoring.tables.questions import ImportQuestion, Questions, Reply
from scoring.tables.reading.files.table import Table
from scoring.tables.reading.layouts.base import Layout
from scoring.tables.reading.layouts.canvas import Canvas
from scoring.tables.reading.layouts.iqb import CodingBox, Testcenter
from scoring.tables.reading.layouts.item_names import StoredItem
from scoring.tables.reading.layouts.limesurvey import LimeSurvey
from scoring.tables.reading.layouts.long import Long
from scoring.tables.reading.layouts.moodle import Moodle
from scoring.tables.reading.layouts.qualtrics import Qualtrics
from scoring.tables.reading.layouts.wide import Wide
from scoring.tables.reading.mapping import ColumnMap

_SYSTEMS: tuple[type[Layout], ...] = (Testcenter, CodingBox, Qualtrics, LimeSurvey, Canvas, Moodle)
_ALL: tuple[type[Layout], ...] = (*_SYSTEMS, Wide, Long)
LAYOUTS = {layout.name: layout for layout in _ALL}
"""The most particular first."""


def choose_layout(table: Table, given: ColumnMap, questions: Questions, stored: Collection[StoredItem]) -> Layout:
    if given.layout is not None and given.layout not in LAYOUTS:
        raise OmethiError(f"{excerpt(given.layout)} is not a layout. The layouts are {', '.join(LAYOUTS)}.")
    # A Moodle export is a wide table too, and what is known of it holds under either name.
    systems = (s for s in _SYSTEMS if given.layout in (None, s.name) or (given.layout == Wide.name and s.wide))
    roles = {*recognise(table.header, RESPONSE_ROLES), *given.columns, *["item"] * bool(given.item)}
    is_long = given.layout is None and {"item", "text"} <= roles
    layout = next((s for s in systems if not (is_long and s.wide) and s.recognises(table, given)), None)
    if layout is None:
        table = table.without_header() if _lacks_header(table, given, questions) else table
        layout = LAYOUTS[given.layout] if given.layout else Wide if Wide.recognises(table, given) else Long
    return layout(table, given, questions, stored)


def _lacks_header(table: Table, given: ColumnMap, questions: Questions) -> bool:
    if given.header or table.grid.headed:
        return given.header == "no" and not table.grid.headed
    if recognise(table.header, RESPONSE_ROLES) or not table.seems_headless():
        return False
    question = ImportQuestion(
        "header",
        f"Row {table.header_row} looks like the rows below it. Is the header missing?",
        (
            Reply("no", "There is no header: call the columns column 1, column 2 and so on", "--header no"),
            Reply("yes", "That row is the header", "--header yes"),
        ),
        "no",
        tuple(table.header[:6]),
    )
    return questions.ask(question) == "no"
