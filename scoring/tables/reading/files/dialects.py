"""Works out how a text file separates and quotes its cells."""

import csv
import io
import re
from collections import Counter
from collections.abc import Callable, Collection, Iterator
from itertools import islice
from typing import Any

from scoring.errors import OmethiError
from scoring.tables import limits
from scoring.tables.names import fold

_SEPARATORS = ",;\t|"
_NAMES = {"\\t": "\t", "tab": "\t", "comma": ",", "semicolon": ";", "space": " "}
_NO_SEPARATOR = "\x1f"
_BADLY_QUOTED = re.compile(r'(?:^|\t)"(?!(?:[^"\t]|"")*+"(?:\t|[\r\n]*$))')


def declared_separator(first_line: str) -> str | None:
    """Excel's `sep=;`."""
    found = re.fullmatch(r'"?sep=(.)"?[\r\n]*', first_line)
    return found[1] if found else None


def named_separator(name: str) -> str:
    separator = _NAMES.get(name.lower(), name)
    if len(separator) != 1 or separator in '"\r\n':
        raise OmethiError(f"{name!r} is no separator. Give one character, or one of {', '.join(list(_NAMES)[1:])}.")
    return separator


def dialect_of(lines: Callable[[], Iterator[str]], headers: Collection[str], named: str | None) -> dict[str, Any]:
    """Options for `csv.reader`. Students' commas mislead `csv.Sniffer`, so the folded `headers` to expect decide."""
    start = list(islice(lines(), 400))
    sample = "".join(start)[: limits.MEGABYTE]
    fits = {separator: _fit(sample, separator, headers) for separator in _SEPARATORS}
    separator = named_separator(named) if named else declared_separator(start[0]) or max(fits, key=fits.__getitem__)
    if not named and fold(start[0]) in headers and not max(fits.values())[0] and separator not in start[0]:
        return {"delimiter": _NO_SEPARATOR}
    if re.fullmatch(f"'[^']*'({re.escape(separator)}'[^']*')+\\s*", start[0]):
        return {"delimiter": separator, "quotechar": "'"}
    if separator == "\t":
        return {"delimiter": "\t", "quoting": csv.QUOTE_NONE if _never_quotes(lines()) else csv.QUOTE_MINIMAL}
    return {"delimiter": separator, "skipinitialspace": _is_padded(sample, separator)}


def _rows(sample: str, separator: str) -> list[list[str]]:
    return [row for row in csv.reader(io.StringIO(sample, newline=""), delimiter=separator) if row]


def _fit(sample: str, separator: str, headers: Collection[str]) -> tuple[int, float, int]:
    """How many known headers it reveals in one row, then the share of rows that get one width, then that width.

    It is a share since a wrong separator breaks the quoting, and makes a row of each line of an answer.
    """
    rows = _rows(sample, separator)
    known = max((len({fold(cell) for cell in row if len(cell) < 300} & set(headers)) for row in rows[:30]), default=0)
    widths = Counter(len(row) for row in rows if len(row) > 1)
    share, width = max(((count / len(rows), width) for width, count in widths.items()), default=(0, 0))
    return known if known > 1 else 0, share, width


def _is_padded(sample: str, separator: str) -> bool:
    """Only a header typed as `item, text` shows that a space after the separator is no part of a text."""
    unquoted = re.sub(r'"[^"]*"', "", sample)  # a quoted cell shows nothing either way
    rows = [row for row in _rows(unquoted, separator) if any(row[1:])][:3]
    if not rows or rows[0][0].startswith(" ") or not all(cell.startswith(" ") for cell in rows[0][1:] if cell):
        return False
    return all(row[1][:1] in (" ", "") for row in rows)


def _never_quotes(lines: Iterator[str]) -> bool:
    """Databases write tab-separated files without quoting. There, every line is a row and a quotation mark is text."""
    widths, badly_quoted = set(), False
    for line in lines:
        if line.strip():
            widths.add(line.count("\t"))
            if len(widths) > 1:
                return False
            badly_quoted = badly_quoted or ('"' in line and bool(_BADLY_QUOTED.search(line)))
    return badly_quoted
