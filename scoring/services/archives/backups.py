"""Saves a whole installation to one file while it runs, and fills an empty one from it."""

import json
import re
import shutil
import sqlite3
import zipfile
import zlib
from contextlib import suppress
from pathlib import Path

from django.conf import settings
from django.db import DatabaseError, transaction
from django.db.models import Q
from django.utils import timezone
from django.utils.translation import gettext as _

from scoring.cascade.progress import between
from scoring.cascade.records import Json, Progress, no_progress
from scoring.errors import OmethiError
from scoring.models import Assessment, Job, User
from scoring.services.activity import log
from scoring.services.archives.snapshots import SNAPSHOT, load_snapshot, opened_snapshot, write_snapshot
from scoring.services.jobs.queue import enqueue
from scoring.services.jobs.scratch import scratch_folder
from scoring.services.learning.cascades import resources
from scoring.tables.writing.formats import replacing

FORMAT = 1
CONTENTS = "backup.json"
DATABASE = "database.sqlite3"
BESIDE_THE_DATABASE = re.compile(r"models/\w+\.safetensors|jobs/\d+/.+")
UNREADABLE_ZIP = (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, KeyError, ValueError, TypeError)
"""What a damaged, encrypted or foreign zip raises, or its table of contents."""


def start_backup(*, actor: User) -> Job:
    name = f"omethi-{timezone.localtime():%Y-%m-%d-%H%M}.zip"
    return enqueue(Job.Kind.BACKUP, assessment=None, title=name, target="site", queue="slow", actor=actor)


def delete_backup(job: Job, *, actor: User) -> None:
    folder = job.folder
    with transaction.atomic():
        if not Job.objects.filter(pk=job.pk, finished_at__isnull=False).delete()[0]:
            raise OmethiError(_("This backup is still being written. Cancel it first."))
        log(None, actor, "backup.deleted", f"Deleted the backup {job.title}.")
    shutil.rmtree(folder, ignore_errors=True)


def run(job: Job, progress: Progress) -> Json:
    job.folder.mkdir(parents=True, exist_ok=True)
    return write_backup(job.folder / job.title, actor=job.created_by, progress=progress)


def write_backup(path: Path, *, actor: User | None = None, progress: Progress = no_progress) -> Json:
    """Exports and cached vectors stay out, since they can be made again."""
    home = Path(settings.OMETHI_HOME)
    with (
        replacing(path) as draft,
        scratch_folder() as folder,
        zipfile.ZipFile(draft, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as backup,
    ):
        draft.chmod(0o600)
        progress(0.0, "Copying the database")
        write_snapshot(folder / DATABASE, between(progress, 0, 0.5))
        backup.writestr(CONTENTS, json.dumps({"format": FORMAT}))
        backup.write(folder / DATABASE, DATABASE)
        studies = [file for job in Job.objects.filter(kind=Job.Kind.STUDY) for file in job.folder.glob("*.*")]
        files = [*resources().store.folder.glob("*.safetensors"), *studies]
        for position, file in enumerate(files):
            progress(0.5 + 0.5 * position / len(files), "Copying models and reports")
            with suppress(FileNotFoundError):  # Pruned meanwhile, so no version needs it.
                backup.write(file, file.relative_to(home), zipfile.ZIP_STORED)
    log(None, actor, "backup.written", f"Wrote the backup {path.name}.")
    return {"file": path.name, "bytes": path.stat().st_size}


def restore_backup(path: Path, *, progress: Progress = no_progress) -> Json:
    home = Path(settings.OMETHI_HOME)
    if Assessment.objects.exists() or User.objects.exists():
        raise OmethiError(
            _(
                "This installation already holds data, which a restore never overwrites. Point OMETHI_HOME, and "
                "DATABASE_URL if you use it, at an empty one."
            )
        )
    try:
        with zipfile.ZipFile(path) as backup, scratch_folder() as folder:
            if json.loads(backup.read(CONTENTS))["format"] > FORMAT:
                raise OmethiError(_("This backup comes from a later release. Upgrade Omethi, then restore it."))
            progress(0.0, "Unpacking")
            snapshot = Path(backup.extract(DATABASE, folder))
            backup.extractall(home, [name for name in backup.namelist() if BESIDE_THE_DATABASE.fullmatch(name)])
            with opened_snapshot(snapshot):
                jobs = Job.objects.using(SNAPSHOT)
                jobs.filter(Q(state=Job.State.RUNNING, queue="") | Q(kind=Job.Kind.BACKUP)).delete()
                jobs.filter(state=Job.State.RUNNING).update(state=Job.State.QUEUED, sent_at=None)
                load_snapshot(progress)
    except (*UNREADABLE_ZIP, sqlite3.Error, DatabaseError) as error:
        raise OmethiError(
            _("%(file)s is no Omethi backup, or it is damaged (%(error)s). Nothing was restored.")
            % {"file": path, "error": error}
        ) from error
    log(None, None, "backup.restored", f"Restored the backup {path.name}.")
    return {"assessments": Assessment.objects.count(), "users": User.objects.count()}
