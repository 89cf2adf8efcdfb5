"""`omethi score`."""

from typing import Any

from django.db.models import Q
from django.utils import timezone

from scoring.cascade.records import Json, Progress
from scoring.errors import OmethiError
from scoring.management.commands import status
from scoring.models import Job, Subsample
from scoring.services.assessments.settings import find_assessment
from scoring.services.coding.rescoring import queue_scoring
from scoring.services.coding.tallies import take_snapshot
from scoring.services.jobs.queue import requeue
from scoring.services.jobs.runner import LEARNING, run_pending
from scoring.services.upkeep import prune


class Command(status.Command):
    help = "Train what is stale and route what waits, in the foreground. Fine-tuning comes last, and takes minutes."

    def run(self, **options: Any) -> Json:
        assessment = find_assessment(options["assessment"])
        started = timezone.now()
        jobs = assessment.jobs.filter(kind__in=LEARNING)
        requeue(jobs)
        waiting = Q(tallies__source="", tallies__count__gt=0, tallies__batch__state="open")
        due = Subsample.objects.filter(waiting | Q(stale__gt=0) | Q(unrouted__gt=0), item__assessment=assessment)
        queue_scoring(Subsample.objects.filter(pk__in=due))
        run_pending(assessment, kinds=LEARNING, watch=self.watch)
        take_snapshot(assessment)
        prune()

        ended = jobs.filter(finished_at__gte=started)
        warnings = sorted({warning for job in ended for warning in job.result.get("warnings", [])})
        self.warn(warnings)
        if failures := [f"{_name(job)}: {job.error}" for job in ended.filter(state=Job.State.FAILED)]:
            raise OmethiError("\n".join(["These jobs failed, and the rest were carried out:", *failures]))
        return super().run(**options) | {"warnings": warnings}

    def watch(self, job: Job) -> Progress:
        return lambda share, message: self.progress(share, f"{_name(job)}: {message}")


def _name(job: Job) -> str:
    return f"{job.get_kind_display()} {job.title}"
