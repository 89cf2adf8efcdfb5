"""Importing a million rows, against `csv` and `executemany` into a bare SQLite table."""

import csv
import sqlite3
import time
from contextlib import closing
from pathlib import Path

from benchmarks.files import scratch
from benchmarks.installation import KEY, Site, write_responses
from benchmarks.subsamples import parser_for


def bare_import(file: Path, database: Path) -> float:
    started = time.perf_counter()
    with closing(sqlite3.connect(database)) as connection, connection, file.open(encoding="utf-8", newline="") as rows:
        connection.execute("CREATE TABLE responses (response_id, person_id, item, language, text, code)")
        connection.executemany("INSERT INTO responses VALUES (?, ?, ?, ?, ?, ?)", csv.reader(rows))
    return time.perf_counter() - started


def main() -> None:
    parser = parser_for(__doc__)
    parser.add_argument("--rows", type=int, default=1_000_000)
    options = parser.parse_args()
    with scratch() as folder:
        first, second = (
            write_responses(options.data, folder / f"{prefix}.csv", options.rows, prefix=prefix) for prefix in "ab"
        )
        bare = bare_import(first, folder / "bare.sqlite3")
        print(f"bare table: {bare:.1f} s")
        site = Site(folder / "home")
        site.run("adduser", "admin")  # Creating the tables is no part of an import.
        empty = site.run("import", first, "-a", KEY)
        print(f"into an empty database: {empty}, {empty.seconds / bare:.1f} times the bare table")
        full = site.run("import", second, "-a", KEY)
        print(f"into one that holds as many: {full}, {full.seconds / empty.seconds:.2f} times the first")


if __name__ == "__main__":
    main()
