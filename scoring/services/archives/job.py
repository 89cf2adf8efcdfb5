"""Writes and opens archives in the background."""

import secrets
import shutil
from pathlib import Path

from django.conf import settings
from django.core.files import File
from django.utils.translation import gettext as _

from scoring.cascade.records import Json, Progress
from scoring.errors import OmethiError
from scoring.models import Assessment, Job, User
from scoring.services.archives.packing import write_archive
from scoring.services.archives.unpacking import open_archive
from scoring.services.assessments.settings import check_free
from scoring.services.jobs.queue import enqueue


def start_archive(assessment: Assessment, *, actor: User | None) -> Job:
    name = f"{assessment.key}-archive.zip"
    return enqueue(
        Job.Kind.ARCHIVE, assessment=assessment, title=name, target=assessment.key, queue="slow", actor=actor
    )


def run_archive(job: Job, progress: Progress) -> Json:
    assert job.assessment is not None
    job.folder.mkdir(parents=True, exist_ok=True)
    return write_archive(job.assessment, job.folder / job.title, actor=job.created_by, progress=progress)


def start_unarchive(file: File, *, key: str, name: str, actor: User) -> Job:
    check_free(key)
    params = {"upload": secrets.token_hex(16), "key": key, "name": name}
    path = _upload(params["upload"])
    path.parent.mkdir(parents=True)
    with path.open("wb") as saved:
        saved.writelines(file.chunks())
    return enqueue(Job.Kind.UNARCHIVE, assessment=None, title=name or key, params=params, queue="slow", actor=actor)


def run_unarchive(job: Job, progress: Progress) -> Json:
    path = _upload(job.params["upload"])
    if not path.is_file():
        raise OmethiError(_("The uploaded archive is no longer here. Upload it again."))
    result = open_archive(path, job.params["key"], name=job.params["name"], actor=job.created_by, progress=progress)
    shutil.rmtree(path.parent)
    return result


def _upload(token: str) -> Path:
    """Beside the other uploads, which are cleared after a day."""
    return Path(settings.OMETHI_HOME) / "uploads" / "archives" / token / "archive.zip"
