"""One worker process, as the launcher starts it: `python -m omethi_site.worker QUEUE`."""

import logging
import os
import sys
import threading
import time
from collections.abc import Callable

import django

from omethi_site.celery import app, prune_embedded_broker

SLOW_NICENESS = 10

logger = logging.getLogger(__name__)


def die_with_launcher() -> None:
    """The launcher holds the other end of standard input, which closes however it ends, `kill -9` included."""
    while os.read(sys.stdin.fileno(), 1):
        pass
    os._exit(0)


def repeat(chore: Callable[[], None], seconds: float) -> None:
    from django.db import close_old_connections

    def loop() -> None:
        while True:
            try:
                close_old_connections()
                chore()
            except Exception as error:  # The database or broker may be restarting; the next round tries again.
                logger.warning("Upkeep failed, and will be tried again: %s", error)
            time.sleep(seconds)

    threading.Thread(target=loop, daemon=True).start()


def main(queue: str) -> None:
    threading.Thread(target=die_with_launcher, daemon=True).start()
    if queue == "slow" and hasattr(os, "nice"):
        os.nice(SLOW_NICENESS)
    django.setup()

    import scoring.tasks  # noqa: F401
    from raters.services.queue.upkeep import end_expired_leases
    from scoring.services import leftovers, upkeep

    repeat(lambda: upkeep.report_alive(queue), 5)
    repeat(upkeep.sweep, 2)
    if queue == "quick":
        repeat(end_expired_leases, 60)
        repeat(leftovers.clear_leftovers, 10)
        repeat(upkeep.take_snapshots, 60)
        repeat(upkeep.prune, 1800)
        repeat(prune_embedded_broker, 600)
    os.environ["CELERY_SKIP_CHECKS"] = "1"  # Django's checks would load every view.
    # The solo pool never forks, which CUDA would not survive.
    options = ["--pool=solo", "--without-gossip", "--without-mingle", "--without-heartbeat", "--loglevel=WARNING"]
    app.worker_main(["--quiet", "worker", f"--queues={queue}", f"--hostname={queue}-{os.getpid()}@%h", *options])


if __name__ == "__main__":
    main(sys.argv[1])
