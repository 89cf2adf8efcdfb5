"""LimeSurvey's export of responses, with question codes or with worded headers."""

import re
from functools import cached_property
from itertools import takewhile

from scoring.cascade.records import Missing
from scoring.tables.names import fold
from scoring.tables.problems import Problems
from scoring.tables.reading.files.table import MOMENT, Table
from scoring.tables.reading.layouts.item_names import short_name
from scoring.tables.reading.layouts.wide import Cell, Wide
from scoring.tables.reading.layouts.wide_columns import Shape, holds_personal_data, only_numbers
from scoring.tables.reading.mapping import ColumnMap

_OWN = {
    *("id", "submitdate", "lastpage", "startlanguage", "seed", "token", "startdate", "datestamp", "ipaddr", "refurl"),
    *("responseid", "datesubmitted", "accesscode", "datestarted", "datelastaction", "ipaddress", "referrerurl"),
}
_TIMINGS = {"interviewtime", "totaltime"}
"""The first of the columns that follow the questions."""
_CODE_AND_TEXT = re.compile(r"([A-Za-z]\w*(?:\[\w+\])*)\. (.+)", re.DOTALL)
_CODE = re.compile(r"[A-Za-z]\w*(\[\w+\])*", re.ASCII)
_OPTIONAL = re.compile(r".*\[(other|\w*comment)\].*", re.IGNORECASE | re.DOTALL)
_CHOICE = re.compile(r"(AO?|SQ|L)\d+|[YNUMF]|-oth-|N/A|Yes|No|Not selected")
_RATING = re.compile(r"[0-5]?")
_LANGUAGE = re.compile(r"[a-z]{2,3}(-\w+)*")


class LimeSurvey(Wide):
    name = "limesurvey"
    title = "LimeSurvey"
    roles = {"person_id": ("id", "Response ID"), "language": ("startlanguage",)}
    names_are_ids = True
    extra_header_rows = 0

    @classmethod
    def recognises(cls, table: Table, given: ColumnMap) -> bool:
        keys = set(map(_key, table.header[:8]))
        return {"lastpage", "startlanguage"} <= keys or {"submitdate", "startlanguage"} <= keys or _by_place(table)

    def complete(self) -> ColumnMap:
        header = self.table.header
        by_key = {_key(column): column for column in header[:8]}
        language = by_key.get("startlanguage") or (header[3] if _by_place(self.table) else "")
        person = header[0] if _key(header[0]) in ("id", "responseid") or _by_place(self.table) else ""
        self.given = self.given.with_columns({"person_id": person, "language": language})
        return super().complete()

    @cached_property
    def shape(self) -> Shape:
        table = self.table
        named = any(_key(column) == "startlanguage" for column in table.header[:8])
        # In another language, the token and the other columns of its own cannot be told from questions.
        shape = Shape(known=named)
        for column in takewhile(lambda column: _key(column) not in _TIMINGS, table.header[0 if named else 4 :]):
            both = _CODE_AND_TEXT.fullmatch(column)
            stem = both[2] if both else "" if _CODE.fullmatch(column) else column
            optional = _OPTIONAL.fullmatch(column)
            if _key(column) in _OWN or (not optional and self._holds_choices(column)):
                continue
            if not optional and only_numbers(table, column):
                # The export does not tell a number that was typed from a rating or an answer's code.
                shape.known = False
                if not named or all(_RATING.fullmatch(cell.strip()) for cell in table.values(column)):
                    continue
            if holds_personal_data(table, column, stem):
                shape.known = False
            elif named or " " in column or not all(cell.isalnum() for cell in table.examples(column)):
                shape.answers[column] = both[1] if both else short_name(column)
                if stem:
                    shape.stems[column] = stem
        return shape

    def cell(self, column: str, item: str, text: str, cells: list[str]) -> Cell:
        if not text.strip() and (_OPTIONAL.fullmatch(column) or column in self._unused):
            return item, "", Missing.NOT_ADMINISTERED
        return super().cell(column, item, text, cells)

    @cached_property
    def _unused(self) -> set[str]:
        """A text that is only shown has a column too, and nobody has anything in it."""
        unused = {column for column in self.mapping.answers or () if not self.table.examples(column)}
        for _, cells in self.table.rows(Problems(self.table.name)) if unused else ():
            unused = {column for column in unused if not cells[self.table.positions[column]].strip()}
        return unused

    def _holds_choices(self, column: str) -> bool:
        cells = [cell.strip() for cell in self.table.values(column) if cell.strip()]
        chosen = bool(cells) and all(_CHOICE.fullmatch(cell) or MOMENT.fullmatch(cell) for cell in cells)
        return chosen or f"{column}[other]" in self._lower

    @cached_property
    def _lower(self) -> set[str]:
        return {re.sub(r" ?\[Other\]$", "[other]", column) for column in self.table.header}


def _key(column: str) -> str:
    return fold(match[1] if (match := _CODE_AND_TEXT.fullmatch(column)) else column)


def _by_place(table: Table) -> bool:
    """In any language it begins with the id, the time of submission, the last page and the language."""
    if len(table.header) < 5 or not (only_numbers(table, table.header[0]) and only_numbers(table, table.header[2])):
        return False
    times, languages = table.examples(table.header[1]), table.examples(table.header[3])
    return bool(times and languages) and all(map(MOMENT.fullmatch, times)) and all(map(_LANGUAGE.fullmatch, languages))
