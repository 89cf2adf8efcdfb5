"""`omethi simulate`."""

from scoring.management.study_base import CascadeStudyCommand
from scoring.studies.request import Study


class Command(CascadeStudyCommand):
    help = "Replay a coded table as if none of it were coded, with its codes as the raters."
    study = Study.SIMULATE
