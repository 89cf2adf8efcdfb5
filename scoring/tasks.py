"""The one Celery task: it carries a job's id to a worker."""

from celery import shared_task

from scoring.services import job_runner, jobs


@shared_task(name="scoring.run_job")
def run_job(job_id: int) -> None:
    job_runner.run_job(job_id)
    jobs.send_due()
