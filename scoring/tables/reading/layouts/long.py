"""The long layout: one row a response."""

from collections.abc import Iterator
from dataclasses import replace
from operator import itemgetter

from scoring.cascade.records import Missing
from scoring.errors import flag
from scoring.tables.names import IDS_OR_NAMES, RESPONSE_ROLES, fold
from scoring.tables.problems import Problems
from scoring.tables.reading.files.grid import Row
from scoring.tables.reading.files.table import ABSENT, Table
from scoring.tables.reading.layouts.base import Layout, picker
from scoring.tables.reading.layouts.wide_columns import holds_ids
from scoring.tables.reading.mapping import ColumnMap, RawResponse
from scoring.tables.spreadsheet_text import unescape

_FIELDS = RawResponse._fields[1 : RawResponse._fields.index("subgroups")]
_OWN_EXPORT = {"response_id", "source", "cascade_version", "final"}
_NEEDED = {
    "text": ("Which column holds the responses? If several do, the table has one row a person", "--layout wide"),
    "item": ("Which column names the item? If all rows are of one item, name that instead", "--item"),
}


class Long(Layout):
    name = "long"
    title = "Long: one row a response"
    roles = RESPONSE_ROLES

    def complete(self) -> ColumnMap:
        mapping, table, given = super().complete(), self.table, self.given
        columns = dict(mapping.columns)
        if "score" not in given.columns and columns.get("code") in ("", columns.get("score")):
            columns.pop("score", None)
        for role, (text, typed) in _NEEDED.items():
            if role not in columns and not (role == "item" and given.item) and len(table.header) > 1:
                free = [column for column in table.header if column not in columns.values()]
                if column := self.ask_for_column(role, f"{text}{flag(typed)}.", free, None):
                    columns[role] = column
        people = [c for c in table.header if fold(c) in IDS_OR_NAMES and c not in columns.values()]
        if "person_id" not in columns and (people := [column for column in people if holds_ids(table, column)]):
            columns["person_id"] = self.ask_for_person(people, people[0])
        keep = mapping.keep
        if is_own_export(table) and not keep:  # it has its subgroups after the fixed columns
            keep = tuple(table.header[table.header.index("final") + 1 :])
        return replace(mapping, columns=columns, keep=keep)

    def lacks(self) -> str | None:
        if not self.mapping.columns.get("text"):
            return (
                f"no column is called text. Say which holds the responses{flag('--column text=NAME')}, "
                f"or that the table has one row a person{flag('--layout wide')}"
            )
        if not self.mapping.columns.get("item") and not self.mapping.item:
            return (
                f"no column is called item. Say which is{flag('--column item=NAME')}, "
                f"or name the one item{flag('--item')}"
            )
        return None

    def entries(self, rows: Iterator[Row], problems: Problems) -> Iterator[RawResponse]:
        table, mapping, texts = self.table, self.mapping, self.mapping.columns["text"]
        # Each row is lengthened by the values for a role without a column and for the last fields of an entry.
        positions = [table.header.index(name) if (name := mapping.columns.get(role)) else -5 for role in _FIELDS]
        fields, subgroups = itemgetter(-4, *positions, -3, -2, -1), picker(table, mapping.keep)
        escaped, keep = table.grid.delimited and is_own_export(table), mapping.keep
        # A column called text is taken as it is. Under another name, a platform may have written it.
        as_it_is = fold(texts) == "text" and not mapping.html and texts not in table.grid.variables
        for number, cells in rows:
            if escaped:
                cells = list(map(unescape, cells))
            entry = tuple.__new__(RawResponse, fields([*cells, "", number, subgroups(cells) if keep else (), None, 0]))
            if entry.text is ABSENT:
                problems.add(
                    number,
                    f"the row ends before the column {texts}. "
                    "If it is a note, delete it; a text with a line break must be in quotation marks.",
                )
            elif as_it_is:
                yield entry
            elif isinstance(kind := self.declared_in(texts, entry.text, Missing.OMITTED)[0], Missing):
                yield entry._replace(text="", missing=kind)
            else:
                yield entry._replace(text=self.words(entry.text)) if "</" in entry.text else entry


def is_own_export(table: Table) -> bool:
    return set(table.header) >= _OWN_EXPORT
