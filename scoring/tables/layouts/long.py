"""The long layout: one row a response."""

from collections.abc import Iterator
from dataclasses import replace
from operator import itemgetter

from scoring.tables.formats import Row
from scoring.tables.layouts.base import Layout, picker
from scoring.tables.mapping import ColumnMap, Entry
from scoring.tables.names import RESPONSE_ROLES
from scoring.tables.problems import Problems
from scoring.tables.spreadsheet_text import unescape
from scoring.tables.table import ABSENT, Table

_FIELDS = Entry._fields[1 : Entry._fields.index("subgroups")]
_OR_WIDE = ", or that the table has one row a person (--layout wide)"
_OWN_EXPORT = {"response_id", "source", "cascade_version", "final"}


class Long(Layout):
    name = "long"
    title = "Long: one row a response"
    roles = RESPONSE_ROLES

    def recognises(self, table: Table, given: ColumnMap) -> bool:
        return True

    def guess(self, table: Table, given: ColumnMap) -> ColumnMap:
        mapping = super().guess(table, given)
        if "score" not in given.columns and mapping.columns.get("code") in ("", mapping.columns.get("score")):
            mapping = replace(
                mapping, columns={role: name for role, name in mapping.columns.items() if role != "score"}
            )
        if is_own_export(table) and not given.keep:  # it has its subgroups after the fixed columns
            return replace(mapping, keep=tuple(table.header[table.header.index("final") + 1 :]))
        return mapping

    def lacks(self, mapping: ColumnMap) -> str | None:
        if not mapping.columns.get("text"):
            return "no column is called text. Say which holds the responses (--column text=NAME)" + _OR_WIDE
        if not mapping.columns.get("item") and not mapping.item:
            return "no column is called item. Say which is (--column item=NAME), or name the one item (--item)"
        return None

    def entries(self, table: Table, mapping: ColumnMap, rows: Iterator[Row], problems: Problems) -> Iterator[Entry]:
        # A role without a column reads the empty cell that is appended to each row.
        columns = [mapping.columns.get(field) for field in _FIELDS]
        fields = itemgetter(*(table.header.index(column) if column else -1 for column in columns))
        subgroups = picker(table, mapping.keep)
        escaped = table.grid.delimited and is_own_export(table)
        for number, cells in rows:
            cells = [*map(unescape, cells), ""] if escaped else [*cells, ""]
            entry = Entry(number, *fields(cells), subgroups(cells) if mapping.keep else ())  # type: ignore[call-arg]
            if entry.text is ABSENT:
                problems.add(
                    number,
                    f"the row ends before the column {mapping.columns['text']}. "
                    "If it is a note, delete it; a text with a line break must be in quotation marks.",
                )
            else:
                yield entry


def is_own_export(table: Table) -> bool:
    return set(table.header) >= _OWN_EXPORT
