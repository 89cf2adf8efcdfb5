"""Keeps one worker process alive for each queue, and ends them with itself."""

import logging
import os
import signal
import subprocess
import sys
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress

from django.conf import settings
from filelock import FileLock

from omethi_site.celery import prepare_embedded_broker
from scoring.services.jobs.queue import QUEUES
from scoring.services.jobs.runner import reclaim_abandoned
from scoring.services.upkeep import forget_dead_workers

logger = logging.getLogger(__name__)


@contextmanager
def workers_running(queues: Sequence[str]) -> Iterator[None]:
    """Run the body with workers beside it. Ctrl-C and SIGTERM end it quietly."""
    with FileLock(settings.OMETHI_HOME / "migrate.lock"):
        prepare_embedded_broker(QUEUES)
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, signal.default_int_handler)
    workers = [_start(queue) for queue in queues]
    stopping = threading.Event()

    def revive() -> None:
        while not stopping.wait(2):
            for position, worker in enumerate(workers):
                if worker.poll() is not None:
                    logger.warning(
                        "The %s worker ended with %s; starting another.", queues[position], worker.returncode
                    )
                    workers[position] = _start(queues[position])

    supervisor = threading.Thread(target=revive, daemon=True)
    supervisor.start()
    try:
        with suppress(KeyboardInterrupt):
            yield
    finally:
        stopping.set()
        supervisor.join()
        # Jobs survive a crash, so there is no need to wait minutes for a training to end.
        for worker in workers:
            worker.kill()
            worker.communicate()
        reclaim_abandoned(count_attempt=False)
        forget_dead_workers()


def _start(queue: str) -> subprocess.Popen[bytes]:
    # Torch on every core beside a busy web process is several times slower than on one core fewer.
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    environment = {"OMP_NUM_THREADS": str(max(cores - 1, 1)), **os.environ}
    # -P: a `scoring` folder in the user's working directory is not ours. Its own session keeps Ctrl-C for the launcher.
    command = [sys.executable, "-P", "-m", "omethi_site.worker", queue]
    return subprocess.Popen(command, stdin=subprocess.PIPE, env=environment, start_new_session=True)
