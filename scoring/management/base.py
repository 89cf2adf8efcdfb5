"""What all of Omethi's commands share: a ready home, clean errors, progress, and `--json`."""

import json
import sys
import time
from argparse import SUPPRESS, ArgumentParser
from typing import Any

from django.conf import settings
from django.core.management.base import BaseCommand, CommandError, CommandParser
from django.db import OperationalError

from omethi_site.home import migrate_home
from scoring.cascade.records import Json
from scoring.errors import OmethiError

DJANGO_OPTIONS = {"version", "verbosity", "settings", "pythonpath", "traceback", "no_color", "force_color"}


def add_assessment_argument(parser: ArgumentParser, *, required: bool = True) -> None:
    parser.add_argument("-a", "--assessment", metavar="KEY", required=required, help="the assessment's key")


def comma_separated(text: str) -> list[str]:
    return [part.strip().lower() for part in text.split(",") if part.strip()]


class OmethiCommand(BaseCommand):
    needs_database = True
    requires_system_checks: list[str] = []
    add_assessment_argument = staticmethod(add_assessment_argument)

    _as_json = False
    _reported = 0.0

    def run(self, **options: Any) -> Json | None:
        """Do the work, and return what `--json` prints."""
        raise NotImplementedError

    def create_parser(self, prog_name: str, subcommand: str, **kwargs: Any) -> CommandParser:
        parser = super().create_parser(prog_name, subcommand, **kwargs)
        parser.add_argument("--json", action="store_true", help="print the result as one JSON object")
        for action in parser._actions:
            if action.dest in DJANGO_OPTIONS:
                action.help = SUPPRESS
        return parser

    def handle(self, *args: Any, **options: Any) -> None:
        self._as_json = options["json"]
        self._reported = time.monotonic()
        self.stderr.style_func = None  # Progress is no error, so it is not red.
        try:
            if self.needs_database:
                migrate_home(settings.OMETHI_HOME)
            result = self.run(**options)
        except OmethiError as error:
            raise CommandError(str(error)) from error
        except OperationalError as error:
            raise CommandError(f"The database cannot be used: {error}") from error
        except OSError as error:
            raise CommandError(f"{error.filename}: {error.strerror}." if error.filename else str(error)) from error
        except KeyboardInterrupt:
            raise CommandError("Interrupted.", returncode=130) from None
        if self._as_json:
            self.stdout.write(json.dumps(result or {}, allow_nan=False))

    def run_from_argv(self, argv: list[str]) -> None:
        sys.stdout.reconfigure(line_buffering=True, errors="backslashreplace")  # type: ignore[union-attr]
        super().run_from_argv(argv)

    def say(self, text: str) -> None:
        """Tell a person; under `--json`, standard output is for the result alone."""
        (self.stderr if self._as_json else self.stdout).write(text)

    def progress(self, share: float, message: str) -> None:
        if time.monotonic() - self._reported >= 2:
            self._reported = time.monotonic()
            self.stderr.write(f"{share:4.0%}  {message}")
