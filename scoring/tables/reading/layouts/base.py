"""What a layout provides."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace

from scoring.errors import OmethiError
from scoring.tables.names import IDS_OR_NAMES, RESPONSE_ROLES, Aliases, fold, recognise
from scoring.tables.problems import Problems, excerpt
from scoring.tables.reading.files.grid import Row
from scoring.tables.reading.files.table import Table
from scoring.tables.reading.mapping import ColumnMap, Entry


class Layout(ABC):
    """One way of arranging responses in a table."""

    name: str
    title: str
    roles: Aliases
    """The roles that a column can have, with the headers that suggest them."""
    wide = False

    @abstractmethod
    def recognises(self, table: Table, given: ColumnMap) -> bool: ...

    @abstractmethod
    def entries(self, table: Table, mapping: ColumnMap, rows: Iterator[Row], problems: Problems) -> Iterator[Entry]: ...

    def guess(self, table: Table, given: ColumnMap) -> ColumnMap:
        """The user's choices, completed."""
        for role in given.columns:
            if role not in self.roles and (role not in RESPONSE_ROLES or given.columns[role]):
                raise OmethiError(f"{excerpt(role)} is not a role in the {self.name} layout: {', '.join(self.roles)}.")
        chosen = {role: column and table.column(column) for role, column in given.columns.items() if role in self.roles}
        free = [column for column in table.header if column not in chosen.values() and not _holds_names(table, column)]
        guessed = {role: column for role, column in recognise(free, self.roles).items() if role not in chosen}
        keep = tuple(dict.fromkeys(map(table.column, given.keep)))
        return replace(given, layout=self.name, columns=guessed | chosen, keep=keep)

    def lacks(self, mapping: ColumnMap) -> str | None:
        """What the user has yet to say before the table can be read."""
        return None

    def body(self, table: Table) -> list[Row]:
        """The first rows, without any further header rows."""
        return table.sample

    def stems(self, table: Table, mapping: ColumnMap) -> dict[str, str]:
        """The questions that the file itself gives, by item."""
        return {}


def _holds_names(table: Table, column: str) -> bool:
    if fold(column) not in IDS_OR_NAMES:
        return False
    return any("@" in cell or not any(map(str.isdigit, cell)) for cell in table.values(column) if cell.strip())


def picker(table: Table, columns: Sequence[str | None]) -> Callable[[list[str]], tuple[str, ...]]:
    """Takes the named columns out of a row, with "" for None."""
    positions = [table.positions[column] if column else None for column in columns]
    return lambda cells: tuple(["" if position is None else cells[position] for position in positions])
