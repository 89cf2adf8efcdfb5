"""`omethi remove`."""

from argparse import ArgumentParser
from typing import Any

from scoring.cascade.records import Json
from scoring.management.arguments import add_assessment, add_batch
from scoring.management.base import OmethiCommand
from scoring.services.assessments.batch_names import find_open_batch
from scoring.services.assessments.settings import find_assessment
from scoring.services.imports import remove_batch
from scoring.services.jobs.runner import run_job


class Command(OmethiCommand):
    help = "Remove an open batch that no rater has worked on, with its responses."

    def add_arguments(self, parser: ArgumentParser) -> None:
        add_assessment(parser)
        add_batch(parser)

    def run(self, **options: Any) -> Json:
        batch = find_open_batch(find_assessment(options["assessment"]), options["batch"])
        run_job(remove_batch(batch, actor=None).pk)
        self.say(f"Removed batch {batch.name}.")
        return {"batch": batch.pk, "batch_name": batch.name}
