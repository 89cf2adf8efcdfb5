"""Codes short text responses with a cascade of components, and defers the rest to people. Needs no Django."""

from scoring.cascade.cascade import Cascade
from scoring.cascade.evidence import Evidence
from scoring.cascade.matching.flm import build_pool
from scoring.cascade.records import Answer, Example, Policy, Question, Reason, Source, Verdict
from scoring.cascade.storage.resources import Resources

__all__ = [
    "Answer",
    "Cascade",
    "Evidence",
    "Example",
    "Policy",
    "Question",
    "Reason",
    "Resources",
    "Source",
    "Verdict",
    "build_pool",
]
