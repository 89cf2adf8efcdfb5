"""The one Celery task: it carries a job's id to a worker."""

from celery import shared_task

from scoring.services.jobs import queue as jobs
from scoring.services.jobs import runner as job_runner


@shared_task(name="scoring.run_job")
def run_job(job_id: int) -> None:
    job_runner.run_job(job_id)
    jobs.send_due()
