"""Writes a table, row by row, in the format that the file's extension names."""

import csv
import json
import os
import secrets
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from scoring.errors import OmethiError
from scoring.tables.spreadsheet_text import escape
from scoring.tables.writing.spss import Variable, write_sav
from scoring.tables.writing.xlsx import Cell, Rows, Sheet, write_workbook

FORMATS = ("csv", "tsv", "xlsx", "jsonl", "sav")


def write_table(path: Path, header: Sequence[str], rows: Rows, *, empty: str = "") -> None:
    """Writes the whole file or none. `empty` stands for None in csv, tsv and xlsx."""
    extension = format_of(path)
    with replacing(path) as draft:
        if extension == "xlsx":
            with draft.open("wb") as file:
                write_workbook(file, [Sheet("Sheet1", header, rows)], empty=empty)
        elif extension == "jsonl":
            _write_json_lines(draft, header, rows)
        elif extension == "sav":
            write_sav(draft, [Variable(name) for name in header], rows)
        else:
            _write_delimited(draft, header, rows, empty, "," if extension == "csv" else "\t")


def format_of(path: Path, allowed: Sequence[str] = FORMATS) -> str:
    extension = path.suffix.lower().lstrip(".")
    if extension not in allowed:
        raise OmethiError(
            f"{path.name or path}: the name must end in one of .{', .'.join(allowed)}, which sets the format."
        )
    return extension


def check_output(path: Path, inputs: Iterable[Path | None]) -> None:
    """Refuses, before long work, a file that could not be written or that the work reads."""
    if path.resolve() in [given.resolve() for given in inputs if given]:
        raise OmethiError(f"{path} is a file that the command reads. Choose another name for its output.")
    if path.is_dir() or not path.parent.is_dir() or not os.access(path.parent, os.W_OK):
        raise OmethiError(f"{path} cannot be written. Name a file in a folder that exists and that you may change.")


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """A draft that takes the file's place only once it is complete."""
    check_output(path, ())
    draft = path.with_name(f".{secrets.token_hex(6)}.partial")
    try:
        draft.touch()
        yield draft
        os.replace(draft, path)
    except OSError as error:
        raise OmethiError(f"{path} cannot be written: {error.strerror or error}.") from error
    finally:
        if draft.parent.is_dir():
            draft.unlink(missing_ok=True)


def plain(number: float) -> int | float:
    """2.0 as 2."""
    return int(number) if number.is_integer() else number


def _write_delimited(path: Path, header: Sequence[str], rows: Rows, empty: str, separator: str) -> None:
    def shown(cell: Cell) -> Cell:
        if isinstance(cell, str):
            return escape(cell)
        if isinstance(cell, bool):
            return "true" if cell else "false"
        return empty if cell is None else plain(cell) if isinstance(cell, float) else cell

    # Excel takes a file without a byte order mark for the local code page.
    with path.open("w", encoding="utf-8-sig", newline="") as file:
        writer = csv.writer(file, delimiter=separator)
        writer.writerow(map(escape, header))
        writer.writerows(map(shown, row) for row in rows)


def _write_json_lines(path: Path, header: Sequence[str], rows: Rows) -> None:
    encode = json.JSONEncoder(ensure_ascii=False).encode
    with path.open("w", encoding="utf-8", newline="\n") as file:
        for row in rows:
            line = encode(dict(zip(header, row, strict=True)))
            if not line.isascii():  # JSON allows these raw, but many readers end a line at them.
                line = line.replace("\x85", "\\u0085").replace("\u2028", "\\u2028").replace("\u2029", "\\u2029")
            file.write(line + "\n")
