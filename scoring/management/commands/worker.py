"""`omethi worker`."""

import time
from argparse import ArgumentParser
from typing import Any

from omethi_site.launcher import workers_running
from scoring.errors import OmethiError
from scoring.management.arguments import (
    keywords,
)
from scoring.management.base import OmethiCommand
from scoring.services.jobs.queue import QUEUES


class Command(OmethiCommand):
    help = "Run a worker for each queue that is named. Name a queue twice for two."
    has_result = False

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("--queues", type=keywords, default=QUEUES, help="quick,slow by default")

    def run(self, **options: Any) -> None:
        queues = options["queues"]
        if not queues or set(queues) - set(QUEUES):
            raise OmethiError(f"The queues are {' and '.join(QUEUES)}, not '{','.join(queues)}'.")
        with workers_running(queues):
            self.say(f"Working on {', '.join(queues)}. Ctrl-C stops.")
            while True:
                time.sleep(3600)
