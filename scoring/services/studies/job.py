"""Runs a study as a job, on the assessment's history or an uploaded table, and keeps its files."""

import json
import shutil
from dataclasses import asdict, dataclass, replace
from functools import partial
from pathlib import Path
from typing import IO

from django.db import transaction
from django.db.models import QuerySet
from django.utils.translation import gettext as _

from scoring.cascade.records import Json, Progress
from scoring.errors import OmethiError
from scoring.models import Assessment, Batch, Job, User
from scoring.services.activity import log
from scoring.services.jobs.apart import read_apart
from scoring.services.jobs.queue import enqueue
from scoring.services.jobs.scratch import scratch_folder
from scoring.services.learning.cascades import resources
from scoring.services.studies.history import NO_SAMPLE, history_table, sampled_batches
from scoring.services.studies.planning import work_out
from scoring.studies.reports.rendering import write_report
from scoring.studies.request import Study, StudyRequest, TableSource
from scoring.tables import limits
from scoring.tables.writing.formats import replacing, write_table

REPORT, PREDICTIONS, SUMMARY = "report.html", "predictions.csv", "summary.json"
UPLOADS = "uploads"
MAX_CHECKED_SIZE = 5 * limits.MEGABYTE
"""A table up to this size is read before it is queued, so that its faults show on the form."""


@dataclass(frozen=True)
class StudyFile:
    name: str
    content: IO[bytes]


def studies_of(assessment: Assessment) -> QuerySet[Job]:
    return assessment.jobs.filter(kind=Job.Kind.STUDY).exclude(pk__in=plans_of(assessment))


def plans_of(assessment: Assessment) -> QuerySet[Job]:
    """Newest first. A finished one removes those before it."""
    return assessment.jobs.filter(kind=Job.Kind.STUDY, params__request__study=Study.PLAN.value)


def study_history(assessment: Assessment, *, request: StudyRequest, batch: Batch | None, actor: User | None) -> Job:
    sampled = sampled_batches(assessment)
    if not (sampled.filter(pk=batch.pk) if batch else sampled).exists():
        raise OmethiError(NO_SAMPLE)
    with transaction.atomic():
        table = batch.name if batch else f"all human codes of {assessment.name}"
        return _enqueue(assessment, request, table, {"batch": batch and batch.pk}, actor)


def study_upload(
    assessment: Assessment,
    *,
    request: StudyRequest,
    table: StudyFile,
    items: StudyFile | None,
    source: TableSource,
    actor: User | None,
) -> Job:
    """The table is not imported, and is deleted when the study has finished."""
    if request.study == Study.COMPARE and not items:
        raise OmethiError(_("A comparison needs an items file with reference answers. Upload one beside the table."))
    with scratch_folder() as scratch:
        folder = scratch / UPLOADS
        params = {
            "source": asdict(source),
            "table": _store(table, folder / "table"),
            "items": _store(items, folder / "items") if items else None,
            "upload": scratch.name,  # Two uploads under one name are two studies.
        }
        if sum(path.stat().st_size for path in folder.glob("*/*")) <= MAX_CHECKED_SIZE:
            read_apart(table.name, partial(source.check, *_uploaded(folder, params), request))
        with transaction.atomic():
            job = _enqueue(assessment, request, table.name, params, actor)
            shutil.rmtree(job.folder, ignore_errors=True)
            job.folder.mkdir(parents=True)
            shutil.move(folder, job.folder / UPLOADS)
    return job


def delete_study(job: Job, *, actor: User | None) -> None:
    folder = job.folder
    with transaction.atomic():
        if not Job.objects.filter(pk=job.pk).exclude(state__in=(Job.State.QUEUED, Job.State.RUNNING)).delete()[0]:
            raise OmethiError(_("This study has not ended. Cancel it first."))
        log(job.assessment, actor, "study.delete", f"Deleted the study “{job.title}”")
    shutil.rmtree(folder, ignore_errors=True)


def run(job: Job, progress: Progress) -> Json:
    """The job's handler."""
    finished = job.folder / "result.json"
    if not finished.exists():
        outcome = _study(job, progress)
        with replacing(finished) as draft:
            draft.write_text(json.dumps(outcome), encoding="utf-8")
    shutil.rmtree(job.folder / UPLOADS, ignore_errors=True)
    return json.loads(finished.read_text(encoding="utf-8"))


def _study(job: Job, progress: Progress) -> Json:
    progress(0.0, "Reading the table")
    request = StudyRequest.from_json(job.params["request"])
    assessment, uploaded = Assessment.objects.get(jobs=job), None
    if "upload" in job.params:
        uploaded = TableSource(**job.params["source"]).read(*_uploaded(job.folder / UPLOADS, job.params), request)
    job.folder.mkdir(parents=True, exist_ok=True)
    if request.study == Study.PLAN:
        found = work_out(assessment, request, uploaded, progress)
        for earlier in plans_of(assessment).filter(pk__lt=job.pk):
            shutil.rmtree(earlier.folder, ignore_errors=True)
            earlier.delete()
        return found
    result = request.run(uploaded or history_table(assessment, job.params["batch"]), resources(), progress)
    report = replace(result.report, settings={"Table": job.params["name"], **result.report.settings})
    write_report(job.folder / REPORT, report)
    write_table(job.folder / PREDICTIONS, result.prediction_header, result.predictions)
    (job.folder / SUMMARY).write_text(json.dumps(result.summary, indent=2, ensure_ascii=False), encoding="utf-8")
    techniques = result.summary.get("techniques", {})
    return {
        "file": REPORT,
        "warnings": list(report.warnings),
        "lead": report.lead,
        "headlines": [asdict(headline) for headline in report.headlines],
        "settings": list(report.settings.items()),
        "techniques": [name for name, found in techniques.items() if not found.get("error")],
        "best": result.summary.get("best"),
    }


def _enqueue(assessment: Assessment, request: StudyRequest, table: str, params: Json, actor: User | None) -> Job:
    title = f"{request.study.capitalize()}: {table}"[:300]
    log(assessment, actor, "study.start", f"Started the study “{title}”")
    return enqueue(
        Job.Kind.STUDY,
        assessment=assessment,
        title=title,
        target=str(assessment.pk),
        params=json.loads(json.dumps({"request": request.to_json(), "name": table, **params})),
        queue="slow",
        actor=actor,
    )


def _store(upload: StudyFile, folder: Path) -> str:
    """Keeps the name's end, which tells the format and lets messages name the file."""
    name = Path(upload.name).name[-60:]
    folder.mkdir(parents=True)
    with (folder / name).open("wb") as file:
        shutil.copyfileobj(upload.content, file)
    return name


def _uploaded(folder: Path, params: Json) -> tuple[Path, Path | None]:
    """The table and its items file."""
    if not folder.is_dir():
        raise OmethiError(_("The uploaded table is no longer kept. Start a new study, and upload it again."))
    items = folder / "items" / params["items"] if params["items"] else None
    return folder / "table" / params["table"], items
