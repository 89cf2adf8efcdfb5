"""What every format is read into: numbered rows of strings."""

import json
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import Any

from scoring.tables.codes import as_number

Row = tuple[int, list[str]]


@dataclass(frozen=True)
class DeclaredColumn:
    """What an SPSS file declares about a column."""

    label: str
    value_labels: dict[str, str]
    missing: tuple[tuple[Any, Any], ...]
    """The lowest and highest of each range of missing values: numbers, or one string twice."""

    def is_missing(self, cell: str) -> bool:
        number = as_number(cell)
        return any(
            cell.strip() == low.strip() if isinstance(low, str) else number is not None and low <= number <= high
            for low, high in self.missing
        )


@dataclass
class Grid:
    """One sheet's rows, which can be read many times."""

    rows: Callable[[], Iterator[Row]]
    sheet: str = ""
    encoding: str = ""
    headed: bool = False
    """The format names its columns, so the first row is the header."""
    delimited: bool = False
    posted: bool = False
    """A program gave the rows, a few at a time."""
    variables: dict[str, DeclaredColumn] = field(default_factory=dict)
    share_read: float = 0.0
    notes: list[str] = field(default_factory=list)


class DateCell(str):
    """A cell that a workbook holds as a date or a time. Usually it is a fraction or a ratio that Excel rewrote."""


def as_text(value: object) -> str:
    """A typed cell as its author saw it: 1.0 is 1."""
    match value:
        case str():
            return value
        case None:
            return ""
        case bool():
            return "TRUE" if value else "FALSE"
        case float():
            return "" if value != value else str(int(value)) if value.is_integer() else f"{value:.15g}"
        case list() | dict():
            return json.dumps(value, ensure_ascii=False)
    return str(value)
