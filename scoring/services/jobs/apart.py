"""Reads an upload in a short-lived process with little memory and time, so that no file can stop the site."""

import multiprocessing
import os
import sys
import threading
from collections.abc import Callable
from contextlib import closing
from functools import cache
from multiprocessing.connection import Connection
from typing import Any, TypeVar

import psutil

from scoring.errors import OmethiError, for_a_page

MEMORY_BYTES = 3 * 2**30
SECONDS = 120
_AT_ONCE = threading.Semaphore(2)
_READERS = [__name__, "scoring.studies.request", "scoring.tables.reading.uploads"]

Result = TypeVar("Result")


def read_apart(name: str, read: Callable[[], Result]) -> Result:
    """`read` and its result are pickled, and it has no Django. Its `OmethiError` is raised here, worded for a page."""
    receiver, sender = multiprocessing.Pipe(duplex=False)
    with _AT_ONCE, closing(receiver):
        child = _context().Process(target=_run, args=(read, sender, MEMORY_BYTES, SECONDS), daemon=True)
        with closing(sender):
            child.start()
        try:
            if not receiver.poll(SECONDS):
                raise OmethiError(f"{name} takes more than {SECONDS} seconds to open. Split it, or save it as CSV.")
            result, refusal = receiver.recv()
        except EOFError:
            raise OmethiError(
                f"{name} is damaged, or needs more than {MEMORY_BYTES / 2**30:g} GB of memory to open. "
                "Save it again, or in smaller parts."
            ) from None
        finally:
            child.kill()
            child.join()
    if refusal is not None:
        raise OmethiError(refusal)
    return result


@cache
def _context() -> Any:
    """A fork server has the readers imported already, which would take a second each time."""
    if sys.platform == "win32":
        return multiprocessing.get_context("spawn")
    os.environ["PYTHONSAFEPATH"] = "1"  # A `scoring` folder in the user's working directory is not ours.
    multiprocessing.set_forkserver_preload(_READERS)
    return multiprocessing.get_context("forkserver")


def _run(read: Callable[[], object], sender: Connection, memory: int, seconds: int) -> None:
    if sys.platform == "linux":
        process = psutil.Process()
        process.rlimit(psutil.RLIMIT_AS, (process.memory_info().vms + memory, process.rlimit(psutil.RLIMIT_AS)[1]))
        process.rlimit(psutil.RLIMIT_CPU, (2 * seconds, 2 * seconds))  # It ends even if the site is killed.
        process.rlimit(psutil.RLIMIT_CORE, (0, 0))  # A dump would hold students' texts.
    try:
        with for_a_page():
            sender.send((read(), None))
    except OmethiError as error:
        sender.send((None, str(error)))
    except MemoryError:
        return
