"""Reads a table's responses in any layout, and checks each one."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from scoring.cascade.languages import canonical_language
from scoring.cascade.records import COMPONENTS, Source
from scoring.errors import OmethiError
from scoring.tables import limits
from scoring.tables.codes import (
    Scheme,
    as_number,
    canonical_code,
    is_no_code,
    missing_kind,
    settle_schemes,
    usual_missing_kind,
)
from scoring.tables.names import fold, is_total, tidy
from scoring.tables.problems import Problems, excerpt, listing
from scoring.tables.questions import Questions
from scoring.tables.reading.files.grid import DateCell
from scoring.tables.reading.files.table import Table, open_table
from scoring.tables.reading.layouts import choose_layout
from scoring.tables.reading.mapping import ColumnMap, Entry
from scoring.tables.spreadsheet_text import is_storable

_HISTORY = {"", "imported", "human", "history", "manual"}
_RATERS = {"rater", "adjudication"}
_UNNAMED_MACHINES = {"machine", "auto", "automatic", "model", "system", "ai", "llm"}
_YES, _NO = {"true", "1", "yes", "wahr", "vrai"}, {"false", "0", "no", "falsch", "faux"}
_PLAIN_HISTORY = (Source.IMPORTED, True)
_SPREADSHEET_ERRORS = {"#NAME?", "#VALUE!", "#REF!", "#DIV/0!", "#NUM!", "#WERT!", "#NOM?", "#NOME?", "#¿NOMBRE?"}
_NUMBER_WITH_UNIT = re.compile(r"\d[\d.,]*(\s*[%/].*|\s.+)")
_ROUNDED_ID = re.compile(r"\d[.,]\d+E\+\d+")


class ResponseRow(NamedTuple):
    """A checked response. A tuple, since millions are made."""

    entry: Entry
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
    return open_table(path, name=name, encoding=given.encoding, sheet=given.sheet, expected=expected)


class ResponseReader:
    """One pass over a table. Bad rows go to `problems`, and new items and codes to `schemes`."""

    def __init__(self, table: Table, given: ColumnMap, schemes: dict[str, Scheme]) -> None:
        self.table = table
        self.questions = Questions(given.replies, given.confirm)
        self.layout = choose_layout(table, given)
        self.mapping = self.layout.guess(table, given)
        table.refuse_twins(name for role, name in self.mapping.columns.items() if role not in given.columns)
        if lack := self.layout.lacks(self.mapping):
            raise OmethiError(f"{table.name}: {lack}. {table.describe_columns()}")
        asked = {table.column(name): tidy(name) for name in given.keep}
        self.subgroups = tuple(asked.get(column, column) for column in self.mapping.keep)
        """The kept columns as the user spells them, so that `Gender` and `GENDER` are one subgroup."""
        self.schemes = schemes
        self.problems = Problems(table.name)
        self.notes: list[str] = []
        """What was guessed or left out. Complete once the rows are read."""
        self._missing = {canonical_code(code): kind for code, kind in self.mapping.missing.items()}
        self._languages = {"": canonical_language(given.language)} if given.language else {}
        if not self._languages and not self.mapping.columns.get("language"):
            raise OmethiError(f"{table.name} has no column called language. Name the responses' language (--language).")
        self._items: dict[str, str] = {}
        self._newest_item_row = 0
        self._codes: dict[tuple[str, ...], str] = {}
        self._score_may_be_code = "code" not in given.columns
        self._words: dict[tuple[str, str], int] = {}
        """The first row of each new code that is no number."""
        self._nones: dict[str, int] = {}
        """By item, the first row where the word `none` was taken for an empty cell."""
        self._rewritten: list[int] = []
        """The rows whose text a spreadsheet has changed."""

    def __iter__(self) -> Iterator[ResponseRow]:
        entry = None
        for entry in self.layout.entries(self.table, self.mapping, self.table.rows(self.problems), self.problems):
            try:
                yield self._check(entry)
            except OmethiError as error:
                self.problems.add(entry.row, str(error))
        if entry:
            self._refuse_footer(entry)
        self._refuse_stray_words()
        self._refuse_none_among_words()
        self.notes += dict.fromkeys(self.table.grid.notes)
        self.notes += settle_schemes(self.schemes.values(), self._missing)
        if rows := listing(list(map(str, self._rewritten)), 5):
            self.notes.append(
                f"The text is a date, a time or an error value in row {rows}. Spreadsheets make these of answers such "
                "as 1/2, 1:2 and =x; if so, import the delivery system's own file instead."
            )
        self._note_lookalike_items()
        if self.mapping.columns.get("score_1") and not self.mapping.columns.get("code"):
            self.notes.append(
                "No column is called code or score, and score_1 only measures agreement. "
                "If it holds the codes, say so (--column code=score_1)."
            )

    def second_code(self, item: str, cell: str) -> str:
        """The code under score_1 or score_2. These only measure agreement, so one off the item's scale is left out."""
        key = item, cell
        if key not in self._codes:
            try:
                self._codes[key] = self.schemes[item].resolve(cell, self._missing)
            except OmethiError:
                self._codes[key] = ""
                self.table.grid.notes.append("Values of score_1 or score_2 that are not codes were left out.")
        return self._codes[key]

    def _code(self, item: str, entry: Entry) -> str:
        """The item's code that the row gives, or ""."""
        key = item, entry.code, entry.score, entry.missing_kind
        code = self._codes.get(key)
        if code is None:
            if isinstance(entry.code, DateCell):
                raise OmethiError(f"the code is the date {entry.code}. Format the column as text and type it again.")
            scheme, missing = self.schemes[item], self._missing
            kind = None if is_no_code(entry.missing_kind) else missing_kind(entry.missing_kind)
            cell = entry.code.strip() or (entry.score if self._score_may_be_code else "")
            score = as_number(canonical_code(entry.score))
            if fold(cell) == "none" and not scheme.declared and tidy(cell) not in scheme.codes:
                if score is None:
                    self._nones.setdefault(item, entry.row)
                else:  # Python writes None for an empty cell, but gives it no score
                    scheme.found[tidy(cell)] = None
            code = self._codes[key] = scheme.resolve(cell, {canonical_code(cell): kind} if kind else missing)
            scheme.note_meaning(code, kind or score)
            if code in scheme.found and as_number(code) is None:
                self._words.setdefault((item, code), entry.row)
        return code

    def _check(self, entry: Entry) -> ResponseRow:
        item = self._items.get(entry.item) or self._new_item(entry)
        language = self._languages.get(entry.language) or self._new_language(entry.language)
        response_id, person_id = tidy(entry.response_id), entry.person_id and tidy(entry.person_id)
        names = response_id + person_id + entry.rater + "".join(entry.subgroups)
        if len(entry.text) + len(entry.context) > limits.TEXT_LENGTH:
            raise OmethiError(
                f"the text has {len(entry.text) + len(entry.context):,} characters, over the limit of "
                f"{limits.TEXT_LENGTH:,}. A quotation mark that is never closed can cause this."
            )
        if len(names) > limits.NAME_LENGTH or "E+" in names:
            _check_names(response_id, person_id, entry.rater, *entry.subgroups)
        content = entry.text + entry.context + names
        if "\0" in content or not (content.isascii() or is_storable(content)):
            raise OmethiError("a cell holds a NUL or half a character, which cannot be stored. Check the encoding.")
        if type(entry.text) is DateCell or entry.text in _SPREADSHEET_ERRORS:
            self._rewritten.append(entry.row)
        source, sampled = _origin(entry) if entry.source or entry.sampled else _PLAIN_HISTORY
        code = self._code(item, entry) if source and (entry.code or entry.score) else ""
        if not code:
            source, sampled = None, False
        confidence = _confidence(entry) if entry.confidence and source and source is not Source.IMPORTED else None
        return tuple.__new__(
            ResponseRow, (entry, item, language, response_id, person_id, code, source, sampled, confidence)
        )

    def _new_item(self, entry: Entry) -> str:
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
            raise OmethiError("the language is empty. Fill it in, or name one for such rows (--language).")
        self._languages[cell] = language
        return language

    def _refuse_footer(self, last: Entry) -> None:
        """A note or a mean under the table would become an item with one blank response."""
        bare = not (last.text + last.language + last.response_id + last.person_id).strip() and not last.anonymous
        in_words = len(last.item.split()) > 2 or not any(map(str.isdigit, last.item))
        if last.row == self._newest_item_row and bare and in_words and len(self.schemes) > 1:
            self.problems.add(
                last.row,
                f"{excerpt(last.item)} looks like a note under the table. Delete it, or list it in an items file.",
            )

    def _refuse_stray_words(self) -> None:
        """Among numbers, a word is a remark, a slip or a shifted cell. Any score for it would be made up."""
        for (item, code), row in self._words.items():
            scheme = self.schemes[item]
            scored = [*scheme.found, *scheme.scored()]
            numbers = [other for other in scored if as_number(other) is not None and not usual_missing_kind(other)]
            if self._missing.get(code) or code in scheme.stated() or usual_missing_kind(code):
                continue
            if numbers:
                self.problems.add(
                    row,
                    f"code {excerpt(code)} stands among the numbers of item {item} ({listing(numbers)}), here and "
                    "maybe below. Correct it, give its score in a codebook, or call it a missing code (--missing).",
                )
            elif _NUMBER_WITH_UNIT.fullmatch(code):
                self.problems.add(
                    row,
                    f"code {excerpt(code)} is no plain number. Write the number alone, or score it in a codebook.",
                )

    def _refuse_none_among_words(self) -> None:
        """Beside `partial` and `full`, dropping `none` would leave history without its wrong answers."""
        for item, row in self._nones.items():
            codes = [*self.schemes[item].found, *self.schemes[item].scored()]
            words = [code for code in codes if as_number(code) is None and not usual_missing_kind(code)]
            if words and "none" not in map(fold, words):
                self.problems.add(
                    row,
                    f"among the codes of item {item} ({listing(words)}), 'none' may be a code or an empty cell, here "
                    "and maybe below. List the item's codes in a codebook (--items), or empty those cells.",
                )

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


def _confidence(entry: Entry) -> float | None:
    confidence = as_number(canonical_code(entry.confidence))
    if confidence is not None and not 0 <= confidence <= 1:
        raise OmethiError(f"confidence {excerpt(entry.confidence)} is not between 0 and 1.")
    return confidence


def _origin(entry: Entry) -> tuple[Source | None, bool]:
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
        "Write human or machine, or leave the column out (--column source=)."
    )
