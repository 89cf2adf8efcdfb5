"""Qualtrics' exports: a wide table under two or three header rows."""

import re
from collections.abc import Iterator
from functools import cached_property

from scoring.cascade.records import Missing
from scoring.tables.names import fold
from scoring.tables.reading.files.grid import Row
from scoring.tables.reading.files.table import Table
from scoring.tables.reading.layouts.base import picker
from scoring.tables.reading.layouts.wide import Cell, Wide
from scoring.tables.reading.layouts.wide_columns import Shape, holds_personal_data, only_numbers
from scoring.tables.reading.mapping import ColumnMap

_IMPORT_ID = re.compile(r"""\{\s*["']ImportId["']\s*:\s*["']([^"']*)""")
_TEXT_ENTRY = re.compile(r"(\d+_)?QID\d+([#_-]\d+)*[_-]TEXT")
_SIDE_BY_SIDE = re.compile(r"(\d+_)?QID\d+#\d+([_-]\d+){2}")
_QUESTION = re.compile(r"Q(ID)?[\d._#]+(TEXT)?")
_TRIALS = {"1", "2", "17", "surveypreview", "surveytest", "offlinesurveypreview", "preview", "test"}
_SEEN_AND_LEFT = "-99"


class Qualtrics(Wide):
    name = "qualtrics"
    title = "Qualtrics"
    roles = {"person_id": ("ResponseId", "V1"), "language": ("UserLanguage", "Q_Language", "language")}
    names_are_ids = True

    @classmethod
    def recognises(cls, table: Table, given: ColumnMap) -> bool:
        header, below = set(map(fold, table.header)), {fold(cell) for _, cells in table.sample[:1] for cell in cells}
        marked = any(_IMPORT_ID.match(cells[0]) for _, cells in table.sample[:2])
        return marked or {"responseid", "startdate", "enddate"} <= header or ("v1" in header and "responseid" in below)

    @cached_property
    def extra_header_rows(self) -> int:
        """People delete these rows by hand, so each is known by its content: it has no response id and no date."""
        count = 0
        for _, cells in self.table.sample[:2]:
            if any(re.match(r"R_\w+$|\d{1,4}[-/.]\d{1,2}[-/.]\d", cell) for cell in cells[:12]):
                break
            count += 1
        return count

    @cached_property
    def shape(self) -> Shape:
        shape = Shape()
        for column in self.table.header:
            above = self.table.values(column)[: self.extra_header_rows]
            import_id = _IMPORT_ID.match(above[-1]) if above else None
            stem = above[0] if above and not _IMPORT_ID.match(above[0]) else ""
            may_be = _SIDE_BY_SIDE.fullmatch(import_id[1]) if import_id else _QUESTION.fullmatch(column)
            is_text = _TEXT_ENTRY.fullmatch(import_id[1]) if import_id else may_be and column.endswith("TEXT")
            if stem:
                shape.stems[column] = stem
            if is_text or (may_be and not only_numbers(self.body, column)):
                if holds_personal_data(self.body, column, stem):
                    shape.known = False
                else:
                    shape.answers[column] = column
        return shape

    def people(self, rows: Iterator[Row]) -> Iterator[Row]:
        # The status is in the account's language where choices are exported as text. The channel never is.
        marks = [column for column in self.table.header if fold(column) in ("status", "distributionchannel")]
        marks = ["V7"] if "V7" in self.table.positions and "V1" in self.table.positions else marks
        kinds, trials = picker(self.table, marks), 0
        for number, cells in super().people(rows):
            if _TRIALS.intersection(map(fold, kinds(cells))):
                trials += 1
            else:
                yield number, cells
        if trials:
            self.table.grid.notes.append(f"Previews and tests of the survey were left out: {trials:,}.")

    def cell(self, column: str, item: str, text: str, cells: list[str]) -> Cell:
        if not text.strip() and self._marks_omissions and not self.given.empty:
            return item, "", Missing.NOT_ADMINISTERED
        return super().cell(column, item, text, cells)

    @cached_property
    def _marks_omissions(self) -> bool:
        """Where an export marks the questions that were seen and left, an empty cell is one that was not shown."""
        marked = any(_SEEN_AND_LEFT in self.body.values(column) for column in self.mapping.answers or ())
        return marked and self.mark(_SEEN_AND_LEFT) is Missing.OMITTED
