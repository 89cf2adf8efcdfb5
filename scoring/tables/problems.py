"""Collects the bad rows of a file, so that they are reported together."""

from dataclasses import dataclass

from scoring.cascade.records import Json
from scoring.errors import OmethiError, flag

SHOWN = 20
LISTED = 1_000
KEPT = 100_000


@dataclass(frozen=True, slots=True)
class Problem:
    """What is wrong with one row, numbered as a spreadsheet would show it."""

    file: str
    row: int
    message: str
    conflict: bool = False
    """The row is sound, but disagrees with a stored response."""
    stored: str = ""
    offered: str = ""
    """A conflict's two sides. They stay out of the message, which logs keep."""

    def __str__(self) -> str:
        return f"{self.file}, row {self.row}: {self.message}"


class BadRows(OmethiError):
    """A file with rows that cannot be taken. `problems` has the first 100,000 of `count`."""

    def __init__(self, problems: list[Problem], count: int) -> None:
        self.problems, self.count = problems, count
        lines = [f"{count:,} {'problem' if count == 1 else 'problems'} found, so nothing was changed."]
        lines += map(str, problems[:SHOWN])
        if count > SHOWN:
            lines.append(f"... and {count - SHOWN:,} more.")
        if any(problem.conflict for problem in problems):
            lines.append(
                f"To resolve the conflicts, keep the stored responses{flag('--on-conflict keep')}, take the file's "
                f"(--on-conflict replace), or, if ids were used again, add every row as new{flag('--on-conflict add')}."
            )
        super().__init__("\n".join(lines))

    def to_json(self) -> list[Json]:
        listed = self.problems[:LISTED]
        return [{"row": problem.row, "message": problem.message, "conflict": problem.conflict} for problem in listed]


class Problems:
    """The problems of one file."""

    def __init__(self, file: str) -> None:
        self.file = file
        self.found: list[Problem] = []
        self.count = 0

    def add(self, row: int, message: str, *, sides: tuple[str, str] | None = None) -> None:
        problem = Problem(self.file, row, message, bool(sides), *(side[:200] for side in sides or ()))
        if self.found[-1:] == [problem]:  # a wide row's fault shows in each of its responses
            return
        self.count += 1
        if len(self.found) < KEPT:
            self.found.append(problem)

    def refuse_if_any(self) -> None:
        if self.count:
            raise BadRows(sorted(self.found, key=lambda problem: problem.row), self.count)


def excerpt(text: str) -> str:
    """A user's value, quoted and short enough for a message."""
    return repr(text if len(text) <= 60 else text[:57] + "...")


def listing(values: list[str], most: int = 12) -> str:
    more = f" and {len(values) - most:,} more" if len(values) > most else ""
    return ", ".join(values[:most]) + more
