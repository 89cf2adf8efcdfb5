"""Brings items and responses into an assessment, whole or not at all."""

from scoring.services.imports.importing import import_responses
from scoring.services.imports.removal import remove_batch
from scoring.services.imports.request import ImportRequest, ImportResult, OnConflict
from scoring.services.imports.uploads.job import start_import
from scoring.services.imports.uploads.keeping import save_upload

__all__ = [
    "ImportRequest",
    "ImportResult",
    "OnConflict",
    "import_responses",
    "remove_batch",
    "save_upload",
    "start_import",
]
