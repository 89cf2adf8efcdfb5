"""Deletes the files and job records that may hold erased texts."""

import shutil
from collections.abc import Sequence
from datetime import timedelta
from pathlib import Path

from django.conf import settings
from django.db.models import Min, Q, QuerySet
from django.utils import timezone

from scoring.cascade.storage.store import ModelStore
from scoring.models import Assessment, CascadeVersion, Job, Subsample
from scoring.services.imports.uploads.keeping import discard_uploads
from scoring.services.jobs.runner import LEARNING
from scoring.services.jobs.scratch import is_abandoned, scratch_folders
from scoring.services.learning.cascades import resources

_CLOCKS_APART = timedelta(minutes=1)


def model_files(subsamples: QuerySet[Subsample]) -> set[str]:
    holders = (
        subsamples.values_list(*Subsample.LARGE),
        CascadeVersion.objects.filter(subsample__in=subsamples).values_list("manifest"),
    )
    return {name for rows in holders for row in rows.iterator(100) for name in ModelStore.files_in(row)}


def delete_models(learnt: set[str], in_use: set[str]) -> None:
    """Also those that nothing names any more, since nobody can tell what they learnt from."""
    kept = resources()
    for name in learnt - in_use:
        path = kept.store.path(name)
        path.unlink(missing_ok=True)
        kept.vectors.drop(path.stem)
    # A running job names the files that it has written only as it ends.
    first = Job.objects.filter(state=Job.State.RUNNING).aggregate(first=Min("started_at"))["first"]
    kept.prune(in_use, grace_seconds=(timezone.now() - first + _CLOCKS_APART).total_seconds() if first else 0)


def delete_working_files(assessments: Sequence[Assessment]) -> None:
    """Their exports, studies and uploads, the site's backups, and whatever a killed process left."""
    home, running = Path(settings.OMETHI_HOME), Job.objects.filter(state=Job.State.RUNNING)
    ours = Q(assessment__in=assessments) | Q(kind__in=[Job.Kind.BACKUP, Job.Kind.UNARCHIVE])
    jobs = Job.objects.filter(ours).exclude(state=Job.State.RUNNING)
    kept = {str(pk) for pk in Job.objects.exclude(pk__in=jobs).values_list("pk", flat=True)}
    folders = [folder for folder in home.glob("jobs/*") if folder.name not in kept]
    # Errors quote rows, and parameters hold texts that were tried.
    jobs.exclude(kind__in=LEARNING).filter(~Q(state=Job.State.QUEUED) | Q(kind=Job.Kind.TRY_TEXT)).delete()
    jobs.exclude(error="").update(error="The message was deleted with a person's responses.")

    folders.append(home / "uploads" / "archives")
    folders += [folder for folder in scratch_folders() if is_abandoned(folder, if_unknown=True)]
    if not running.filter(kind=Job.Kind.STUDY).exists():
        folders += home.glob("checkpoints/*")
    for path in (*folders, *home.glob("uploads/incoming/*")):
        if path.is_dir():
            shutil.rmtree(path)
        path.unlink(missing_ok=True)
    for assessment in assessments:
        discard_uploads(assessment)
    if not running.filter(kind__in=LEARNING).exists():
        for draft in resources().store.folder.glob("*.partial"):
            draft.unlink(missing_ok=True)
