"""Writes a refused file's bad rows as a table."""

from pathlib import Path

from scoring.tables.problems import BadRows
from scoring.tables.writing.formats import write_table


def write_bad_rows(path: Path, refusal: BadRows) -> None:
    rows = ((p.file, p.row, p.message, p.conflict, p.stored, p.offered) for p in refusal.problems)
    write_table(path, ("file", "row", "problem", "conflict", "stored", "in_file"), rows)
