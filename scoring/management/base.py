"""What all of Omethi's commands share: a ready home, clean errors, progress, and `--json`."""

import json
import sys
import time
from argparse import SUPPRESS
from collections.abc import Iterable
from typing import Any

from django.conf import settings
from django.core.management.base import BaseCommand, CommandError, CommandParser
from django.db import DatabaseError, OperationalError, connections
from rich.console import Console
from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn, TimeElapsedColumn
from rich.table import Column

from omethi_site.home import migrate_home
from scoring.cascade.records import Json
from scoring.errors import OmethiError
from scoring.services.leftovers import clear_leftovers
from scoring.tables.problems import BadRows
from scoring.tables.questions import Unanswered
from scoring.tables.spreadsheet_text import is_storable

DJANGO_OPTIONS = {"version", "verbosity", "settings", "pythonpath", "traceback", "no_color", "force_color"}


class OmethiCommand(BaseCommand):
    needs_database = True
    requires_system_checks: list[str] = []
    has_result = True
    """Whether it ends with something for `--json` to print."""

    _as_json = False
    _reported = 0.0
    _last_line = ""
    _bar: Progress | None = None

    def run(self, **options: Any) -> Json | None:
        """Do the work, and return what `--json` prints."""
        raise NotImplementedError

    def create_parser(self, prog_name: str, subcommand: str, **kwargs: Any) -> CommandParser:
        # A script that abbreviates a flag would break when a later release adds a similar one.
        parser = super().create_parser(prog_name, subcommand, allow_abbrev=False, **kwargs)
        if self.has_result:
            parser.add_argument("--json", action="store_true", help="print the result as one JSON object")
        for action in parser._actions:
            if action.dest in DJANGO_OPTIONS:
                action.help = SUPPRESS
        return parser

    def handle(self, *args: Any, **options: Any) -> None:
        self._as_json = options.get("json", False)
        self._reported = time.monotonic()
        self.stderr.style_func = None  # Progress is no error, so it is not red.
        try:
            if self.needs_database:
                migrate_home(settings.OMETHI_HOME)
                clear_leftovers()
            result = self.run(**options)
        except Unanswered as error:
            raise CommandError(error.describe(samples=True)) from error
        except OmethiError as error:
            raise CommandError(str(error)) from error
        except DatabaseError as error:
            if type(error) not in (DatabaseError, OperationalError):
                raise  # A fault of the program, whose traceback is needed.
            raise CommandError(f"The database cannot be used: {error}") from error
        except OSError as error:
            raise CommandError(f"{error.filename}: {error.strerror}." if error.filename else str(error)) from error
        except KeyboardInterrupt:
            raise CommandError("Interrupted.", returncode=130) from None
        finally:
            self._clear_bar()
        if self._as_json:
            self.stdout.write(json.dumps(result or {}, allow_nan=False))

    def run_from_argv(self, argv: list[str]) -> None:
        """Unlike Django's, it prints a JSON object under `--json` when the command fails, too."""
        sys.stdout.reconfigure(line_buffering=True, errors="backslashreplace")  # type: ignore[union-attr]
        try:
            self.execute(**self._parse(argv))
        except CommandError as error:
            self.stderr.write(f"Error: {error}")
            if "--json" in argv:
                cause = error.__cause__
                failure = {"error": str(error), "problems": cause.to_json() if isinstance(cause, BadRows) else []}
                asked = {"questions": cause.to_json()} if isinstance(cause, Unanswered) else {}
                self.stdout.write(json.dumps(failure | asked))
            sys.exit(error.returncode)
        finally:
            connections.close_all()

    def _parse(self, argv: list[str]) -> dict[str, Any]:
        for argument in argv:
            if not is_storable(argument):
                raise CommandError(f"{argument!r} is not UTF-8. If it is a file, rename it.", returncode=2)
        parser = self.create_parser(argv[0], argv[1])
        try:
            return vars(parser.parse_args(argv[2:]))
        except CommandError as error:
            cause = str(error).removeprefix("Error: ")
            raise CommandError(f"{cause}. `{parser.prog} --help` lists the options.", returncode=2) from None

    def warn(self, warnings: Iterable[str]) -> None:
        self._clear_bar()
        for warning in warnings:
            self.stderr.write(f"Note: {warning}")

    def say(self, text: str) -> None:
        """Tell a person; under `--json`, standard output is for the result alone."""
        self._clear_bar()
        (self.stderr if self._as_json else self.stdout).write(text)

    def progress(self, share: float, message: str) -> None:
        """A bar on a terminal, and elsewhere a line at most every two seconds."""
        if not self._bar and self.stderr.isatty() and (console := Console(stderr=True)).is_interactive:
            text = TextColumn("{task.description}", markup=False, table_column=Column(no_wrap=True, ratio=1))
            columns = BarColumn(24), TaskProgressColumn(), TimeElapsedColumn(), text
            self._bar = Progress(*columns, console=console, transient=True, expand=True, redirect_stdout=False)
            self._bar.add_task(message, total=1)
            self._bar.start()
        if self._bar:
            task = self._bar.tasks[0]
            if task.finished and share < 1:  # The command has gone on to its next job.
                self._bar.reset(task.id)
            self._bar.update(task.id, completed=share, description=message)
            return
        line = f"{share:4.0%}  {message}"
        if line != self._last_line and time.monotonic() - self._reported >= 2:
            self._reported, self._last_line = time.monotonic(), line
            self.stderr.write(line)

    def _clear_bar(self) -> None:
        if self._bar:
            self._bar.stop()
            self._bar = None
