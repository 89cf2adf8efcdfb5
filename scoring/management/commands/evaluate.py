"""`omethi evaluate`."""

from argparse import ArgumentParser

from scoring.management.arguments import (
    comma_separated,
)
from scoring.management.study_base import CascadeStudyCommand
from scoring.studies.request import USUAL_SUBGROUPS, Study


class Command(CascadeStudyCommand):
    help = "Train on part of a coded table, and measure effort and agreement on the rest."
    study = Study.EVALUATE

    def add_arguments(self, parser: ArgumentParser) -> None:
        super().add_arguments(parser)
        usual = f"columns of subgroups (default: any of {', '.join(USUAL_SUBGROUPS)})"
        parser.add_argument("--keep", type=comma_separated, default=(), metavar="LIST", help=usual)
        parser.add_argument("--technique", metavar="NAME", help="of the reference component (default hybrid)")
