"""Moodle's report of a quiz's responses. Its headers follow the site's language, so it is read by position."""

import re
from collections.abc import Iterator
from functools import cached_property

from scoring.cascade.records import Missing
from scoring.tables.names import RESPONSE_ROLES, fold, is_personal
from scoring.tables.reading.files.grid import Row
from scoring.tables.reading.files.table import Table
from scoring.tables.reading.layouts.item_names import plain, short_name
from scoring.tables.reading.layouts.wide import Cell, Wide
from scoring.tables.reading.layouts.wide_columns import RESPONSE_WORDS, Shape, holds_ids, is_form, numbered_families
from scoring.tables.reading.mapping import ColumnMap

_NOTHING = "-"
_GRADE = re.compile(r".+/\s?\d+([.,٫]\d+)?")
_GUARDED = re.compile(r"'\s*[=+\-@]")
_CHOICES = re.compile(r"(?<=: )[^:]*; [^:]*$|(?<=\{)[^{}]*; [^{}]*(?=\})")
_NAMES = 2
_BEFORE_GRADE = 4
"""The attempt's state, start, end and duration."""

Family = dict[str, str]


class Moodle(Wide):
    name = "moodle"
    title = "Moodle"
    roles = {**Wide.roles, "person_id": (*RESPONSE_ROLES["person_id"], "ID number", "ID-Nummer", "ID")}
    extra_header_rows = 0

    @classmethod
    def recognises(cls, table: Table, given: ColumnMap) -> bool:
        words = list(_families(table))
        if not words or is_form(table):
            return False
        # A quiz without grades has no column for them, and only its words are left to go by.
        worded = any(fold(word) in RESPONSE_WORDS for word in (words[1:2] if len(words) == 3 else words))
        return _grade(table) is not None or (worded and all(map(is_personal, table.header[:2])))

    @cached_property
    def _parts(self) -> tuple[Family, Family, bool]:
        """The questions, the responses, and whether that is certain.

        For each question the report has its text, the response and the right answer, and any can be left out.
        """
        by_word = _families(self.table)
        families = list(by_word.values())
        if len(families) != 2:
            return (families[0], families[1], True) if len(families) == 3 else ({}, next(iter(families), {}), True)
        named = [fold(word) in RESPONSE_WORDS for word in by_word]
        variety = [sum(len(self._seen(column)) for column in family.values()) for family in families]
        certain = any(named) or min(variety) <= len(families[0]) < max(variety)
        second = named[1] if any(named) else variety[1] >= variety[0]
        return (families[0], families[1], certain) if second else ({}, families[0], certain)

    @cached_property
    def _asked_in(self) -> dict[str, int]:
        """For each column of responses, the position of its question."""
        questions, responses, _ = self._parts
        return {responses[number]: self.table.positions[column] for number, column in questions.items()}

    @cached_property
    def shape(self) -> Shape:
        _, responses, certain = self._parts
        shape = Shape({column: f"Q{number}" for number, column in responses.items()}, known=certain)
        for column, position in self._asked_in.items():
            if len(wordings := self._seen(self.table.header[position])) == 1:
                shape.stems[column] = wordings.pop()
        return shape

    def find_person(self, taken: set[str]) -> str | None:
        """The site's identity fields stand between the two names and the attempt's state."""
        if (grade := _grade(self.table)) is None:
            return super().find_person(taken)
        fields = self.table.header[_NAMES : grade - _BEFORE_GRADE]
        columns = [column for column in fields if column not in taken and holds_ids(self.table, column)]
        if len(columns) == 1 and len(set(self.table.values(columns[0]))) * 2 > len(self.table.sample):
            return columns[0]
        return self.ask_for_person(columns, columns[-1]) if columns else None

    def people(self, rows: Iterator[Row]) -> Iterator[Row]:
        grade, absent = _grade(self.table) or 0, 0
        for number, cells in rows:
            if grade and set(cells[grade - _BEFORE_GRADE + 1 :]) <= {_NOTHING, ""}:
                absent += 1
            else:
                yield number, cells
        if absent:
            self.table.grid.notes.append(f"Students without an attempt were left out: {absent:,}.")

    def cell(self, column: str, item: str, text: str, cells: list[str]) -> Cell:
        if column in self._asked_in:
            item = self._drawn(column, item, _wording(cells[self._asked_in[column]]))
        if text.strip() in (_NOTHING, ""):
            return item, "", Missing.OMITTED if text.strip() else self.given.empty or Missing.OMITTED
        return item, self.words(_unguarded(text)), None

    @cached_property
    def _items(self) -> dict[str, str]:
        """By wording."""
        answers = self.mapping.answers or {}
        return {stem: answers[column] for column, stem in self.shape.stems.items() if column in answers}

    def _drawn(self, column: str, item: str, wording: str) -> str:
        """A quiz can draw its questions at random, or shuffle them, so a column may hold several items."""
        if wording in (_NOTHING, "", self.shape.stems.get(column)):
            return item
        if wording not in self._items:
            self._items[wording] = self.names.name(column, short_name(wording), wording)
            self.stems[self._items[wording]] = wording
        return self._items[wording]

    def _seen(self, column: str) -> set[str]:
        return set(map(_wording, self.table.values(column))) - {"", _NOTHING}


def _grade(table: Table) -> int | None:
    return next(
        (
            at
            for at, column in enumerate(table.header[:25])
            if at >= _NAMES + _BEFORE_GRADE and _GRADE.fullmatch(column)
        ),
        None,
    )


def _families(table: Table) -> dict[str, Family]:
    """The up to three kinds of numbered columns that end the report, or none if it does not end so."""
    grade = _grade(table)
    header = table.header[(grade or 0) + 1 :]
    if grade:  # that is sign enough, so a teacher may have added columns
        header = [column for column in header if numbered_families([column])]
    families = numbered_families(header)
    numbers = {tuple(family) for family in families.values()}
    if len(families) > 3 or len(numbers) != 1:
        return {}
    in_turn = [family[number] for number in numbers.pop() for family in families.values()]
    return families if header[-len(in_turn) :] == in_turn else {}


def _unguarded(text: str) -> str:
    """Moodle puts an apostrophe before what a spreadsheet would run."""
    return text[1:] if _GUARDED.match(text) else text


def _wording(summary: str) -> str:
    """A question's summary lists its choices as they were shuffled for the student."""
    wording = plain(_unguarded(summary))
    return (
        _CHOICES.sub(lambda choices: "; ".join(sorted(choices[0].split("; "))), wording) if "; " in wording else wording
    )
