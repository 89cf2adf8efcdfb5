"""The tables, one module for each cluster."""

from scoring.models.accounts import ApiToken, Invitation, User
from scoring.models.amendments import Amendment
from scoring.models.assessments import Activity, Assessment, Member, Role, Spelling
from scoring.models.audits import Audit, Refutation
from scoring.models.items import CascadeVersion, Code, GuideVersion, Item, Stimulus, Subsample
from scoring.models.jobs import Job, Worker
from scoring.models.meanings import Meaning, NonAttempt
from scoring.models.responses import Batch, Decision, Purpose, Rating, Response
from scoring.models.tallies import EffortSnapshot, Tally

__all__ = [
    "Activity",
    "Amendment",
    "ApiToken",
    "Assessment",
    "Audit",
    "Batch",
    "CascadeVersion",
    "Code",
    "Decision",
    "EffortSnapshot",
    "GuideVersion",
    "Invitation",
    "Item",
    "Job",
    "Meaning",
    "Member",
    "NonAttempt",
    "Purpose",
    "Rating",
    "Refutation",
    "Response",
    "Role",
    "Spelling",
    "Stimulus",
    "Subsample",
    "Tally",
    "User",
    "Worker",
]
