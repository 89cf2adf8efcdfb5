"""The web server's threads: some serve only requests that read, so pages load while writers wait for a lock."""

from typing import Any

from waitress.task import ThreadedTaskDispatcher

READERS = WRITERS = 8


class ReadersAndWriters:
    """Takes the place of waitress's one pool."""

    def __init__(self) -> None:
        self.readers, self.writers = ThreadedTaskDispatcher(), ThreadedTaskDispatcher()
        self.readers.set_thread_count(READERS)
        self.writers.set_thread_count(WRITERS)

    def add_task(self, channel: Any) -> None:
        # A request that could not be parsed has no method.
        reads = getattr(channel.requests[0], "command", "GET") in ("GET", "HEAD")
        (self.readers if reads else self.writers).add_task(channel)

    def shutdown(self, cancel_pending: bool = True, timeout: float = 5) -> None:
        for pool in (self.readers, self.writers):
            pool.shutdown(cancel_pending, timeout)
