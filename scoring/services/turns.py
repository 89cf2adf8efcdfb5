"""Splits a long write into short transactions, and lets whoever waits for SQLite's one write lock go between them.

SQLite has no queue: its waiting writers sleep and try again, and would not find a short gap. So each holds a shared
lock on a file while it waits, which a long write can see.
"""

import os
import sys
import threading
import time
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from io import FileIO
from typing import Any, TypeVar

from django.conf import settings
from django.db import connection

if sys.platform != "win32":
    import fcntl

STEP = 200
"""The responses that change between two looks at whether anybody waits."""
LONGEST_TURN = 0.08
"""Seconds. On PostgreSQL it alone ends a turn, and those who wait for a row are queued."""
LONGEST_PAUSE = 0.25
_WRITES = ("BEGIN I", "INSERT", "UPDATE", "DELETE")
_THIS_PROCESS = threading.Lock()

Part = TypeVar("Part")


def in_turns(work: Sequence[Part], step: int | None = None) -> Iterator[Iterator[Sequence[Part]]]:
    """Begin a transaction for each turn, and take its steps inside. Without work there is still one turn."""
    size = step or STEP
    steps = deque(work[start : start + size] for start in range(0, len(work), size))

    def turn() -> Iterator[Sequence[Part]]:
        end = time.monotonic() + LONGEST_TURN
        while steps:
            yield steps.popleft()
            if time.monotonic() >= end or _somebody_waits():
                return

    yield turn()
    while steps:
        let_others_write()
        yield turn()


def let_others_write() -> None:
    if connection.in_atomic_block:
        return
    end = time.monotonic() + LONGEST_PAUSE
    if sys.platform == "win32":  # It has no shared file locks.
        time.sleep(0.01)
    while _somebody_waits() and time.monotonic() < end:
        time.sleep(0.001)


@contextmanager
def lined_up() -> Iterator[None]:
    """Around a transaction. SQLite's waiting writers sleep ever longer, so this process's threads queue here."""
    if connection.vendor != "sqlite" or connection.in_atomic_block:
        yield
        return
    with _waiting():
        _THIS_PROCESS.acquire()
    try:
        yield
    finally:
        _THIS_PROCESS.release()


def announce_writes(connection: Any, **_: Any) -> None:
    """Receives `connection_created`."""
    if connection.vendor == "sqlite" and _announced not in connection.execute_wrappers:
        connection.execute_wrappers.insert(0, _announced)


def _announced(execute: Callable[..., Any], sql: str, params: Any, many: bool, context: dict[str, Any]) -> Any:
    if context["connection"].in_atomic_block or not sql.startswith(_WRITES):
        return execute(sql, params, many, context)
    with _waiting():
        return execute(sql, params, many, context)


@contextmanager
def _waiting() -> Iterator[None]:
    with _waiting_room() as room:
        if sys.platform != "win32":
            fcntl.flock(room, fcntl.LOCK_SH)
        yield


def _somebody_waits() -> bool:
    if sys.platform != "win32" and connection.vendor == "sqlite":
        with _waiting_room() as room:
            try:
                fcntl.flock(room, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                return True
    return False


def _waiting_room() -> FileIO:
    """Opened anew each time, since a lock belongs to one opening of the file and ends with it."""
    return FileIO(os.open(os.path.join(settings.OMETHI_HOME, "writers.lock"), os.O_RDONLY | os.O_CREAT, 0o660))
