"""Reads the start of an upload under a mapping, so that the user sees what it would become."""

from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

from scoring.errors import OmethiError
from scoring.models import Assessment
from scoring.services.imports.catalogue import Catalogue
from scoring.services.imports.memory import recall, stored_items
from scoring.services.imports.uploads.keeping import Upload
from scoring.services.jobs.apart import read_apart
from scoring.tables.problems import Problem
from scoring.tables.questions import Questions, Unanswered
from scoring.tables.reading.files.table import Table
from scoring.tables.reading.items import ItemSpec, read_items
from scoring.tables.reading.layouts import Layout
from scoring.tables.reading.mapping import ColumnMap
from scoring.tables.reading.people import open_people
from scoring.tables.reading.responses import ResponseReader, ResponseRow, layout_of, open_responses
from scoring.tables.reading.uploads import TableStart, start_of

_CELLS = 150_000
_SHOWN = 8


@dataclass
class Preview:
    """As much as could be made out. `error` says what stopped it."""

    error: str = ""
    items: list[ItemSpec] = field(default_factory=list)
    table: Table | None = None
    layout: Layout | None = None
    mapping: ColumnMap = field(default_factory=ColumnMap)
    questions: Questions = field(default_factory=Questions)
    remembered_from: str = ""
    rows: list[ResponseRow] = field(default_factory=list)
    responses: int = 0
    whole_file: bool = True
    problems: list[Problem] = field(default_factory=list)
    problem_count: int = 0
    notes: list[str] = field(default_factory=list)


def open_upload(upload: Upload, given: ColumnMap) -> TableStart | None:
    if not (path := upload.path("responses")):
        return None
    name = upload.names["responses"]
    return read_apart(name, partial(start_of, partial(open_responses, path, given, name=name), _CELLS))


def preview_people(path: Path, name: str) -> Table:
    return read_apart(name, partial(start_of, partial(open_people, path, name, ColumnMap()), _CELLS)).table


def preview(assessment: Assessment, upload: Upload, given: ColumnMap, start: TableStart | None = None) -> Preview:
    found, specs = Preview(mapping=given), {}
    try:
        if path := upload.path("items"):
            specs = read_apart(upload.items_name, partial(read_items, path, name=upload.items_name))
            found.items = list(specs.values())
        if start := start or open_upload(upload, given):
            found.table, found.whole_file = start.table, start.is_whole
            given, earlier = recall(assessment, start.table, given)
            found.remembered_from = earlier.name if earlier else ""
            catalogue = Catalogue(assessment, specs)
            found.layout = layout = layout_of(found.table, given, stored_items(catalogue))
            found.table, found.questions, found.mapping = layout.table, layout.questions, layout.mapping
            reader = ResponseReader(layout, catalogue.schemes)
            rows = reader.all_rows()
            found.rows, found.responses, found.notes = rows[:_SHOWN], len(rows), reader.notes
            found.problems, found.problem_count = reader.problems.found[:_SHOWN], reader.problems.count
    except Unanswered:
        pass  # the page shows the questions
    except OmethiError as error:
        found.error = str(error)
    return found
