"""The wide layout: one row a person, and one column an item."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property
from itertools import islice
from typing import ClassVar

from scoring.cascade.records import Missing
from scoring.errors import OmethiError, flag
from scoring.tables.codes import is_no_code, kind_label, usual_missing_kind
from scoring.tables.names import RESPONSE_ROLES, Aliases, is_personal, is_total, person_id, recognise, tidy
from scoring.tables.problems import Problems, excerpt, listing
from scoring.tables.questions import ImportQuestion, Reply, option
from scoring.tables.reading.files.grid import Row
from scoring.tables.reading.files.table import Table
from scoring.tables.reading.layouts import wide_columns
from scoring.tables.reading.layouts.base import Layout, picker
from scoring.tables.reading.layouts.item_names import ItemNames, short_name
from scoring.tables.reading.layouts.wide_columns import Shape
from scoring.tables.reading.mapping import EMPTY_MEANINGS, ColumnMap, RawResponse

Cell = tuple[str, str, Missing | None]
"""The item, the text and, where there is none, why. A cell that was not administered gives no response."""

_MARKS = {"-99", "-98", "-97", "-96", "-94", "-77", "-66", "NA"}
"""What survey tools and R write in place of an answer."""


class Wide(Layout):
    """Any such table. A subclass knows one system's."""

    name = "wide"
    title = "Wide: one row a person"
    roles: ClassVar[Aliases] = {role: RESPONSE_ROLES[role] for role in ("person_id", "language")}
    wide = True
    names_are_ids: ClassVar[bool] = False
    """Whether the system gives its questions names of their own."""

    @classmethod
    def recognises(cls, table: Table, given: ColumnMap) -> bool:
        if given.answers is not None:
            return True
        if given.item or {"item", "text"} & {*given.columns, *recognise(table.header, RESPONSE_ROLES)}:
            return False
        taken = {*given.columns.values(), *wide_columns.id_columns(table)[:1]}
        answers = [column for column in wide_columns.propose_shape(table).answers if column not in taken]
        if wide_columns.is_form(table):
            return bool(answers)
        # A long table under unknown headers must not pass for a wide one with its items as responses.
        titled = [column for column in answers if not wide_columns.is_untitled(column)]
        return sum(map(wide_columns.looks_like_item, titled)) * 2 > len(answers)

    @cached_property
    def shape(self) -> Shape:
        return wide_columns.propose_shape(self.body)

    @cached_property
    def extra_header_rows(self) -> int:
        return int(self.table.has_second_header())

    @cached_property
    def body(self) -> Table:
        return replace(self.table, sample=self.table.sample[self.extra_header_rows :])

    @cached_property
    def names(self) -> ItemNames:
        wordings = {column: self.shape.stems.get(column, "") for column in self.shape.answers}
        return ItemNames(self.stored, wordings, self.questions)

    def complete(self) -> ColumnMap:
        mapping, table, given, shape = super().complete(), self.table, self.given, self.shape
        if given.empty and given.empty not in EMPTY_MEANINGS:
            raise OmethiError("An empty cell means either not_administered or omitted.")
        named = {table.column(column): tidy(item) for column, item in (given.answers or {}).items()}
        codes = {table.column(column): tidy(item) for column, item in (given.codes or {}).items()}
        columns = dict(mapping.columns)
        if "person_id" not in columns and (person := self.find_person({*columns.values(), *named, *codes})) is not None:
            columns["person_id"] = person
        if given.answers is None:
            taken = {*columns.values(), *mapping.keep, *codes}
            named = {column: "" for column in shape.answers if column not in taken}
        answers = {column: named[column] or self._item_of(column) for column in table.header if column in named}
        self.stems |= {item: shape.stems[column] for column, item in answers.items() if column in shape.stems}
        if given.codes is None:
            codes = {column: answers[answer] for column, answer in shape.codes.items() if answer in answers}
        mapping = replace(mapping, columns=columns, answers=answers, codes=codes)
        if given.answers is None and answers and not shape.known:
            self.proposed_answers = True
            self._ask_about_columns(mapping)
        return mapping

    def find_person(self, taken: set[str]) -> str | None:
        """The column of ids, where no header is known for it."""
        columns = [column for column in wide_columns.id_columns(self.body) if column not in taken]
        return self.ask_for_person(columns, columns[0]) if columns else None

    def lacks(self) -> str | None:
        answers, codes = self.mapping.answers or {}, self.mapping.codes or {}
        if not answers:
            return f"no column seems to hold responses. Name those that do{flag('--answer COLUMN=ITEM')}"
        for chosen in (answers, codes):
            for item, count in Counter(chosen.values()).items():
                if count > 1:
                    return f"{count} columns are given to item {excerpt(item)}. Give each its own item"
        for column, item in codes.items():
            if item not in answers.values():
                return f"{excerpt(column)} holds codes for item {excerpt(item)}, but no column holds its responses"
        return None

    def wordings(self) -> dict[str, str]:
        return self.shape.stems

    def code_column(self, item: str) -> str | None:
        return next((column for column, its in (self.mapping.codes or {}).items() if its == item), None)

    def people(self, rows: Iterator[Row]) -> Iterator[Row]:
        """The rows that are a person's."""
        return islice(rows, self.extra_header_rows, None)

    def cell(self, column: str, item: str, text: str, cells: list[str]) -> Cell:
        """What one person's cell in a column of responses holds."""
        if not text.strip():  # SPSS writes an empty cell as a space
            return item, "", None
        if self.table.grid.variables and isinstance(
            kind := self.declared_in(column, text, Missing.OMITTED)[0], Missing
        ):
            return item, "", kind
        if text in _MARKS and (kind := self.mark(text)):
            return item, "", kind
        return item, self.words(text), None

    @cached_property
    def empty(self) -> Missing:
        """What an empty cell means where nothing in its row tells. It is asked at the first one."""
        replies = (
            Reply("omitted", "The student saw the question and omitted it", "--empty omitted"),
            Reply("not_administered", "The student was not given the question", "--empty not_administered"),
        )
        cells = [cell for column in self.mapping.answers or () for cell in self.body.values(column)]
        rotated = not wide_columns.is_form(self.body) and sum(not cell.strip() for cell in cells) * 4 >= len(cells)
        proposal = "not_administered" if rotated else "omitted"
        question = ImportQuestion("empty", "What does an empty cell mean?", replies, proposal, lasting=True)
        return Missing(self.questions.ask(question) or proposal)

    def entries(self, rows: Iterator[Row], problems: Problems) -> Iterator[RawResponse]:
        table, mapping, answers = self.table, self.mapping, self.mapping.answers or {}
        code_columns = {item: column for column, item in (mapping.codes or {}).items()}
        texts = picker(table, list(answers))
        codes = picker(table, [code_columns.get(item) for item in answers.values()])
        about = picker(table, [mapping.columns.get("person_id"), mapping.columns.get("language")])
        subgroups = picker(table, mapping.keep)
        may_label_totals = table.header[0] not in answers and not is_personal(table.header[0])
        attempts: Counter[str] = Counter()
        items: dict[str, None] = {}
        for place, (number, cells) in enumerate(self.people(rows), 1):
            person, language = about(cells)
            person, language = "" if is_no_code(person) else person_id(person), tidy(language)
            unanswered = not (person and "".join(texts(cells)).strip())
            label = cells[0] if may_label_totals and unanswered and is_total(cells[0]) else person
            if is_total(label):
                problems.add(number, f"{excerpt(label)} looks like a row of totals, not a person. Delete it.")
                continue
            attempts[person] += 1
            response_id = f"{person}#{attempts[person]}" if person and attempts[person] > 1 else person
            kept, anonymous = subgroups(cells), 0 if person else place
            for (column, named), written, code in zip(answers.items(), texts(cells), codes(cells), strict=True):
                item, text, missing = self.cell(column, named, written, cells)
                if not text.strip() and is_no_code(code):
                    # An essay editor's empty paragraph shows that the question was seen.
                    missing = missing or (Missing.OMITTED if written.strip() else mapping.empty or self.empty)
                    if missing is Missing.NOT_ADMINISTERED:
                        continue
                items[item] = None
                yield RawResponse(
                    number, item, text, language, response_id, person,
                    code=code, subgroups=kept, missing=missing, anonymous=anonymous,
                )  # fmt: skip
        table.grid.notes.append(f"Each row was read as a person, with the items {listing(list(items))}.")
        if repeated := sum(count > 1 for person, count in attempts.items() if person):
            table.grid.notes.append(f"People with more than one row: {repeated:,}. Every attempt was taken.")

    def _item_of(self, column: str) -> str:
        name = self.shape.answers.get(column) or short_name(column)
        is_id = self.names_are_ids or column in self.table.grid.variables
        return self.names.name(column, name, self.shape.stems.get(column, ""), is_id=is_id)

    def _ask_about_columns(self, mapping: ColumnMap) -> None:
        answers, codes = mapping.answers or {}, mapping.codes or {}
        used = {*answers, *codes, *mapping.columns.values(), *mapping.keep}
        parts = {
            "Responses": list(answers),
            "Codes that people gave": list(codes),
            "Left out": [column for column in self.table.header if column not in used],
        }
        label = ". ".join(
            f"{part}: {', '.join(repr(short_name(name)) for name in names)}" for part, names in parts.items() if names
        )
        flags = option("--answer", *(column + "=" * ("=" in column) for column in answers))
        untitled = [column for column in answers if wide_columns.is_untitled(column)]
        text = "Which columns hold responses?"
        if untitled:
            text += f" These have no title: {listing(untitled)}. Give them one in the file, or name their items."
            flags = option("--answer", *(f"{c}=Q{n}" if c in untitled else c for n, c in enumerate(answers, 1)))
        samples = tuple(f"{short_name(c)}: {' · '.join(self.body.examples(c))}" for c in islice(answers, 12))
        # The reply holds only for the columns that it was given for.
        key = f"answers:{','.join(str(self.table.positions[column]) for column in (*answers, *codes))}"
        self.questions.ask(
            ImportQuestion(key, text, (Reply("yes", label, flags),), None if untitled else "yes", samples)
        )

    @cached_property
    def _marks(self) -> dict[str, Missing | None]:
        return {mark: kind if isinstance(kind, Missing) else None for mark, kind in self.given.missing.items()}

    def mark(self, mark: str) -> Missing | None:
        if mark not in self._marks:
            replies = [Reply(str(kind), kind_label(kind), f"--missing {mark}={kind}") for kind in Missing]
            replies.append(Reply("text", "Students wrote it", f"--missing {mark}=text"))
            proposal = str(usual_missing_kind(mark) or Missing.OMITTED)
            if mark == "NA":  # R leaves no cell empty
                cells = [cell for column in self.mapping.answers or () for cell in self.body.values(column)]
                proposal = "not_administered" if cells.count("NA") > 2 and all(cells) else "text"
            text = f"What does {mark} in place of an answer mean?"
            chosen = self.questions.ask(ImportQuestion(f"mark:{mark}", text, tuple(replies), proposal, lasting=True))
            self._marks[mark] = None if chosen == "text" else Missing(chosen or proposal)
        return self._marks[mark]
