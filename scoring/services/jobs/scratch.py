"""Folders for work in progress, and finding those that a killed process left."""

import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from django.conf import settings

from scoring.services.jobs.processes import has_died, process_name

_PREFIX = "staging-"
_OWNER = "process"


@contextmanager
def scratch_folder() -> Iterator[Path]:
    """In the home and not the system's folder, which may be small, and where no erasure would find students' texts."""
    with tempfile.TemporaryDirectory(prefix=_PREFIX, dir=settings.OMETHI_HOME) as folder:
        (Path(folder) / _OWNER).write_text(process_name())
        yield Path(folder)


def scratch_folders() -> list[Path]:
    return list(Path(settings.OMETHI_HOME).glob(f"{_PREFIX}*"))


def is_abandoned(folder: Path, *, if_unknown: bool) -> bool:
    """Its owner is unknown while it is being made or deleted, and for good if it was killed just then."""
    try:
        return has_died((folder / _OWNER).read_text())
    except (OSError, ValueError):
        return if_unknown
