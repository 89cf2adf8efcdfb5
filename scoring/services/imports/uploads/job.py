"""Imports an upload in the background."""

import json

from django.utils.translation import gettext as _

from scoring.cascade.records import Json, Progress
from scoring.errors import OmethiError
from scoring.models import Assessment, Job, User
from scoring.services.imports.importing import import_responses
from scoring.services.imports.people import PeopleRequest, join_people
from scoring.services.imports.removal import purge_hidden_batches
from scoring.services.imports.request import ImportRequest, OnConflict
from scoring.services.imports.uploads.keeping import Upload, find_upload
from scoring.services.jobs.queue import enqueue
from scoring.tables.problems import BadRows
from scoring.tables.questions import Unanswered
from scoring.tables.reading.mapping import ColumnMap
from scoring.tables.writing.bad_rows import write_bad_rows
from scoring.tables.writing.formats import write_table

_QUICK_BYTES = 20_000_000


def start_import(
    assessment: Assessment,
    upload: Upload,
    *,
    mapping: ColumnMap,
    batch: str = "",
    on_conflict: OnConflict = OnConflict.REFUSE,
    dry_run: bool = False,
    from_page: bool = False,
    actor: User | None,
) -> Job:
    """The job's result is `ImportResult.to_json()`. A refusal fails it, and leaves its causes with the upload."""
    size = sum(file.stat().st_size for file in upload.folder.iterdir())
    return enqueue(
        Job.Kind.IMPORT,
        assessment=assessment,
        title=" and ".join(upload.names.values()),
        target=assessment.key,
        params={
            "upload": upload.token,
            "mapping": mapping.to_json(),
            "batch": batch,
            "on_conflict": str(on_conflict),
            "dry_run": dry_run,
            "from_page": from_page,
        },
        queue="quick" if size < _QUICK_BYTES else "slow",
        priority=1,
        actor=actor,
    )


def start_joining(
    assessment: Assessment, upload: Upload, *, mapping: ColumnMap, batches: list[int], actor: User | None
) -> Job:
    """Joins an uploaded file of people. The job's file lists those who did not match."""
    params = {"people": upload.token, "mapping": mapping.to_json(), "batches": batches, "from_page": True}
    return enqueue(
        Job.Kind.IMPORT,
        assessment=assessment,
        title=upload.names["people"],
        target=assessment.key,
        params=params,
        priority=1,
        actor=actor,
    )


def _join(job: Job, assessment: Assessment, upload: Upload, progress: Progress) -> Json:
    batches = list(assessment.batches.filter(pk__in=job.params["batches"]).visible())
    if not batches:
        raise OmethiError(_("The chosen batches have been removed."))
    mapping = ColumnMap.from_json(job.params["mapping"])
    request = PeopleRequest(upload.folder / "people", upload.names["people"], mapping, batches, guess=False)
    result = join_people(assessment, request, actor=job.created_by, progress=progress)
    upload.discard()
    # The ids go into a file and not into the job's row, since erasing a person deletes the files.
    missed = {"unmatched": result.unmatched, "not_in_file": result.not_in_file}
    summary: Json = result.to_json() | {name: len(ids) for name, ids in missed.items()}
    rows = [
        *((one, "has no response") for one in result.unmatched),
        *((one, "is not in the file") for one in result.not_in_file),
    ]
    if rows:
        job.folder.mkdir(parents=True, exist_ok=True)
        summary["file"] = "unmatched.csv"
        write_table(job.folder / summary["file"], ["person_id", "problem"], rows)
    return summary


def run(job: Job, progress: Progress) -> Json:
    assessment, params = job.assessment, job.params
    if assessment is None:
        raise OmethiError(_("This import has no assessment."))
    if "removed" in params:
        purge_hidden_batches(assessment)
        return {}
    upload = find_upload(assessment, params.get("people") or params["upload"])
    if upload is None:
        raise OmethiError(_("The uploaded file is no longer here. If it is not among the batches, upload it again."))
    if "people" in params:
        return _join(job, assessment, upload, progress)
    request = ImportRequest(
        path=upload.path("responses"),
        name=upload.names.get("responses", ""),
        items=upload.path("items"),
        items_name=upload.items_name,
        batch=params["batch"],
        mapping=ColumnMap.from_json(params["mapping"]),
        on_conflict=OnConflict(params["on_conflict"]),
        dry_run=params["dry_run"],
    )
    upload.problems.unlink(missing_ok=True)
    upload.questions.unlink(missing_ok=True)
    try:
        result = import_responses(assessment.key, request, actor=job.created_by, progress=progress, claimed=True)
    except BadRows as refusal:
        write_bad_rows(upload.problems, refusal)
        raise
    except Unanswered as stop:
        upload.questions.write_text(json.dumps(stop.to_json()))
        without_samples: list[Json] = [question | {"samples": []} for question in stop.to_json()]
        Job.objects.filter(pk=job.pk).update(result={"questions": without_samples})
        raise
    if not request.dry_run:
        upload.discard()
    return result.to_json()
