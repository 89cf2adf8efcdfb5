"""Qualtrics' exports: a wide table under two or three header rows."""

import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import islice

from scoring.tables.names import fold
from scoring.tables.reading.files.grid import Row
from scoring.tables.reading.files.table import Table
from scoring.tables.reading.layouts.wide import Wide
from scoring.tables.reading.layouts.wide_columns import Shape, only_numbers
from scoring.tables.reading.mapping import ColumnMap

_IMPORT_ID = re.compile(r"""\{\s*["']ImportId["']\s*:\s*["']([^"']*)""")
_TEXT_ENTRY = re.compile(r"QID\d+([_-]\d+)*[_-]TEXT")
_QUESTION = re.compile(r"Q(ID)?[\d._]+(TEXT)?")
_TRIALS = {"1", "2", "17", "surveypreview", "surveytest", "offlinesurveypreview"}


class Qualtrics(Wide):
    name = "qualtrics"
    title = "Qualtrics"
    roles = {"person_id": ("ResponseId", "V1"), "language": ("UserLanguage", "Q_Language", "language")}

    def recognises(self, table: Table, given: ColumnMap) -> bool:
        header, below = set(map(fold, table.header)), {fold(cell) for _, cells in table.sample[:1] for cell in cells}
        return {"responseid", "startdate", "enddate"} <= header or ("v1" in header and "responseid" in below)

    def body(self, table: Table) -> list[Row]:
        return table.sample[_extra_header_rows(table) :]

    def shape(self, table: Table) -> Shape:
        extra = _extra_header_rows(table)
        body = replace(table, sample=table.sample[extra:])
        shape = Shape()
        for column in table.header:
            above = table.values(column)[:extra]
            import_id = _IMPORT_ID.match(above[-1]) if above else None
            if import_id:
                is_text = bool(_TEXT_ENTRY.fullmatch(import_id[1]))
            else:
                is_text = bool(_QUESTION.fullmatch(column)) and not only_numbers(body, column)
            if is_text:
                shape.answers[column] = column
            if above and not _IMPORT_ID.match(above[0]):
                shape.stems[column] = above[0]
        return shape

    def people(self, table: Table, rows: Iterator[Row]) -> Iterator[Row]:
        status = next((position for position, column in enumerate(table.header) if fold(column) == "status"), None)
        trials = 0
        for number, cells in islice(rows, _extra_header_rows(table), None):
            if status is not None and fold(cells[status]) in _TRIALS:
                trials += 1
            else:
                yield number, cells
        if trials:
            table.grid.notes.append(f"Previews and tests of the survey were left out: {trials:,}.")


def _extra_header_rows(table: Table) -> int:
    """People delete these rows by hand, so each is known by its content: it has no response id and no date."""
    count = 0
    for _, cells in table.sample[:2]:
        if any(re.match(r"R_\w+$|\d{1,4}[-/.]\d{1,2}[-/.]\d", cell) for cell in cells[:12]):
            break
        count += 1
    return count
