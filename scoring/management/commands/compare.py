"""`omethi compare`."""

from argparse import ArgumentParser
from typing import Any

from scoring.cascade.reference.graders import LOCAL_TECHNIQUES, Task
from scoring.management.arguments import (
    keywords,
)
from scoring.management.study_base import StudyCommand
from scoring.studies.request import Study, StudyRequest


class Command(StudyCommand):
    help = "Compare the techniques for grading against a reference answer, on one split."
    needs_items = True

    def add_arguments(self, parser: ArgumentParser) -> None:
        super().add_arguments(parser)
        default = f"default {','.join(LOCAL_TECHNIQUES)}"
        parser.add_argument("--techniques", type=keywords, default=(), metavar="LIST", help=default)
        parser.add_argument("--task", choices=[task.value for task in Task], help="default: by the table's codes")

    def request(self, **options: Any) -> StudyRequest:
        return StudyRequest(
            Study.COMPARE, seed=options["seed"], techniques=tuple(options["techniques"]), task=options["task"]
        )
