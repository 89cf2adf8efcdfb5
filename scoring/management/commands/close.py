"""`omethi close`."""

from argparse import ArgumentParser
from typing import Any

from scoring.cascade.records import Json
from scoring.errors import OmethiError
from scoring.management.arguments import (
    add_assessment,
    add_batch,
)
from scoring.management.base import OmethiCommand
from scoring.services.assessments.batch_names import find_open_batch
from scoring.services.assessments.batches import close_batch, closing_concerns
from scoring.services.assessments.settings import find_assessment


class Command(OmethiCommand):
    help = "Close a batch, which makes its codes final for good."

    def add_arguments(self, parser: ArgumentParser) -> None:
        add_assessment(parser)
        add_batch(parser)
        parser.add_argument("--force", action="store_true", help="even if codes are waiting, flagged or unconfirmed")

    def run(self, **options: Any) -> Json:
        batch = find_open_batch(find_assessment(options["assessment"]), options["batch"])
        concerns = closing_concerns(batch)
        if concerns and not options["force"]:
            lines = (f"{concern.subsample}: {concern.count} {concern.kind}" for concern in concerns)
            raise OmethiError("\n".join(["The batch stays open. Use --force to close it despite these:", *lines]))
        close_batch(batch, actor=None)
        self.say(f"Closed batch {batch.name}.")
        return {"batch": batch.pk, "batch_name": batch.name, "concerns": [concern.to_json() for concern in concerns]}
