"""Imports an upload in the background."""

import json

from django.utils.translation import gettext as _

from scoring.cascade.records import Json, Progress
from scoring.errors import OmethiError
from scoring.models import Assessment, Job, User
from scoring.services.imports.importing import run_import
from scoring.services.imports.removal import purge_hidden_batches
from scoring.services.imports.request import ImportRequest, OnConflict
from scoring.services.imports.uploads import Upload, find_upload
from scoring.services.jobs.queue import enqueue
from scoring.tables.problems import BadRows
from scoring.tables.questions import Unanswered
from scoring.tables.reading.mapping import ColumnMap
from scoring.tables.writing.bad_rows import write_bad_rows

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
        title=" and ".join(upload.names.values())[:300],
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


def run(job: Job, progress: Progress) -> Json:
    assessment, params = job.assessment, job.params
    if assessment is None:
        raise OmethiError(_("This import has no assessment."))
    if "removed" in params:
        purge_hidden_batches(assessment)
        return {}
    upload = find_upload(assessment, params["upload"])
    if upload is None:
        raise OmethiError(_("The uploaded file is no longer here. If it is not among the batches, upload it again."))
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
        result = run_import(assessment.key, request, actor=job.created_by, progress=progress, claimed=True)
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
