"""Lets long work read the database as it was at one moment, while others go on writing."""

from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

from django.db import connection, connections

from scoring.cascade.records import Progress

# Not `transaction.atomic`, which takes SQLite's write lock and sees each new commit on PostgreSQL.
_BEGIN = {"sqlite": "BEGIN DEFERRED", "postgresql": "BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY"}


@contextmanager
def consistent_read(progress: Progress) -> Iterator[Progress]:
    """Write nothing inside it. A job's progress is a write, so the one that it gives uses another connection."""
    if connection.in_atomic_block:
        yield progress
        return
    with ThreadPoolExecutor(1) as reporter, connection.cursor() as cursor:
        cursor.execute(_BEGIN[connection.vendor])
        try:
            yield lambda share, message: reporter.submit(progress, share, message).result()
        finally:
            reporter.submit(connections.close_all)
            cursor.execute("ROLLBACK")
