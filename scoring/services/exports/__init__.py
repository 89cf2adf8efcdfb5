"""Writes an assessment's responses, codes and ratings as files."""

from scoring.services.exports.exporting import LAYOUTS, export
from scoring.services.exports.job import start_export
from scoring.services.exports.request import ATTEMPTS, STATES, ExportRequest, ExportResult

__all__ = ["ATTEMPTS", "LAYOUTS", "STATES", "ExportRequest", "ExportResult", "export", "start_export"]
