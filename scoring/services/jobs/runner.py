"""Claims a job, runs its handler, and records how it ended. Running one twice at once is impossible."""

import gc
import logging
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from datetime import timedelta
from pkgutil import resolve_name
from typing import Any

from django.db import DatabaseError, IntegrityError, close_old_connections, connection, transaction
from django.db.models import F, QuerySet
from django.utils import timezone
from django.utils.translation import gettext as _

from scoring.cascade.records import Progress, no_progress
from scoring.errors import OmethiError, for_a_page
from scoring.models import Assessment, Job
from scoring.services.jobs.processes import has_died, process_name
from scoring.services.jobs.queue import claimable

HANDLERS: dict[str, str] = {
    Job.Kind.SCORE: "scoring.services.learning.training:run",
    Job.Kind.POOL: "scoring.services.learning.pooling:run",
    Job.Kind.VERDICT: "scoring.services.verdicts.job:run",
    Job.Kind.COPIES: "scoring.services.imports.repeats.stored:run",
    Job.Kind.FINE_TUNE: "scoring.services.learning.slow_training:run_fine_tuning",
    Job.Kind.REFERENCE: "scoring.services.learning.reference:run",
    Job.Kind.TRY_TEXT: "scoring.services.learning.trying:run",
    Job.Kind.GROUP: "scoring.services.grouping.job:run",
    Job.Kind.IMPORT: "scoring.services.imports.uploads.job:run",
    Job.Kind.EXPORT: "scoring.services.exports.job:run",
    Job.Kind.STUDY: "scoring.services.studies.job:run",
    Job.Kind.ARCHIVE: "scoring.services.archives.job:run_archive",
    Job.Kind.UNARCHIVE: "scoring.services.archives.job:run_unarchive",
    Job.Kind.BACKUP: "scoring.services.archives.backups:run",
}
LEARNING = (Job.Kind.COPIES, Job.Kind.SCORE, Job.Kind.POOL, Job.Kind.VERDICT, Job.Kind.FINE_TUNE, Job.Kind.REFERENCE)
MOST_ATTEMPTS = 3
BEAT_SECONDS = 10
REPORT_SECONDS = 1
SILENCE = timedelta(minutes=2)

logger = logging.getLogger(__name__)


class Stopped(BaseException):
    """The job was cancelled or taken over. Like KeyboardInterrupt, it passes handlers' `except Exception`."""


class Claim:
    """This process's hold on a running job. Every write is conditional on still having it."""

    def __init__(self, job: Job, watcher: Progress) -> None:
        self.job = job
        self.watcher = watcher
        self.reported = time.monotonic()

    @property
    def row(self) -> QuerySet[Job]:
        job = self.job
        return Job.objects.filter(pk=job.pk, state=Job.State.RUNNING, process=job.process, attempts=job.attempts)

    def progress(self, share: float, message: str) -> None:
        self.watcher(share, message)
        if time.monotonic() - self.reported >= REPORT_SECONDS:
            self.reported = time.monotonic()
            if not self.row.filter(cancelling=False).update(progress=share, message=message, beat_at=timezone.now()):
                raise Stopped

    def finish(self, state: Job.State, **fields: Any) -> None:
        self.row.update(state=state, finished_at=timezone.now(), message="", **fields)

    @contextmanager
    def beating(self) -> Iterator[None]:
        """Shows that the job lives while its handler is deep in a library and reports nothing."""
        done = threading.Event()

        def beat() -> None:
            while not done.wait(BEAT_SECONDS):
                with suppress(DatabaseError):
                    self.row.update(beat_at=timezone.now())
                connection.close()

        # Another connection would not see a claim that is not yet committed.
        if not connection.in_atomic_block:
            threading.Thread(target=beat, daemon=True).start()
        try:
            yield
        finally:
            done.set()


def run_job(job_id: int, watcher: Progress = no_progress) -> bool:
    """Run the job here if it can be claimed, and say whether it was."""
    claim = _claim(job_id, watcher)
    if claim is None:
        return False
    job = claim.job
    try:
        with claim.beating(), _fewer_collections(), for_a_page(job.params.get("from_page", False)):
            result = resolve_name(HANDLERS[job.kind])(job, claim.progress)
        claim.finish(Job.State.DONE, progress=1, error="", result=result or {})
        if job.kind in LEARNING:
            # The newest outcome says all; thousands of older ones would bury the jobs that matter.
            ended = Job.objects.filter(kind=job.kind, target=job.target, finished_at__isnull=False)
            ended.exclude(pk=job.pk).delete()
    except Stopped:
        claim.finish(Job.State.CANCELLED)
    except OmethiError as error:
        claim.finish(Job.State.FAILED, error=str(error))
    except KeyboardInterrupt:
        claim.row.update(state=Job.State.QUEUED, attempts=F("attempts") - 1, sent_at=None)
        raise
    except Exception as error:
        logger.exception("Job %s failed", job.pk)
        if not connection.in_atomic_block:
            close_old_connections()
        _give_back(claim.row, f"{type(error).__name__}: {error}")
    return True


@contextmanager
def _fewer_collections() -> Iterator[None]:
    """A job holds a few records for each response. Looking for cycles among them would take a fifth of its time."""
    usual = gc.get_threshold()
    gc.set_threshold(200_000)
    try:
        yield
    finally:
        gc.set_threshold(*usual)


def run_pending(
    assessment: Assessment | None = None,
    *,
    kinds: tuple[Job.Kind, ...] = tuple(Job.Kind),
    watch: Callable[[Job], Progress] = lambda job: no_progress,
) -> None:
    """Run jobs in the foreground, quick ones first, until none is queued or running anywhere."""
    scope: dict[str, Any] = {"kind__in": kinds} | ({"assessment": assessment} if assessment else {})
    while True:
        reclaim_abandoned()
        job = claimable().filter(**scope).order_by("queue", "-priority", "pk").first()
        if job:
            run_job(job.pk, watch(job))
        elif Job.objects.filter(**scope, state__in=[Job.State.QUEUED, Job.State.RUNNING]).exists():
            time.sleep(0.5)
        else:
            return


@contextmanager
def foreground_job(
    kind: Job.Kind, *, assessment: Assessment | None, target: str, title: str, watcher: Progress = no_progress
) -> Iterator[Progress]:
    """Give a command's own work a job's one-at-a-time claim. No worker can take it over, so a failure leaves no row."""
    job = Job(kind=kind, assessment=assessment, target=target, title=title[:300], queue="", attempts=MOST_ATTEMPTS)
    job.state, job.process = Job.State.RUNNING, process_name()
    while job.pk is None:
        reclaim_abandoned()
        job.started_at = job.beat_at = timezone.now()
        try:
            with transaction.atomic():
                job.save()
        except IntegrityError:
            watcher(0.0, f"Waiting for another {kind} to finish")
            time.sleep(1)
    claim = Claim(job, watcher)
    try:
        with claim.beating():
            yield claim.progress
    except Stopped:
        raise OmethiError(_("Somebody cancelled this on the jobs page.")) from None
    finally:
        Job.objects.filter(pk=job.pk).delete()


def reclaim_abandoned(*, count_attempt: bool = True) -> None:
    """Queue again, or give up, the jobs of processes that have died or fallen silent."""
    for job in Job.objects.filter(state=Job.State.RUNNING):
        if has_died(job.process) or (job.beat_at and job.beat_at < timezone.now() - SILENCE):
            row = Claim(job, no_progress).row
            if not job.queue:
                row.delete()
            elif count_attempt:
                _give_back(row, _("Its process ended without a word, as when the machine runs out of memory."))
            else:
                row.update(state=Job.State.QUEUED, attempts=F("attempts") - 1, sent_at=None)


def _claim(job_id: int, watcher: Progress) -> Claim | None:
    now, process = timezone.now(), process_name()
    try:
        with transaction.atomic():
            if not Job.objects.filter(pk=job_id, state=Job.State.QUEUED).update(
                state=Job.State.RUNNING, process=process, attempts=F("attempts") + 1, started_at=now, beat_at=now
            ):
                return None
            return Claim(Job.objects.get(pk=job_id), watcher)
    except IntegrityError:  # Another job is running on its target.
        Job.objects.filter(pk=job_id).update(sent_at=None)
        return None


def _give_back(row: QuerySet[Job], error: str) -> None:
    now = timezone.now()
    row.filter(cancelling=True).update(state=Job.State.CANCELLED, finished_at=now)
    given_up = _("Given up after %(count)d attempts. %(error)s") % {"count": MOST_ATTEMPTS, "error": error}
    row.filter(attempts__gte=MOST_ATTEMPTS).update(state=Job.State.FAILED, finished_at=now, error=given_up)
    row.update(state=Job.State.QUEUED, sent_at=None, error=error)
