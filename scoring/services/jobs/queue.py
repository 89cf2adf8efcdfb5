"""Queues jobs, and sends their ids to idle workers."""

import logging
import uuid
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta

from django.db import transaction
from django.db.models import Exists, OuterRef, Q, QuerySet
from django.utils import timezone
from django.utils.translation import gettext as _

from scoring.cascade.records import Json
from scoring.errors import OmethiError
from scoring.models import Assessment, Job, User, Worker
from scoring.services.activity import log

QUEUES = ("quick", "slow")
WORKER_SILENCE = timedelta(seconds=30)
RESEND_AFTER = timedelta(seconds=10)
PEOPLE_FIRST = 1_000_000_000
"""Added to the priority of a job that somebody asked for, and so waits for."""

_SENDERS = ThreadPoolExecutor(len(QUEUES), "sender")
"""A broker that is down takes seconds to say so, and no request should wait for that."""

logger = logging.getLogger(__name__)


def enqueue(
    kind: Job.Kind,
    *,
    assessment: Assessment | None,
    title: str = "",
    target: str | None = None,
    params: Json | None = None,
    queue: str = "quick",
    priority: int = 0,
    actor: User | None = None,
) -> Job:
    """Return the new job, or an identical one that is still queued."""
    if target and (same := Job.objects.filter(kind=kind, target=target, state=Job.State.QUEUED)):
        for job in same:
            if job.params == (params or {}):
                return job
    job = Job.objects.create(
        kind=kind,
        assessment=assessment,
        title=title[:300],
        target=target or uuid.uuid4().hex,
        params=params or {},
        queue=queue,
        priority=priority + (PEOPLE_FIRST if actor else 0),
        created_by=actor,
    )
    transaction.on_commit(send_due, robust=True)
    return job


def enqueue_all(jobs: Sequence[Job]) -> None:
    """Save those of the jobs for whose kind and target none is queued."""
    queued = Job.objects.filter(state=Job.State.QUEUED, target__in=[job.target for job in jobs])
    taken = set(queued.values_list("kind", "target"))
    if Job.objects.bulk_create([job for job in jobs if (job.kind, job.target) not in taken]):
        transaction.on_commit(send_due, robust=True)


@transaction.atomic
def cancel(job: Job, *, actor: User | None) -> None:
    """A running job stops at its next report of progress."""
    this = Job.objects.filter(pk=job.pk)
    stopped = this.filter(state=Job.State.QUEUED).update(state=Job.State.CANCELLED, finished_at=timezone.now())
    if stopped or this.filter(state=Job.State.RUNNING).update(cancelling=True):
        log(job.assessment, actor, "job.cancelled", f"Cancelled the job “{job.get_kind_display()}: {job.title}”.")


@transaction.atomic
def retry(job: Job, *, actor: User | None) -> None:
    if not requeue(Job.objects.filter(pk=job.pk)):
        raise OmethiError(_("Only a job that failed or was cancelled can be tried again."))
    log(job.assessment, actor, "job.retried", f"Retried the job “{job.get_kind_display()}: {job.title}”.")


def requeue(jobs: QuerySet[Job]) -> int:
    """Queue those again that failed or were cancelled."""
    transaction.on_commit(send_due, robust=True)
    return jobs.filter(state__in=[Job.State.FAILED, Job.State.CANCELLED]).update(
        state=Job.State.QUEUED, attempts=0, cancelling=False, error="", progress=0, sent_at=None, finished_at=None
    )


def unresolved(*states: Job.State) -> QuerySet[Job]:
    """Jobs that ended so, and that no later one of their kind and target has followed."""
    later = Job.objects.filter(kind=OuterRef("kind"), target=OuterRef("target"), pk__gt=OuterRef("pk"))
    return Job.objects.filter(~Exists(later), state__in=states)


def live_workers() -> QuerySet[Worker]:
    return Worker.objects.filter(beat_at__gt=timezone.now() - WORKER_SILENCE)


def live_queues() -> set[str]:
    return set(live_workers().values_list("queue", flat=True))


def claimable() -> QuerySet[Job]:
    """Queued jobs whose target is free, most urgent first."""
    busy = Job.objects.filter(state=Job.State.RUNNING, kind=OuterRef("kind"), target=OuterRef("target"))
    return Job.objects.filter(~Exists(busy), state=Job.State.QUEUED).order_by("-priority", "pk")


def send_due() -> None:
    """Send one job for each idle worker. The rest wait in the table, where an urgent one can still pass them."""
    working = Job.objects.filter(state=Job.State.RUNNING).values("process")
    idle = list(live_workers().exclude(process__in=working).values_list("queue", flat=True))
    now = timezone.now()
    unsent = Q(sent_at=None) | Q(sent_at__lt=now - RESEND_AFTER)
    for queue in set(idle):
        for pk in claimable().filter(queue=queue).values_list("pk", flat=True)[: idle.count(queue)]:
            if Job.objects.filter(unsent, pk=pk).update(sent_at=now):
                _SENDERS.submit(_send, pk, queue)


def _send(job_id: int, queue: str) -> None:
    from omethi_site.celery import app

    try:
        app.send_task("scoring.run_job", [job_id], queue=queue)
    except Exception as error:  # Each broker has its own errors, and the sweeper sends the job again.
        logger.warning("Job %s could not be sent to the broker: %s", job_id, error)
