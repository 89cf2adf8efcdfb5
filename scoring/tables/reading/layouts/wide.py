"""The wide layout: one row a person, and one column an item."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import replace

from scoring.cascade.records import Missing
from scoring.errors import OmethiError
from scoring.tables.codes import is_no_code
from scoring.tables.names import RESPONSE_ROLES, is_total, recognise, tidy
from scoring.tables.problems import Problems, excerpt, listing
from scoring.tables.reading.files.grid import Row
from scoring.tables.reading.files.table import Table
from scoring.tables.reading.layouts.base import Layout, picker
from scoring.tables.reading.layouts.wide_columns import Shape, guess_shape, item_name, looks_like_item
from scoring.tables.reading.mapping import EMPTY_MEANINGS, ColumnMap, Entry


class Wide(Layout):
    name = "wide"
    title = "Wide: one row a person (Moodle, Canvas, Forms)"
    roles = {
        "person_id": (*RESPONSE_ROLES["person_id"], "ResponseId", "ID number", "ID-Nummer", "user_id", "case_id", "id"),
        "language": RESPONSE_ROLES["language"],
    }
    wide = True

    def shape(self, table: Table) -> Shape:
        return guess_shape(table)

    def people(self, table: Table, rows: Iterator[Row]) -> Iterator[Row]:
        """The rows that are a person's."""
        return rows

    def recognises(self, table: Table, given: ColumnMap) -> bool:
        if given.answers is not None:
            return True
        if given.item or {"item", "text"} & {*given.columns, *recognise(table.header, RESPONSE_ROLES)}:
            return False
        answers = list(self.guess(table, given).answers or ())
        if self.shape(table).certain:
            return bool(answers)
        # A long table under unknown headers, or none, must not pass for a wide one with its items as responses.
        headless = any(table.values(column)[:1] == [column] for column in answers)
        return not headless and sum(map(looks_like_item, answers)) * 2 > len(answers)

    def guess(self, table: Table, given: ColumnMap) -> ColumnMap:
        mapping = super().guess(table, given)
        shape = self.shape(table)
        taken = {*mapping.columns.values(), *mapping.keep, *map(table.column, given.codes or ())}
        if given.answers is None:
            answers = {column: item for column, item in shape.answers.items() if column not in taken}
        else:
            named = {table.column(column): tidy(item) for column, item in given.answers.items()}
            named = {column: named[column] for column in table.header if column in named}
            answers = {column: item or shape.answers.get(column) or item_name(column) for column, item in named.items()}
        if given.codes is None:
            renamed = {shape.answers.get(column): item for column, item in answers.items()}
            codes = {column: renamed[item] for column, item in shape.codes.items() if item in renamed}
        else:
            codes = {table.column(column): tidy(item) for column, item in given.codes.items()}
        if given.empty and given.empty not in EMPTY_MEANINGS:
            raise OmethiError("An empty cell means either not_administered or omitted.")
        return replace(mapping, answers=answers, codes=codes)

    def lacks(self, mapping: ColumnMap) -> str | None:
        answers, codes = mapping.answers or {}, mapping.codes or {}
        if not answers:
            return "no column seems to hold responses. Name those that do (--answer COLUMN=ITEM)"
        for chosen in (answers, codes):
            for item, count in Counter(chosen.values()).items():
                if count > 1:
                    return f"{count} columns are given to item {excerpt(item)}. Give each its own item"
        for column, item in codes.items():
            if item not in answers.values():
                return f"{excerpt(column)} holds codes for item {excerpt(item)}, but no column holds its responses"
        return None

    def stems(self, table: Table, mapping: ColumnMap) -> dict[str, str]:
        stems = self.shape(table).stems
        return {item: stems[column] for column, item in (mapping.answers or {}).items() if column in stems}

    def entries(self, table: Table, mapping: ColumnMap, rows: Iterator[Row], problems: Problems) -> Iterator[Entry]:
        answers = mapping.answers or {}
        code_columns = {item: column for column, item in (mapping.codes or {}).items()}
        texts = picker(table, list(answers))
        codes = picker(table, [code_columns.get(item) for item in answers.values()])
        about = picker(table, [mapping.columns.get("person_id"), mapping.columns.get("language")])
        subgroups = picker(table, mapping.keep)
        no_answer = self.shape(table).no_answer
        attempts: Counter[str] = Counter()
        skipped = 0
        for place, (number, cells) in enumerate(self.people(table, rows), 1):
            person, language = map(tidy, about(cells))
            if is_total(person):
                problems.add(number, f"{excerpt(person)} looks like a row of totals, not a person. Delete it.")
                continue
            attempts[person] += 1
            response_id = f"{person}#{attempts[person]}" if person and attempts[person] > 1 else person
            kept, anonymous = subgroups(cells), 0 if person else place
            for item, text, code in zip(answers.values(), texts(cells), codes(cells), strict=True):
                if no_answer and text.strip() == no_answer:
                    text = ""
                elif not text.strip() and is_no_code(code) and mapping.empty is not Missing.OMITTED:
                    skipped += 1  # SPSS writes an empty cell as a space, and R as NA
                    continue
                yield Entry(
                    number, item, text, language, response_id, person, code=code, subgroups=kept, anonymous=anonymous
                )
        table.grid.notes.append(f"Each row was read as a person, with the items {listing(list(answers.values()))}.")
        if skipped and mapping.empty is None:
            table.grid.notes.append(
                f"Empty cells were taken as not administered: {skipped:,}. If the students saw those items and "
                "omitted them, say so (--empty omitted)."
            )
        if repeated := sum(count > 1 for person, count in attempts.items() if person):
            table.grid.notes.append(f"People with more than one row: {repeated:,}. Every attempt was taken.")
