"""`omethi close`."""

from argparse import ArgumentParser
from typing import Any

from scoring.cascade.records import Json
from scoring.errors import OmethiError
from scoring.management.base import OmethiCommand, add_assessment_argument
from scoring.models import Batch
from scoring.services.assessments import find_assessment
from scoring.services.batches import close_batch, closing_concerns


class Command(OmethiCommand):
    help = "Close a batch, which makes its codes final for good."

    def add_arguments(self, parser: ArgumentParser) -> None:
        add_assessment_argument(parser)
        parser.add_argument("--batch", metavar="NAME", required=True, help="its name, or its number")
        parser.add_argument("--force", action="store_true", help="even if codes are waiting, flagged or unconfirmed")

    def run(self, **options: Any) -> Json:
        name = options["batch"]
        batches = list(find_assessment(options["assessment"]).batches.filter(state=Batch.State.OPEN))
        named = [batch for batch in batches if batch.name == name] or [b for b in batches if str(b.pk) == name]
        if len(named) != 1:
            listing = ", ".join(f"'{batch.name}' (number {batch.pk})" for batch in batches) or "none"
            raise OmethiError(f"'{name}' does not name one open batch. The open ones are: {listing}.")
        [batch] = named
        concerns = [f"{concern.subsample}: {concern.count} {concern.kind}" for concern in closing_concerns(batch)]
        if concerns and not options["force"]:
            raise OmethiError("\n".join(["The batch stays open. Use --force to close it despite these:", *concerns]))
        close_batch(batch, actor=None)
        self.say(f"Closed '{batch.name}'.")
        return {"batch": batch.name, "concerns": concerns}
