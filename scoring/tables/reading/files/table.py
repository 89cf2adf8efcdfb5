"""Finds the header in a file, and gives the rows below it."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import islice
from pathlib import Path

from scoring.errors import OmethiError, flag
from scoring.tables import limits
from scoring.tables.names import RESPONSE_ROLES, Aliases, fold, recognise, tidy
from scoring.tables.problems import Problems, excerpt, listing
from scoring.tables.reading.files.formats import read_grids
from scoring.tables.reading.files.grid import Grid, Row, as_text

_SAMPLE = 200
_HEADER_WITHIN = 30
MOMENT = re.compile(r"\d{1,4}[-/.] ?\d{1,2}[-/.] ?\d{1,4}\D{1,8}\d{1,2}[:.]\d\d.{0,20}")
_FIGURE = re.compile(rf"-?\d+([.,]\d+)?|{MOMENT.pattern}")


@dataclass
class Table:
    """A header with distinct names, and the rows below it."""

    name: str
    header: list[str]
    header_row: int
    sample: list[Row]
    """The first rows, for guessing and the preview."""
    grid: Grid

    @cached_property
    def positions(self) -> dict[str, int]:
        return {column: position for position, column in enumerate(self.header)}

    def rows(self, problems: Problems) -> Iterator[Row]:
        """Every row that has content, as wide as the header."""
        width = len(self.header)
        usual = Counter(len(cells) for _, cells in self.sample).most_common(1)[0][0] if self.sample else width
        # Some programs end every row but the header with a separator.
        widest = usual if usual > width and len(self.sample) > 1 else width
        first, top = self.header[0], self.header_row
        for number, cells in self.grid.rows():
            if len(cells) == width and cells[0].isalnum() and cells[0] != first and number > top:
                yield number, cells  # the usual row, by the quickest test
                continue
            if number <= top or not "".join(cells).strip():
                continue
            if len(cells) > width and (len(cells) > widest or any(cells[width:])):
                problems.add(
                    number,
                    f"it has {len(cells)} cells, but the header has {width}. "
                    "A cell that holds the separator must be in quotation marks.",
                )
                continue
            if len(cells) != width:
                cells = (cells + [ABSENT] * width)[:width]
            # Files that were joined end to end repeat their header.
            if width == 1 or tidy(cells[0]) != first or list(map(tidy, cells)) != self.header:
                yield number, cells

    def column(self, wanted: str) -> str:
        """The header that the user means by `wanted`."""
        if wanted in self.positions:
            return wanted
        for name in self.header:
            if fold(name) == fold(wanted):
                return name
        raise OmethiError(f"{self.name} has no column {excerpt(wanted)}. {self.describe_columns()}")

    def describe_columns(self) -> str:
        if len(self.header) == 1 and re.search(r"[,;|\s]", self.header[0]):
            return (
                f"Its whole header is one cell, {excerpt(self.header[0])}. "
                f"Split the table into columns, or name the separator{flag('--separator')}."
            )
        return f"Its columns are {listing(self.header, 30)}."

    def values(self, column: str) -> list[str]:
        """The column's cells in the first rows."""
        index = self.positions[column]
        return [cells[index] if index < len(cells) else "" for _, cells in self.sample]

    def examples(self, column: str) -> list[str]:
        """The column's first few different values."""
        return [cell[:80] for cell in dict.fromkeys(self.values(column)) if cell.strip()][:3]

    def seems_headless(self) -> bool:
        return not self.grid.headed and _is_like_those_below(self.header, [cells for _, cells in self.sample[:20]])

    def without_header(self) -> "Table":
        """The same table, with its header as the first row."""
        first = next(row for row in self.grid.rows() if row[0] == self.header_row)
        header = _distinct([""] * len(self.header))
        return replace(self, header=header, header_row=self.header_row - 1, sample=[first, *self.sample])

    def has_second_header(self) -> bool:
        """Whether the first row lacks the ids and times that every other row has, as SurveyMonkey's does."""
        if len(self.sample) < 2:
            return False
        first, *others = (cells for _, cells in self.sample[:20])
        columns = _columns_of_figures(others)
        return len(columns) > 1 and 0 in columns and not any(_FIGURE.fullmatch(cell.strip()) for cell in first)

    def refuse_twins(self, columns: Iterable[str]) -> None:
        """Refuses to guess between two columns with one name."""
        folds = Counter(map(fold, self.header))
        for column in columns:
            if folds[fold(column)] > 1 or f"{column} (2)" in self.header:
                raise OmethiError(
                    f"{self.name}: two columns are called {excerpt(column)}. "
                    f"Rename or delete one, or say which is meant{flag('--column')}."
                )


class _Absent(str):
    __slots__ = ()


ABSENT = _Absent()
"""Stands, as an empty string, for the cells after the end of a short row."""


def open_table(
    path: Path,
    *,
    name: str | None = None,
    encoding: str | None = None,
    sheet: str | None = None,
    separator: str | None = None,
    roles: Aliases = RESPONSE_ROLES,
    expected: Iterable[str] = (),
) -> Table:
    """Opens a file. Its header is the row, and its sheet the one, that best matches `roles` and `expected`."""
    name = name or path.name
    known = {**{column: (column,) for column in expected if column}, **roles}
    tables: list[Table] = []
    sheets = []
    headers = {fold(alias) for aliases in known.values() for alias in aliases}
    for grid in read_grids(path, name, encoding, headers, separator):
        sheets.append(grid.sheet)
        if not sheet or not grid.sheet or fold(grid.sheet) == fold(sheet):
            tables += filter(None, [_find_header(name, grid, known)])
    if not tables and sheet and any(sheets):
        raise OmethiError(f"{name} has no sheet {excerpt(sheet)} with a table. Its sheets are {listing(sheets)}.")
    if not tables:
        raise OmethiError(f"{name}: the file is empty.")

    def fit(table: Table) -> tuple[bool, bool]:
        found = recognise(table.header, known)
        essential = "text" in found if "text" in roles else "item" in found and "text" not in map(fold, table.header)
        return essential, len(table.header) > 1 and bool(table.sample)

    best = [table for table in tables if fit(table) == max(map(fit, tables))]
    if len(best) > 1:
        raise OmethiError(
            f"{name} has several sheets that could be meant: {listing([table.grid.sheet for table in best])}. "
            f"Name one{flag('--sheet')}, and import the others after it."
        )
    if len(tables) > 1:
        others = listing([table.grid.sheet for table in tables if table is not best[0]])
        best[0].grid.notes.append(f"Sheet {best[0].grid.sheet} was read, and not {others}.")
    return best[0]


def table_of(records: Iterable[Mapping[str, object]], name: str) -> Table:
    """A table of records that are already in memory, such as posted ones. The first is row 1."""
    listed = list(records)
    keys = list(dict.fromkeys(key for record in listed for key in record))
    rows = [(number, [as_text(record.get(key)) for key in keys]) for number, record in enumerate(listed, 1)]
    if not keys:
        raise OmethiError(f"{name}: there are no rows.")
    return Table(name, _distinct(keys), 0, rows[:_SAMPLE], Grid(lambda: iter(rows), headed=True, posted=True))


def _find_header(name: str, grid: Grid, known: Aliases) -> Table | None:
    rows = list(islice(((number, cells) for number, cells in grid.rows() if "".join(cells).strip()), _SAMPLE))
    if not rows:
        return None
    widest = max(len(cells) for _, cells in rows)
    if widest > limits.COLUMNS:
        raise OmethiError(f"{name} has {widest:,} columns, over the limit of {limits.COLUMNS:,}. Delete unused ones.")
    position = 0 if grid.headed else _header_position([cells for _, cells in rows[:_HEADER_WITHIN]], known)
    number, cells = rows[position]
    if position:
        grid.notes.append(f"Row {number} of {name} was taken as the header, and the rows above it were left out.")
    return Table(name, _distinct(cells), number, rows[position + 1 :], grid)


def _header_position(rows: list[list[str]], known: Aliases) -> int:
    filled = [sum(bool(cell.strip()) for cell in cells) for cells in rows]
    # A title or a note fills few cells. The header is at least as full as any row below it.
    full = next(position for position, count in enumerate(filled) if count > 0.7 * max(filled))
    recognised = [len(set(recognise((cell for cell in cells if len(cell) < 300), known).values())) for cells in rows]
    best = recognised.index(max(recognised))
    # Qualtrics' second row has the readable names, but its first is the header.
    if recognised[best] >= 2 and (best <= full or filled[best] > filled[full]):
        return best
    # A header with untitled columns is emptier than the first person's row.
    if full and filled[full - 1] > 1 and _is_like_those_below(rows[full], rows[full + 1 :] or [rows[full]]):
        return full - 1
    return full


def _columns_of_figures(rows: list[list[str]]) -> list[int]:
    """Those in which every row has a number or a time."""
    columns = zip(*rows, strict=False)
    return [at for at, cells in enumerate(columns) if all(_FIGURE.fullmatch(cell.strip()) for cell in cells)]


def _is_like_those_below(row: Sequence[str], below: list[list[str]]) -> bool:
    """Whether it has figures wherever they have or, where they have none, repeats a cell of the next row."""
    cells = [re.sub(r" \(\d+\)$", "", cell).strip() for cell in row]
    if columns := [at for at in _columns_of_figures(below) if at < len(cells)]:
        return all(_FIGURE.fullmatch(cells[at]) for at in columns)
    return bool(below) and 0 < sum(cell == under for cell, under in zip(cells, below[0], strict=False) if cell) < len(
        row
    )


def _distinct(cells: Sequence[str]) -> list[str]:
    names: dict[str, None] = {}
    copies: Counter[str] = Counter()
    for position, cell in enumerate(cells, 1):
        base = name = tidy(cell) or f"column {position}"
        while name in names:
            copies[base] += 1
            name = f"{base} ({copies[base] + 1})"
        names[name] = None
    return list(names)
