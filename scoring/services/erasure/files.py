"""Deletes the files and job records that may hold erased texts."""

import shutil
from collections.abc import Sequence
from pathlib import Path

from django.conf import settings
from django.db.models import Q, QuerySet

from scoring.cascade.storage.store import ModelStore
from scoring.models import Assessment, CascadeVersion, Job, Subsample
from scoring.services.imports.uploads.keeping import discard_uploads
from scoring.services.jobs.runner import LEARNING
from scoring.services.jobs.scratch import is_abandoned, scratch_folders
from scoring.services.learning.cascades import resources


def model_files(subsamples: QuerySet[Subsample]) -> set[str]:
    holders = (
        subsamples.values_list(*Subsample.LARGE),
        CascadeVersion.objects.filter(subsample__in=subsamples).values_list("manifest"),
    )
    return {name for rows in holders for row in rows.iterator(100) for name in ModelStore.files_in(row)}


def delete_models(names: set[str]) -> None:
    kept = resources()
    for name in names:
        path = kept.store.path(name)
        path.unlink(missing_ok=True)
        kept.vectors.drop(path.stem)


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
        folders += [*home.glob("study-*"), *home.glob("checkpoints/*")]
    for folder in folders:
        if folder.exists():
            shutil.rmtree(folder)
    for assessment in assessments:
        discard_uploads(assessment)
    if not running.filter(kind__in=LEARNING).exists():
        for draft in resources().store.folder.glob("*.partial"):
            draft.unlink(missing_ok=True)
