"""Asks for the responses' vectors and themes, and reads the vectors."""

import hashlib
from collections.abc import Sequence
from datetime import timedelta

import numpy as np
from django.db.models import Count, Max
from django.utils import timezone

from scoring.models import Job, Subsample
from scoring.services.jobs.queue import enqueue

VECTOR_TYPE = "<f2"
MOST_FOR_THE_QUICK_QUEUE = 3000
REST = timedelta(minutes=10)
"""How long a job that failed or was cancelled is left alone."""


def last_job(subsample: Subsample) -> Job | None:
    return Job.objects.filter(kind=Job.Kind.GROUP, target=f"subsample:{subsample.pk}").first()


def request_meanings(subsample: Subsample, *, priority: int = 1) -> Job:
    """The job that is under way, a new one, or one that has just failed."""
    last = last_job(subsample)
    if last and last.state != Job.State.DONE and (not last.finished_at or timezone.now() - last.finished_at < REST):
        return last
    return enqueue(
        Job.Kind.GROUP,
        assessment=subsample.item.assessment,
        title=str(subsample),
        target=f"subsample:{subsample.pk}",
        params={"subsample": subsample.pk},
        queue="quick" if subsample.responses.count() <= MOST_FOR_THE_QUICK_QUEUE else "slow",
        priority=priority,
    )


def fingerprint_of(subsample: Subsample) -> str:
    """Of what the job reads: the responses and the reference answers. Replacing a text counts as a forgetting."""
    responses = subsample.responses.visible().aggregate(Count("pk"), Max("pk"))
    read = responses, subsample.forgettings, subsample.references or subsample.item.references
    return hashlib.sha256(repr(read).encode()).hexdigest()


def vectors_from(stored: Sequence[bytes | memoryview | None]) -> np.ndarray:
    """A row for each. There are no columns unless all come from one model."""
    rows = [bytes(vector or b"") for vector in stored]
    if len(set(map(len, rows))) != 1 or not rows[0]:
        return np.zeros((len(rows), 0))
    return np.frombuffer(b"".join(rows), VECTOR_TYPE).reshape(len(rows), -1)
