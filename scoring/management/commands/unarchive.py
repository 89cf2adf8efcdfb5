"""`omethi unarchive`."""

from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from scoring.cascade.records import Json
from scoring.management.arguments import (
    add_assessment,
)
from scoring.management.base import OmethiCommand
from scoring.services.archives import open_archive


class Command(OmethiCommand):
    help = "Start a new assessment from a file that `omethi archive` wrote."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("file", type=Path)
        add_assessment(parser)
        parser.add_argument("--name", default="", help="the name that pages show")

    def run(self, **options: Any) -> Json:
        result = open_archive(options["file"], options["assessment"], name=options["name"], progress=self.progress)
        self.say("Started {assessment} with {items} items and {history:,} human codes.".format(**result))
        return result
