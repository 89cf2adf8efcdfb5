"""`omethi archive`."""

from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from scoring.cascade.records import Json
from scoring.management.arguments import (
    add_assessment,
)
from scoring.management.base import OmethiCommand
from scoring.services.archives import write_archive
from scoring.services.assessments.settings import find_assessment


class Command(OmethiCommand):
    help = "Save an assessment's settings, items, human codes and live cascades in one file, for the next cycle."

    def add_arguments(self, parser: ArgumentParser) -> None:
        add_assessment(parser)
        parser.add_argument("--out", type=Path, metavar="FILE", required=True, help="such as cycle-2026.zip")

    def run(self, **options: Any) -> Json:
        result = write_archive(find_assessment(options["assessment"]), options["out"], progress=self.progress)
        self.say("Wrote {file}: {items} items, {history:,} human codes, {versions} cascades.".format(**result))
        return result
