"""Reads a table's responses in any layout, and checks each one."""

import re
from collections.abc import Collection, Iterator
from pathlib import Path
from typing import NamedTuple

from scoring.cascade.languages import canonical_language
from scoring.cascade.records import COMPONENTS, Source
from scoring.errors import OmethiError, flag
from scoring.tables import limits
from scoring.tables.codes import Scheme, as_number, canonical_code, is_no_code
from scoring.tables.names import fold, is_total, person_id, tidy
from scoring.tables.problems import Problems, excerpt, listing
from scoring.tables.questions import ImportQuestion, Questions, Reply
from scoring.tables.reading.files.grid import DateCell
from scoring.tables.reading.files.table import Table, open_table
from scoring.tables.reading.layouts import Layout, choose_layout
from scoring.tables.reading.layouts.item_names import StoredItem
from scoring.tables.reading.mapping import ColumnMap, RawResponse
from scoring.tables.reading.scales.cells import CodeCells
from scoring.tables.reading.scales.settling import Settling
from scoring.tables.spreadsheet_text import is_storable

_HISTORY = {"", "imported", "human", "history", "manual"}
_RATERS = {"rater", "adjudication"}
_UNNAMED_MACHINES = {"machine", "auto", "automatic", "model", "system", "ai", "llm"}
_YES, _NO = {"true", "1", "yes", "wahr", "vrai"}, {"false", "0", "no", "falsch", "faux"}
_PLAIN_HISTORY = (Source.IMPORTED, True)
_SPREADSHEET_ERRORS = {"#NAME?", "#VALUE!", "#REF!", "#DIV/0!", "#NUM!", "#WERT!", "#NOM?", "#NOME?", "#¿NOMBRE?"}
_SECOND_CODES_LEFT_OUT = "Values of score_1 or score_2 that are not codes were left out."
_ROUNDED_ID = re.compile(r"\d[.,]\d+E\+\d+")


class ResponseRow(NamedTuple):
    """A checked response. A tuple, since millions are made."""

    entry: RawResponse
    item: str
    language: str
    response_id: str
    person_id: str
    code: str
    """Empty for a response that is to be coded."""
    source: Source | None
    """`imported` for history, the component for a machine code, and None where there is no code."""
    sampled: bool
    """Whether it is history that counts as a random sample."""
    confidence: float | None


def open_responses(path: Path, given: ColumnMap, *, name: str | None = None) -> Table:
    expected = (*given.columns.values(), *(given.answers or ()), *given.keep)
    return open_table(
        path, name=name, encoding=given.encoding, sheet=given.sheet, separator=given.separator, expected=expected
    )


def layout_of(table: Table, given: ColumnMap, stored: Collection[StoredItem] = ()) -> Layout:
    return choose_layout(table, given, Questions(given.replies, given.confirm), stored)


class ResponseReader:
    """Reads a table. Bad rows go to `problems`, doubts to `questions`, and new items and codes to `schemes`.

    Where something is asked, the rows are read as the reply or the proposal has it.
    """

    def __init__(self, layout: Layout, schemes: dict[str, Scheme]) -> None:
        self.layout, self.table, self.mapping, self.questions = layout, layout.table, layout.mapping, layout.questions
        table, given = self.table, layout.given
        table.refuse_twins(name for role, name in self.mapping.columns.items() if name and role not in given.columns)
        if lack := layout.lacks():
            if any(self.questions.chosen(question) is None for question in self.questions.asked.values()):
                self.questions.refuse_if_open()
            raise OmethiError(f"{table.name}: {lack}. {table.describe_columns()}")
        asked = {table.column(name): tidy(name) for name in given.keep}
        self.subgroups = tuple(asked.get(column, column) for column in self.mapping.keep)
        """The kept columns as the user spells them, so that `Gender` and `GENDER` are one subgroup."""
        self.schemes = schemes
        self.problems = Problems(table.name)
        self.notes: list[str] = []
        """What was left out, or is worth a look. Complete once the rows are read."""
        self._languages = {"": canonical_language(given.language)} if given.language else {}
        if not self._languages and not self.mapping.columns.get("language"):
            raise OmethiError(
                f"{table.name} has no column called language. Name the responses' language{flag('--language')}."
            )
        self._items: dict[str, str] = {}
        self._newest_item_row = 0
        self._codes = CodeCells(schemes, self.mapping, layout.declared, score_is_code="code" not in given.columns)
        self._errors: list[int] = []
        self._dates: dict[int, str] = {}
        """By row, the texts that a workbook holds as dates."""
        self._passes = 0

    def __iter__(self) -> Iterator[ResponseRow]:
        self._passes += 1
        entry = None
        for entry in self.layout.entries(self.table.rows(self.problems), self.problems):
            try:
                yield self._check(entry)
            except OmethiError as error:
                self.problems.add(entry.row, str(error))
        if self._passes > 1:
            return
        if entry:
            self._refuse_footer(entry)
        self.notes += dict.fromkeys(self.table.grid.notes)
        self.notes += Settling(self._codes, self.questions, self.problems).run(self._all_zero())
        self._point_out_rewritten()
        self._note_lookalike_items()
        if self.mapping.columns.get("score_1") and not self.mapping.columns.get("code"):
            self.notes.append(
                "No column is called code or score, and score_1 only measures agreement. "
                f"If it holds the codes, say so{flag('--column code=score_1')}."
            )

    def must_read_again(self) -> bool:
        """Only the whole file shows that a code means "not coded yet". Its rows are then right on a second pass."""
        again = self._passes == 1 and bool(self._codes.uncoded) and not self.problems.count
        if again:
            self._codes.start_again()
        return again

    def all_rows(self) -> list[ResponseRow]:
        rows = list(self)
        return list(self) if self.must_read_again() else rows

    def second_code(self, item: str, cell: str) -> str:
        """The code under score_1 or score_2. These only measure agreement, so one off the item's scale is left out."""
        try:
            return self._codes.second(item, cell)
        except OmethiError:
            if _SECOND_CODES_LEFT_OUT not in self.table.grid.notes:
                self.table.grid.notes.append(_SECOND_CODES_LEFT_OUT)
            return ""

    def _check(self, entry: RawResponse) -> ResponseRow:
        item = self._items.get(entry.item) or self._new_item(entry)
        language = self._languages.get(entry.language) or self._new_language(entry.language)
        response_id, person = tidy(entry.response_id), entry.person_id and person_id(entry.person_id)
        names = response_id + person + entry.rater + "".join(entry.subgroups)
        if len(entry.text) + len(entry.context) > limits.TEXT_LENGTH:
            raise OmethiError(
                f"the text has {len(entry.text) + len(entry.context):,} characters, over the limit of "
                f"{limits.TEXT_LENGTH:,}. A quotation mark that is never closed can cause this."
            )
        if len(names) > limits.NAME_LENGTH or "E+" in names:
            _check_names(response_id, person, entry.rater, *entry.subgroups)
        content = entry.text + entry.context + names
        if "\0" in content or not (content.isascii() or is_storable(content)):
            raise OmethiError("a cell holds a NUL or half a character, which cannot be stored. Check the encoding.")
        if type(entry.text) is DateCell:
            self._dates[entry.row] = entry.text
        elif entry.text in _SPREADSHEET_ERRORS:
            self._errors.append(entry.row)
        source, sampled = _origin(entry) if entry.source or entry.sampled else _PLAIN_HISTORY
        code = self._codes.read(item, entry) if source and (entry.code or entry.score) else ""
        if not code:
            source, sampled = None, False
        confidence = _confidence(entry) if entry.confidence and source and source is not Source.IMPORTED else None
        return tuple.__new__(
            ResponseRow, (entry, item, language, response_id, person, code, source, sampled, confidence)
        )

    def _new_item(self, entry: RawResponse) -> str:
        item = tidy(entry.item) or tidy(self.mapping.item or "")
        if not item:
            raise OmethiError("the item is empty. Fill it in, or delete the row.")
        if len(item) > limits.NAME_LENGTH or not is_storable(item) or "\n" in item:
            raise OmethiError(
                f"{excerpt(item)} is no item: an item is one line of up to {limits.NAME_LENGTH} characters."
            )
        if is_total(item) and not entry.text.strip() and item not in self.schemes:
            raise OmethiError(
                f"{excerpt(item)} looks like a row of totals. Delete it, or list the item in an items file."
            )
        if item not in self.schemes:
            self.schemes[item], self._newest_item_row = Scheme(item), entry.row
        self._items[entry.item] = item
        return item

    def _new_language(self, cell: str) -> str:
        # R's NA would pass for Nauruan.
        language = self._languages.get("") if is_no_code(cell) and cell != "nan" else canonical_language(tidy(cell))
        if not language:
            raise OmethiError(f"the language is empty. Fill it in, or name one for such rows{flag('--language')}.")
        self._languages[cell] = language
        return language

    def _refuse_footer(self, last: RawResponse) -> None:
        """A note or a mean under the table would become an item with one blank response."""
        bare = not (last.text + last.language + last.response_id + last.person_id).strip() and not last.anonymous
        in_words = len(last.item.split()) > 2 or not any(map(str.isdigit, last.item))
        if last.row == self._newest_item_row and bare and in_words and len(self.schemes) > 1:
            self.problems.add(
                last.row,
                f"{excerpt(last.item)} looks like a note under the table. Delete it, or list it in an items file.",
            )

    def _point_out_rewritten(self) -> None:
        advice = "if so, import the delivery system's own file instead."
        if rows := listing(list(map(str, self._errors)), 5):
            self.notes.append(f"The text is an error value in row {rows}. Spreadsheets make these of =x; {advice}")
        if rows := listing(list(map(str, self._dates)), 5):
            text = f"The text is a date or a time in row {rows}. Spreadsheets make these of 1/2 and 1:2; {advice}"
            replies, samples = (Reply("yes", "Take them as they are"),), tuple(self._dates.values())[:3]
            self.questions.ask(ImportQuestion("dates", f"{text} Did students write them?", replies, "yes", samples))

    def _all_zero(self) -> list[str]:
        """The items whose column of scores has nothing but 0 on its written answers."""
        columns = self.mapping.columns
        if self.table.grid.posted or columns.get("source") or columns.get("score"):
            return []
        written = {item: {code for code, use in uses.items() if use.rows} for item, uses in self._codes.uses.items()}
        zero = [item for item, codes in written.items() if codes == {"0"}]
        # In a platform's export, the essays are 0 beside the questions that it has marked itself.
        by_item = fold(columns.get("item") or "") != "item"
        return zero if by_item or all(codes <= {"0"} for codes in written.values()) else []

    def _note_lookalike_items(self) -> None:
        read = set(self._items.values())
        spellings: dict[str, list[str]] = {}
        for item in self.schemes:
            spellings.setdefault(item.casefold(), []).append(item)
        for items in spellings.values():
            if len(items) > 1 and read.intersection(items):
                self.notes.append(f"The items {' and '.join(items)} differ only in case, and were kept apart.")


def _check_names(*names: str) -> None:
    for name in names:
        if len(name) > limits.NAME_LENGTH:
            raise OmethiError(
                f"{excerpt(name)} is over the limit of {limits.NAME_LENGTH} characters for an id or name."
            )
        if _ROUNDED_ID.fullmatch(name):
            raise OmethiError(
                f"a spreadsheet has rounded the id {name}. Import the file from before it was saved there."
            )


def _confidence(entry: RawResponse) -> float | None:
    confidence = as_number(canonical_code(entry.confidence))
    if confidence is not None and not 0 <= confidence <= 1:
        raise OmethiError(f"confidence {excerpt(entry.confidence)} is not between 0 and 1.")
    return confidence


def _origin(entry: RawResponse) -> tuple[Source | None, bool]:
    """Who gave the row's code, and whether it is a random sample. Without a source, the code is left out."""
    word, said = ("" if is_no_code(cell) else fold(canonical_code(cell)) for cell in (entry.source, entry.sampled))
    if said and said not in _YES | _NO:
        raise OmethiError(f"sampled is {excerpt(entry.sampled)}, and must be true, false or empty.")
    if word in _HISTORY or word in _RATERS:
        # Raters get the hard responses, so their codes are no random sample unless the file says so.
        return Source.IMPORTED, said in _YES if said else word in _HISTORY
    if word in COMPONENTS or word == Source.BLANK:
        return Source(word), False
    if word in _UNNAMED_MACHINES or not (entry.code + entry.score).strip():
        return None, False
    raise OmethiError(
        f"source {excerpt(entry.source)} does not say whether a person or a machine gave the code. "
        f"Write human or machine, or leave the column out{flag('--column source=')}."
    )
