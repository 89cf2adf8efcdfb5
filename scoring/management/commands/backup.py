"""`omethi backup`."""

from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from scoring.cascade.records import Json
from scoring.management.base import OmethiCommand
from scoring.services.archives.backups import write_backup


class Command(OmethiCommand):
    help = "Save the database, the models and the studies' reports in one file. Raters can go on coding."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("file", type=Path, help="such as omethi.zip")

    def run(self, **options: Any) -> Json:
        result = write_backup(options["file"], progress=self.progress)
        self.say(f"Wrote {options['file']} ({result['bytes'] / 1e6:,.1f} MB).")
        return result
