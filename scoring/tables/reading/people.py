"""Reads a file of student variables: one row a person, with subgroups and a sampling weight."""

import re
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from scoring.errors import OmethiError, flag
from scoring.tables import limits
from scoring.tables.codes import is_no_code
from scoring.tables.names import IDS_OR_NAMES, RESPONSE_ROLES, Aliases, is_personal, person_id, recognise, tidy
from scoring.tables.problems import Problems, excerpt, listing
from scoring.tables.reading.files.table import Table, open_table
from scoring.tables.reading.mapping import ColumnMap

ROLES: Aliases = {
    "person_id": (*RESPONSE_ROLES["person_id"], *IDS_OR_NAMES, "id"),
    "weight": ("sampling_weight", "student_weight", "W_FSTUWT", "TOTWGT", "weight", "Gewicht"),
}
MOST_UNASKED = 20
"""A questionnaire has hundreds of columns, and each subgroup is stored with every response."""
_MAY_BE_THOUSANDS = re.compile(r"[1-9]\d{0,2}[.,]\d{3}")


class Student(NamedTuple):
    row: int
    subgroups: dict[str, str]
    weight: float | None


@dataclass
class People:
    students: dict[str, Student]
    subgroups: list[str]
    weight: str
    """The header of the weights, or empty."""
    notes: list[str] = field(default_factory=list)


def open_people(path: Path, name: str, given: ColumnMap) -> Table:
    options = {"encoding": given.encoding, "sheet": given.sheet, "separator": given.separator}
    return open_table(path, name=name, roles=ROLES, expected=(*given.columns.values(), *given.keep), **options)


def likely_subgroups(table: Table, taken: list[str]) -> list[str]:
    """The columns that sort students into groups, and so neither name them nor are a response's."""
    taken = [*taken, *recognise(table.header, RESPONSE_ROLES).values()]

    def groups(values: list[str]) -> bool:
        filled = [value for value in values if value.strip()]
        return bool(filled) and (len(filled) < 20 or len(set(filled)) < 0.9 * len(filled))

    return [name for name in table.header if name not in taken and not is_personal(name) and groups(table.values(name))]


def read_people(table: Table, given: ColumnMap, *, guess: bool = True) -> People:
    """Without `given.keep`, it will `guess` the subgroups. Raises `BadRows` with every bad row."""
    if unknown := [role for role in given.columns if role not in ROLES]:
        raise OmethiError(f"A file of people has the roles {' and '.join(ROLES)}, and no {excerpt(unknown[0])}.")
    roles = recognise(table.header, ROLES) | {role: name and table.column(name) for role, name in given.columns.items()}
    if not roles.get("person_id"):
        raise OmethiError(
            f"{table.name} has no column person_id. Name the one with the ids{flag('--column person_id=HEADER')}. "
            + table.describe_columns()
        )
    notes, weight = list(table.grid.notes), roles.get("weight", "")
    kept = {table.column(name): tidy(name) for name in given.keep}
    if guess and not kept:
        likely = likely_subgroups(table, list(roles.values()))
        kept = {name: name for name in likely} if len(likely) <= MOST_UNASKED else {}
        if left := [name for name in table.header if name not in kept and name not in roles.values()]:
            notes.append(f"These columns were left out: {listing(left)}. To have some, name them{flag('--keep')}.")
    if not kept and not weight:
        raise OmethiError(
            f"{table.name}: name the subgroups{flag('--keep')} or a weight{flag('--column weight=HEADER')}. "
            + table.describe_columns()
        )
    table.refuse_twins([*filter(None, roles.values()), *kept])
    return People(_students(table, roles["person_id"], kept, weight), list(kept.values()), weight, notes)


def _students(table: Table, ids: str, kept: dict[str, str], weight: str) -> dict[str, Student]:
    problems, at, marks = Problems(table.name), table.positions, set()
    students: dict[str, Student] = {}
    written: dict[str, int] = {}
    for row, cells in table.rows(problems):
        values = {name: tidy(cells[at[column]]) for column, name in kept.items() if cells[at[column]].strip()}
        cell = tidy(cells[at[weight]]) if weight and not is_no_code(cells[at[weight]]) else ""
        marks |= set(cell) & {",", "."}
        written.setdefault(cell, row)
        person, student = person_id(cells[at[ids]]), Student(row, values, _weight(cell))
        if not person:
            problems.add(row, f"it has no {ids}.")
        elif any("\0" in value for value in values.values()):
            problems.add(row, "a subgroup's value has a NUL character.")
        elif any(len(value) > limits.NAME_LENGTH for value in values.values()):
            problems.add(row, f"a subgroup's value is a text of at most {limits.NAME_LENGTH} characters.")
        elif cell and student.weight is None:
            problems.add(row, f"the weight {excerpt(cell)} is not a number from 0 to a billion.")
        elif len(marks) > 1:
            problems.add(row, "the weights have both commas and points. Write them without a thousands separator.")
            break
        elif students.setdefault(person, student)[1:] != student[1:]:
            problems.add(row, f"its person is also in row {students[person].row}, with other values. Keep one.")
    if doubtful := _in_thousands(list(written)):
        problems.add(
            written[doubtful],
            f"the weight {doubtful} may have decimals or a thousands separator. "
            "Write all weights without a thousands separator, or all with decimals.",
        )
    problems.refuse_if_any()
    if not students:
        raise OmethiError(f"{table.name} has a header but no people.")
    return students


def _in_thousands(cells: list[str]) -> str | None:
    """One such as 1,234 beside 987. If all weights are written alike, either reading gives the same means."""
    marked = [cell for cell in cells if "," in cell or "." in cell]
    hundreds = any(len(cell) == 3 and cell.isdecimal() for cell in cells)
    return marked[0] if marked and hundreds and all(map(_MAY_BE_THOUSANDS.fullmatch, marked)) else None


def _weight(cell: str) -> float | None:
    try:
        weight = float(cell.replace(",", "."))
    except ValueError:
        return None
    return weight if 0 <= weight <= 1e9 else None
