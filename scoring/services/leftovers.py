"""Clears away what an import or an unarchive left when its process was killed."""

import shutil

from django.db.models import Q

from scoring.models import Assessment, Batch, Job
from scoring.services.archives.unpacking import DRAFT, discard_draft
from scoring.services.imports.removal import purge
from scoring.services.jobs.runner import foreground_job, reclaim_abandoned
from scoring.services.jobs.scratch import is_abandoned, scratch_folders


def clear_leftovers() -> None:
    """Every command calls it first, and every worker as it sweeps. It waits for no job, and touches none's work."""
    for folder in scratch_folders():
        if is_abandoned(folder, if_unknown=False):
            shutil.rmtree(folder, ignore_errors=True)
    drafts = Q(key__regex=f"^{DRAFT}[0-9a-f]{{12}}$")
    for assessment in Assessment.objects.filter(drafts | Q(batches__state=Batch.State.LOADING)).distinct():
        reclaim_abandoned()
        active = Job.objects.filter(target=assessment.key, state__in=[Job.State.QUEUED, Job.State.RUNNING])
        if active.filter(kind__in=[Job.Kind.IMPORT, Job.Kind.UNARCHIVE]).exists():
            continue
        is_draft = Assessment.objects.filter(drafts, pk=assessment.pk).exists()
        kind = Job.Kind.UNARCHIVE if is_draft else Job.Kind.IMPORT
        with foreground_job(kind, assessment=None, target=assessment.key, title="Clear up"):
            if is_draft:
                discard_draft(assessment.key)
            else:
                _undo_imports(assessment)


def _undo_imports(assessment: Assessment) -> None:
    for batch in Batch.objects.filter(assessment=assessment, state=Batch.State.LOADING):
        purge(batch)
        founded = batch.mapping.get("created", {}).get("assessment") and not batch.mapping.get("removed")
        if founded and not (assessment.batches.exists() or assessment.items.exists()):
            assessment.delete()
