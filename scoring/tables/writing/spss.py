"""Writes SPSS files with their labels and declared missing values."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from scoring.errors import OmethiError

_RESERVED = {"all", "and", "by", "eq", "ge", "gt", "le", "lt", "ne", "not", "or", "to", "with"}
_STRING_BYTES = 32_767
_MOST_BYTES = 2_000_000_000


@dataclass(frozen=True)
class Variable:
    """A column of an SPSS file."""

    name: str
    label: str = ""
    values: Mapping[float, str] = field(default_factory=dict)
    missing: tuple[float, float] | None = None
    """The range that is declared missing."""


def variable_names(names: Iterable[str]) -> list[str]:
    """Names that SPSS accepts, distinct whatever their case."""
    taken: dict[str, str] = {}
    for name in names:
        base = _cut(re.sub(r"[^\w.]", "_", name), 56).rstrip("._")
        if not base[:1].isalpha() or base.lower() in _RESERVED:
            base = f"v_{base}".rstrip("_")
        candidate, copy = base, 1
        while candidate.casefold() in taken:
            copy += 1
            candidate = f"{base}_{copy}"
        taken[candidate.casefold()] = candidate
    return list(taken.values())


def write_sav(path: Path, variables: Sequence[Variable], rows: Iterable[Sequence[object]]) -> None:
    """The library writes from a data frame, so this format alone is held in memory."""
    import pandas
    import pyreadstat

    names = variable_names(variable.name for variable in variables)
    columns: list[list] = [[] for _ in names]
    for row in rows:
        for column, cell in zip(columns, row, strict=True):
            column.append(cell)
    series = {}
    for name, column in zip(names, columns, strict=True):
        if any(isinstance(cell, str) for cell in column):
            texts = ["" if cell is None else str(cell) for cell in column]
            widest = max(len(text.encode()) for text in texts)
            if widest > _STRING_BYTES or widest * len(texts) > _MOST_BYTES:
                raise OmethiError(
                    f"The texts under {name} are too long for an SPSS file. Export them as CSV, or filter."
                )
            series[name] = pandas.Series(texts, dtype=object)
        else:
            series[name] = pandas.Series(column, dtype=float)
        column.clear()
    named = dict(zip(names, variables, strict=True))
    whole = [name for name, cells in series.items() if cells.dtype == float and (cells.dropna() % 1 == 0).all()]
    try:
        pyreadstat.write_sav(
            pandas.DataFrame(series),
            str(path),
            column_labels={name: _cut(variable.label or variable.name, 255) for name, variable in named.items()},
            variable_value_labels={
                name: {float(value): _cut(label, 120) for value, label in variable.values.items()}
                for name, variable in named.items()
                if variable.values
            },
            missing_ranges={
                name: [{"lo": float(variable.missing[0]), "hi": float(variable.missing[1])}]
                for name, variable in named.items()
                if variable.missing
            },
            variable_format=dict.fromkeys(whole, "F8.0"),
            row_compress=True,
        )
    except (pyreadstat.ReadstatError, pyreadstat.PyreadstatError) as error:
        raise OmethiError(f"The table cannot be written as an SPSS file ({error}). Export it as CSV.") from None


def _cut(text: str, size: int) -> str:
    """SPSS counts its limits in bytes."""
    return text.encode()[:size].decode(errors="ignore")
