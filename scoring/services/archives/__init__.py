"""Carries an assessment's items, history and cascades to the next cycle, here or on another site."""

from scoring.services.archives.job import start_archive, start_unarchive
from scoring.services.archives.packing import write_archive
from scoring.services.archives.unpacking import open_archive

__all__ = ["open_archive", "start_archive", "start_unarchive", "write_archive"]
