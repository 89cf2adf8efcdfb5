"""Divides a run's progress among its steps."""

from collections.abc import Iterator, Sequence
from typing import TypeVar

from scoring.cascade.records import Progress

Row = TypeVar("Row")


def between(progress: Progress, start: float, end: float, prefix: str = "") -> Progress:
    """A callback for one step, whose own share from 0 to 1 covers the whole run's from `start` to `end`."""

    def report(share: float, message: str) -> None:
        progress(start + (end - start) * share, f"{prefix}: {message}" if prefix else message)

    return report


def in_chunks(
    rows: Sequence[Row], size: int, progress: Progress, message: str
) -> Iterator[tuple[Sequence[Row], Progress]]:
    """Each chunk with the callback for its part of the run."""
    for start in range(0, len(rows), size):
        chunk = rows[start : start + size]
        within = between(progress, start / len(rows), (start + len(chunk)) / len(rows))
        within(0.0, message)
        yield chunk, within
