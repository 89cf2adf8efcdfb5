"""What keeps an installation in order with nobody asking: sweeping jobs, noting effort, pruning old files."""

import shutil
from datetime import timedelta

from django.utils import timezone

from scoring.cascade.storage.store import ModelStore
from scoring.models import Assessment, CascadeVersion, Job, Subsample, Worker
from scoring.services.coding.tallies import take_snapshot
from scoring.services.imports.uploads.keeping import discard_old_files
from scoring.services.jobs.processes import has_died, process_name
from scoring.services.jobs.queue import WORKER_SILENCE, requeue, send_due, unresolved
from scoring.services.jobs.runner import LEARNING, reclaim_abandoned
from scoring.services.learning.cascades import resources

JOBS_KEPT = timedelta(days=90)
TRIED_TEXTS_KEPT = timedelta(hours=1)
SCORING_REST = timedelta(minutes=10)


def report_alive(queue: str) -> None:
    Worker.objects.update_or_create(process=process_name(), queue=queue, defaults={"beat_at": timezone.now()})


def forget_dead_workers() -> None:
    for worker in Worker.objects.all():
        if has_died(worker.process) or worker.beat_at < timezone.now() - 10 * WORKER_SILENCE:
            worker.delete()


def sweep() -> None:
    forget_dead_workers()
    reclaim_abandoned()
    _restart_scoring()
    send_due()


def _restart_scoring() -> None:
    """A stale subsample asks for no further training, so one failed or cancelled job would end its feedback."""
    needed = [Job.Kind.SCORE, Job.Kind.POOL, Job.Kind.VERDICT, Job.Kind.COPIES]
    stopped = unresolved(Job.State.FAILED, Job.State.CANCELLED).filter(kind__in=needed)
    if rested := list(stopped.filter(finished_at__lte=timezone.now() - SCORING_REST).values_list("pk", flat=True)):
        requeue(Job.objects.filter(pk__in=rested))


def take_snapshots() -> None:
    for assessment in Assessment.objects.all():
        take_snapshot(assessment)


def model_files_in_use() -> set[str]:
    holders = [
        CascadeVersion.objects.filter(pruned=False).values_list("manifest"),
        Subsample.objects.values_list("transformer_part", "reference_part", "live_version__manifest"),
    ]
    return {name for rows in holders for row in rows.iterator(100) for name in ModelStore.files_in(row)}


def prune() -> None:
    resources().prune(model_files_in_use())
    discard_old_files()
    now = timezone.now()
    Job.objects.filter(kind=Job.Kind.TRY_TEXT, finished_at__lt=now - TRIED_TEXTS_KEPT).delete()
    for job in Job.objects.filter(finished_at__lt=now - JOBS_KEPT).exclude(kind__in=[*LEARNING, Job.Kind.STUDY]):
        shutil.rmtree(job.folder, ignore_errors=True)
        job.delete()
