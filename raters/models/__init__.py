"""The tables of leases and qualification."""

from raters.models.assignments import Assignment, Flag, Seat
from raters.models.qualification import Exemplar, Qualification, QualificationRules
from raters.models.readings import Reading

__all__ = ["Assignment", "Exemplar", "Flag", "Qualification", "QualificationRules", "Reading", "Seat"]
