"""What every format is read into: numbered rows of strings."""

import json
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field

Row = tuple[int, list[str]]


@dataclass
class Grid:
    """One sheet's rows, which can be read many times."""

    rows: Callable[[], Iterator[Row]]
    sheet: str = ""
    encoding: str = ""
    headed: bool = False
    """The format names its columns, so the first row is the header."""
    delimited: bool = False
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
