"""The long layout: one row a response."""

from collections.abc import Iterator
from dataclasses import replace
from operator import itemgetter

from scoring.tables.names import RESPONSE_ROLES
from scoring.tables.problems import Problems
from scoring.tables.reading.files.grid import Row
from scoring.tables.reading.files.table import ABSENT, Table
from scoring.tables.reading.layouts.base import Layout, picker
from scoring.tables.reading.mapping import ColumnMap, Entry
from scoring.tables.spreadsheet_text import unescape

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
        # Each row is lengthened by the values for a role without a column and for the last fields of an entry.
        positions = [table.header.index(name) if (name := mapping.columns.get(role)) else -5 for role in _FIELDS]
        fields, subgroups = itemgetter(-4, *positions, -3, -2, -1), picker(table, mapping.keep)
        escaped, keep = table.grid.delimited and is_own_export(table), mapping.keep
        for number, cells in rows:
            if escaped:
                cells = list(map(unescape, cells))
            entry = tuple.__new__(Entry, fields([*cells, "", number, subgroups(cells) if keep else (), None, 0]))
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
