"""Reads the start of an upload under a mapping, so that the user sees what it would become."""

from collections import Counter
from dataclasses import dataclass, field, replace
from itertools import islice

from scoring.cascade.records import Missing
from scoring.errors import OmethiError
from scoring.models import Assessment
from scoring.services.imports.catalogue import Catalogue
from scoring.services.imports.memory import recall
from scoring.services.imports.uploads import Upload
from scoring.tables.codes import Scheme, canonical_code, guess_missing, in_code_order
from scoring.tables.problems import Problem, Problems
from scoring.tables.reading.files.table import Table
from scoring.tables.reading.items import ItemSpec, read_items
from scoring.tables.reading.layouts import Layout, choose_layout
from scoring.tables.reading.mapping import ColumnMap
from scoring.tables.reading.responses import ResponseReader, ResponseRow, open_responses

_CELLS = 150_000
_SHOWN = 8
_MOST_CODES = 40


@dataclass(frozen=True)
class FoundCode:
    """A code that its item does not have yet."""

    value: str
    count: int
    missing: Missing | None


@dataclass
class Preview:
    """As much as could be made out. `error` says what stopped it."""

    error: str = ""
    items: list[ItemSpec] = field(default_factory=list)
    table: Table | None = None
    layout: Layout | None = None
    mapping: ColumnMap = field(default_factory=ColumnMap)
    remembered_from: str = ""
    rows: list[ResponseRow] = field(default_factory=list)
    responses: int = 0
    whole_file: bool = True
    codes: list[FoundCode] = field(default_factory=list)
    problems: list[Problem] = field(default_factory=list)
    problem_count: int = 0
    notes: list[str] = field(default_factory=list)


def open_upload(upload: Upload, given: ColumnMap) -> Table | None:
    path = upload.path("responses")
    return open_responses(path, given, name=upload.names["responses"]) if path else None


def preview(assessment: Assessment, upload: Upload, given: ColumnMap, table: Table | None = None) -> Preview:
    found = Preview(mapping=given)
    try:
        if path := upload.path("items"):
            found.items = list(read_items(path, name=upload.names["items"]).values())
        if table := table or open_upload(upload, given):
            found.table = _start_of(table, found)
            given, earlier = recall(assessment, table, given)
            found.remembered_from = earlier.name if earlier else ""
            found.layout = choose_layout(table, given)
            found.mapping = found.layout.guess(table, given)
            _read(found.table, given, Catalogue(assessment, {item.key: item for item in found.items}).schemes, found)
    except OmethiError as error:
        found.error = str(error)
    return found


def _start_of(table: Table, found: Preview) -> Table:
    rows = table.grid.rows()
    start = list(islice(rows, table.header_row + 10 + _CELLS // len(table.header)))
    found.whole_file = next(rows, None) is None
    return replace(table, grid=replace(table.grid, rows=lambda: iter(start)))


def _read(table: Table, given: ColumnMap, schemes: dict[str, Scheme], found: Preview) -> None:
    known = {item: set(scheme.codes) for item, scheme in schemes.items()}
    reader = ResponseReader(table, given, schemes)
    counts: Counter[str] = Counter()
    for row in reader:
        found.responses += 1
        if len(found.rows) < _SHOWN:
            found.rows.append(row)
        if row.code and row.code not in known.get(row.item, ()):
            counts[row.code] += 1
    kinds = {code.value: code.missing for scheme in schemes.values() for code in scheme.codes.values() if code.missing}
    refused = _refused_codes(reader)
    everything = {*refused, *(code for scheme in schemes.values() for code in scheme.codes)}
    kinds = {code: kind for code, kind in guess_missing(everything).items() if code in refused} | kinds
    counts += refused
    # An answer holds for every item, so a code that is a score in one and missing in another is not asked about.
    scores = {code for scheme in schemes.values() if not scheme.declared for code in scheme.scored()}
    mixed = scores & kinds.keys() - refused.keys() - given.missing.keys()
    listed = in_code_order(counts.keys() - mixed)[-_MOST_CODES:]
    found.codes = [FoundCode(code, counts[code], given.missing.get(code, kinds.get(code))) for code in listed]
    found.problems, found.problem_count = reader.problems.found[:_SHOWN], reader.problems.count
    found.notes = reader.notes


def _refused_codes(reader: ResponseReader) -> Counter[str]:
    """Codes outside an item's declared ones, which the user may know to be missing codes."""
    counts: Counter[str] = Counter()
    if reader.problems.count:
        ignored = Problems("")
        for entry in reader.layout.entries(reader.table, reader.mapping, reader.table.rows(ignored), ignored):
            scheme = reader.schemes.get(entry.item.strip())
            try:
                if scheme and scheme.declared:
                    scheme.resolve(entry.code, {})
            except OmethiError:
                counts[canonical_code(entry.code)[:50]] += 1
    return counts
