"""Writes a teacher's gradebook: a row a student, with item scores, total and percentage."""

from collections.abc import Iterator
from pathlib import Path

from scoring.tables.writing.formats import Cell, format_of, plain, write_table
from scoring.tables.writing.matrices import WAITING, Matrix

_SUMMARY = ("total", "possible", "percentage", "waiting")


def write_gradebook(path: Path, matrix: Matrix) -> None:
    """A student has no total while a response waits, since any sum would count it as 0."""
    # An SPSS variable holds numbers or words, and never both.
    waits = None if format_of(path) == "sav" else WAITING

    def rows() -> Iterator[list[Cell]]:
        partial = 0
        for person in matrix.people:
            scores = matrix.scores(person)
            counted = [(item, score) for item, score in zip(matrix.items, scores, strict=True) if _counts(score)]
            total = sum(score for _, score in counted if not isinstance(score, str))
            possible = sum(max(item.highest, person.highest.get(item.key, item.highest)) for item, _ in counted)
            waiting = scores.count(WAITING)
            partial += len(counted) < len(scores)
            cells = (waits if score == WAITING else score if _counts(score) else None for score in scores)
            yield [
                person.id, *person.about, *cells, None if waiting or not counted else _tidy(total), _tidy(possible),
                None if waiting or not possible else _tidy(round(100 * total / possible, 1)), waiting,
            ]  # fmt: skip
        if partial:
            matrix.notes.append(
                f"Students with an empty cell, whose percentage is over their other items alone: {partial:,}."
            )

    header = matrix.header()
    write_table(path, [*header, *(f"{name}_" if name in header else name for name in _SUMMARY)], rows())


def _counts(score: float | str) -> bool:
    return score == WAITING or not isinstance(score, str)


def _tidy(number: float) -> int | float:
    """0.1 + 0.2 as 0.3."""
    return plain(round(float(number), 9))
