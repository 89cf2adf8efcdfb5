"""Canvas's student analysis, of classic quizzes and of New Quizzes.

The points beside each answer are no codes: Canvas gives an essay 0 until someone grades it.
"""

import re
from functools import cached_property

from scoring.cascade.records import Missing
from scoring.tables.codes import canonical_code
from scoring.tables.names import RESPONSE_ROLES, fold, person_id
from scoring.tables.reading.files.table import Table
from scoring.tables.reading.layouts.item_names import short_name
from scoring.tables.reading.layouts.wide import Cell, Wide
from scoring.tables.reading.layouts.wide_columns import Shape
from scoring.tables.reading.mapping import ColumnMap
from scoring.tables.reading.markup import is_markup, shown_words

_CLASSIC = re.compile(r"(\d+): ?(.*)", re.DOTALL)
_POINTS = re.compile(r"\d+(\.\d+)?|column \d+")
_COPY = re.compile(r" \(\d+\)$")


class Canvas(Wide):
    name = "canvas"
    title = "Canvas"
    roles = {**Wide.roles, "person_id": (*RESPONSE_ROLES["person_id"], "id")}
    names_are_ids = True
    extra_header_rows = 0

    @classmethod
    def recognises(cls, table: Table, given: ColumnMap) -> bool:
        return bool(_classic(table) or _new(table))

    @cached_property
    def _ids(self) -> dict[str, int]:
        return _new(self.table)

    @cached_property
    def _first_ids(self) -> dict[str, str]:
        found = {column: self.table.examples(self.table.header[at]) for column, at in self._ids.items()}
        return {column: person_id(ids[0]) if ids else "" for column, ids in found.items()}

    @cached_property
    def shape(self) -> Shape:
        shape = Shape()
        for column, match in _classic(self.table).items():
            shape.answers[column], shape.stems[column] = match[1], match[2]
        for column, item in self._first_ids.items():
            shape.answers[column], shape.stems[column] = item or short_name(column), _words(_COPY.sub("", column))
        return shape

    def find_person(self, taken: set[str]) -> str | None:
        """An anonymous survey has sections and their ids, and nothing that is a person's."""
        return None if fold(self.table.header[0]).startswith("section") else super().find_person(taken)

    def cell(self, column: str, item: str, text: str, cells: list[str]) -> Cell:
        """A question that a student did not draw from a bank has no id or, in a classic quiz, no points."""
        if column in self._ids:
            drawn = person_id(cells[self._ids[column]])
            seen = bool(drawn)
            if drawn and self._first_ids[column] not in (drawn, ""):
                item = drawn
        elif column in self.shape.answers:
            seen = bool(cells[self.table.positions[column] + 1].strip())
        else:
            return super().cell(column, item, text, cells)
        text = text if self.given.html == "keep" else _words(text)
        if text.strip():
            return item, text, None
        return item, "", self.given.empty or (Missing.OMITTED if seen else Missing.NOT_ADMINISTERED)


def _words(text: str) -> str:
    return shown_words(text) if is_markup(text) else text


def _classic(table: Table) -> dict[str, re.Match[str]]:
    """Each question is `id: text`, and the next column's header is its points."""
    pairs = zip(table.header, table.header[1:], strict=False)
    scored = (column for column, after in pairs if _POINTS.fullmatch(canonical_code(_COPY.sub("", after))))
    return {column: match for column in scored if (match := _CLASSIC.fullmatch(column))}


def _new(table: Table) -> dict[str, int]:
    """Each question stands after its ItemID and ItemType. Gives the position of the id."""
    keys = [fold(_COPY.sub("", column)) for column in table.header]
    return {table.header[at + 2]: at for at in range(len(keys) - 2) if keys[at : at + 2] == ["itemid", "itemtype"]}
