"""The tables of leases and qualification."""

from raters.models.assignments import Assignment, Flag, Seat
from raters.models.qualification import Exemplar, Qualification, QualificationRules
from raters.models.spot_checks import SpotCheck

__all__ = ["Assignment", "Exemplar", "Flag", "Qualification", "QualificationRules", "Seat", "SpotCheck"]
