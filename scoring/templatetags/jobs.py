"""Shows the state of jobs and workers."""

from django import template
from django.utils.html import format_html
from django.utils.translation import gettext as _

from scoring.models import Job
from scoring.services.jobs.queue import live_queues

register = template.Library()

TONES = {"running": "info", "done": "good", "failed": "bad"}


@register.simple_tag
def job_state(job: Job) -> str:
    label = _("Cancelling") if job.active and job.cancelling else job.get_state_display()
    return format_html('<span class="tag tag-{}">{}</span>', TONES.get(job.state, "plain"), label)


@register.filter
def run_time(job: Job) -> float | None:
    return (job.finished_at - job.started_at).total_seconds() if job.finished_at and job.started_at else None


@register.filter
def unattended(job: Job) -> bool:
    return job.queue not in live_queues()


@register.inclusion_tag("partials/no_worker.html")
def worker_warning() -> dict[str, list[str]]:
    return {"queues": sorted({"quick", "slow"} - live_queues())}
