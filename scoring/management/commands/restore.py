"""`omethi restore`."""

from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from scoring.cascade.records import Json
from scoring.management.base import OmethiCommand
from scoring.services.archives.backups import restore_backup


class Command(OmethiCommand):
    help = "Fill an empty installation from a backup. It may come from SQLite or PostgreSQL, and go to either."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("file", type=Path)

    def run(self, **options: Any) -> Json:
        result = restore_backup(options["file"], progress=self.progress)
        self.say("Restored {assessments} assessments and {users} accounts.".format(**result))
        return result
