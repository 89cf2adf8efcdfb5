"""Reads a data set's rows as they stand, and writes the benchmarks' files."""

import csv
import tempfile
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

Rows = list[dict[str, str]]


@contextmanager
def scratch() -> Iterator[Path]:
    with tempfile.TemporaryDirectory() as folder:
        yield Path(folder)


def read_rows(data: Path) -> Rows:
    with (data / "responses.csv").open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def write_csv(path: Path, header: Sequence[str], rows: Iterable[Iterable[object]]) -> Path:
    with path.open("w", encoding="utf-8", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(header)
        writer.writerows(rows)
    return path


def write_rows(path: Path, columns: Sequence[str], rows: Rows) -> Path:
    return write_csv(path, columns, ([row[column] for column in columns] for row in rows))
