"""Writes an export in the background, into its job's folder."""

from dataclasses import asdict
from pathlib import Path

from django.utils.translation import gettext as _

from scoring.cascade.records import Json, Progress
from scoring.errors import OmethiError
from scoring.models import Assessment, Job, User
from scoring.services.exports.exporting import LAYOUTS, export, select
from scoring.services.exports.request import ExportRequest
from scoring.services.jobs.queue import enqueue

_QUICK_RESPONSES = 200_000


def start_export(
    assessment: Assessment, request: ExportRequest, *, extension: str, from_page: bool = False, actor: User | None
) -> Job:
    """A bad layout, format or filter is refused here. The job's result is `ExportResult.to_json()`."""
    if request.layout in LAYOUTS and extension not in LAYOUTS[request.layout].formats:
        formats = ", ".join(LAYOUTS[request.layout].formats)
        raise OmethiError(
            _("The %(layout)s layout comes as %(formats)s. Choose one of these.")
            % {"layout": request.layout, "formats": formats}
        )
    state = "-at-closing" if request.state == "closing" else ""
    name = f"{assessment.key}-{request.layout}{state}.{'zip' if request.layout == 'conquest' else extension}"
    size = select(assessment, Path(name), request).size()
    return enqueue(
        Job.Kind.EXPORT,
        assessment=assessment,
        title=name,
        params={"request": asdict(request), "file": name, "from_page": from_page},
        queue="quick" if size < _QUICK_RESPONSES else "slow",
        priority=1,
        actor=actor,
    )


def run(job: Job, progress: Progress) -> Json:
    if job.assessment is None:
        raise OmethiError(_("This export has no assessment."))
    job.folder.mkdir(parents=True, exist_ok=True)
    request = ExportRequest.from_json(job.params["request"])
    path = job.folder / job.params["file"]
    return export(job.assessment, path, request, actor=job.created_by, progress=progress).to_json()
