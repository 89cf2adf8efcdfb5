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
from scoring.models import Batch
from scoring.services.assessments.batch_names import find_open_batch
from scoring.services.assessments.settings import find_assessment
from scoring.services.verdicts.closing import ConcernKind, close_if_ready

LEFT = {
    ConcernKind.BELOW: "Machine codes that exports mark as refuted",
    ConcernKind.UNCONFIRMED: "Machine codes that exports mark as unconfirmed",
    ConcernKind.DIFFERING: "Raters' codes that differ from the machine's, and that no lead has read",
}


class Command(OmethiCommand):
    help = "Close a batch, which makes its codes final. Only an amendment changes one afterwards."

    def add_arguments(self, parser: ArgumentParser) -> None:
        add_assessment(parser)
        add_batch(parser)
        parser.add_argument("--force", action="store_true", help="even if codes are waiting, flagged or unconfirmed")

    def run(self, **options: Any) -> Json:
        batch = find_open_batch(find_assessment(options["assessment"]), options["batch"])
        concerns = close_if_ready(batch, force=options["force"], actor=None)
        if batch.state == Batch.State.OPEN:
            lines = (f"{one.subsample}: {one.count} {one.kind}" for one in concerns if one.blocks)
            raise OmethiError("\n".join(["The batch stays open. Use --force to close it despite these:", *lines]))
        self.say(f"Closed batch {batch.name}.")
        for kind, text in LEFT.items():
            if count := sum(concern.count for concern in concerns if concern.kind == kind):
                self.say(f"{text}: {count:,}.")
        return {"batch": batch.pk, "batch_name": batch.name, "concerns": [concern.to_json() for concern in concerns]}
