"""Uploading files, mapping their columns, following the import, and the list of batches."""

import tempfile
from dataclasses import replace
from pathlib import Path

from django.contrib import messages
from django.http import Http404, HttpRequest, HttpResponse, QueryDict
from django.shortcuts import get_object_or_404, redirect, render
from django.utils.translation import gettext as _
from django.views.decorators.http import require_POST

from scoring.errors import OmethiError, for_a_page
from scoring.models import Job, Member, Role
from scoring.services.coding.tallies import Counts, counts_by
from scoring.services.imports import OnConflict, remove_batch, save_upload, start_import
from scoring.services.imports.uploads.keeping import Upload, find_upload
from scoring.services.imports.uploads.preview import Preview, open_upload, preview
from scoring.tables import limits
from scoring.tables.questions import Questions
from scoring.tables.reading.files.formats import EXTENSIONS
from scoring.tables.reading.layouts import LAYOUTS
from scoring.tables.reading.mapping import ColumnMap
from scoring.tables.writing.formats import write_table
from scoring.views.access import batch_of, requires
from scoring.views.files import import_mapping as form
from scoring.views.showing import page_of, refusals

_SHOWN_PROBLEMS = 50


@requires(Role.COORDINATOR)
def imports(request: HttpRequest, member: Member) -> HttpResponse:
    assessment = member.assessment
    if request.method == "POST":
        if "people" in request.FILES:
            upload = save_upload(assessment, people=request.FILES["people"])  # type: ignore[arg-type]
            return redirect("people_columns", assessment.key, upload.token)
        if files := {part: request.FILES[part] for part in ("responses", "items") if part in request.FILES}:
            upload = save_upload(assessment, **files)  # type: ignore[arg-type]
            return redirect("import_mapping", assessment.key, upload.token)
        messages.error(request, _("Choose a file of responses, an items file, or both."))
    page = page_of(request, assessment.batches.visible().defer("mapping").order_by("-id"))
    counts = counts_by(assessment, "batch_id")
    context = {
        "page": page,
        "batches": [(batch, counts.get(batch.pk, Counts())) for batch in page],
        "running": assessment.jobs.filter(kind=Job.Kind.IMPORT, state__in=[Job.State.QUEUED, Job.State.RUNNING]),
        "extensions": ",".join(EXTENSIONS),
        "workbook_megabytes": limits.WORKBOOK_BYTES // limits.MEGABYTE,
    }
    return render(request, "imports/list.html", context)


@requires(Role.COORDINATOR)
@for_a_page()
def mapping(request: HttpRequest, member: Member, token: str) -> HttpResponse:
    key, upload = member.assessment.key, find_upload(member.assessment, token)
    if upload is None or upload.path("people"):
        messages.info(
            request, _("That upload was imported or discarded. If it is not among the batches, upload it again.")
        )
        return redirect("imports", key)
    action, batch = request.POST.get("action"), request.POST.get("batch", "")[:255]
    if action == "discard":
        upload.discard()
        return redirect("imports", key)
    if request.method == "GET" and request.GET.get("job", "").isdecimal():
        params = _job(member, int(request.GET["job"][:18])).params
        given, batch = ColumnMap.from_json(params["mapping"]), params["batch"]
        found = preview(member.assessment, upload, given)
    else:
        given, found = _posted(member, upload, request.POST)
    if action in ("import", "check") and not found.error and not found.questions.open():
        job = start_import(
            member.assessment,
            upload,
            mapping=given,
            batch=batch,
            dry_run=action == "check",
            from_page=True,
            actor=member.user,
        )
        return redirect("import_result", key, job.pk)
    context = {
        "upload": upload,
        "found": found,
        "batch": batch,
        "nameless": any(not row.code for row in found.rows) and not any(row.person_id for row in found.rows),
        "layouts": [(name, layout.title) for name, layout in reversed(LAYOUTS.items())],
        "shown_for": form.shown_for(found.mapping),
        "columns": form.columns_of(found),
        "uses": form.uses_of(found),
        "questions": form.shown_questions(found.questions.asked.values(), found.questions),
        "other_replies": [pair for pair in given.replies.items() if pair[0] not in found.questions.asked],
        "unconfirmed": action in ("import", "check") and not found.error,
        "edited": bool(given.columns),
        "meanings": request.POST.get("meanings", form.meanings_of(given)),
    }
    return render(request, "imports/mapping.html", context)


def _posted(member: Member, upload: Upload, posted: QueryDict) -> tuple[ColumnMap, Preview]:
    given = ColumnMap()
    try:
        given = form.file_choices(posted)
        start = open_upload(upload, given)
        if start and form.is_edited(given, posted):
            given = form.with_columns(given, posted, start.table)
    except OmethiError as error:
        return given, Preview(error=str(error), mapping=replace(given, layout=None))
    return given, preview(member.assessment, upload, given, start)


@requires(Role.COORDINATOR)
def result(request: HttpRequest, member: Member, pk: int) -> HttpResponse:
    job = _job(member, pk)
    upload, params = find_upload(member.assessment, job.params["upload"]), job.params
    if request.method == "POST" and upload:
        choice = request.POST.get("on_conflict")
        given = ColumnMap.from_json(params["mapping"])
        again = start_import(
            member.assessment,
            upload,
            mapping=replace(given, replies={**given.replies, **form.replies_in(request.POST)}),
            batch=params["batch"],
            on_conflict=OnConflict(choice if choice in tuple(OnConflict) else params["on_conflict"]),
            # A conflict or a question that a check found is resolved in another check.
            dry_run=params["dry_run"] and job.state != Job.State.DONE,
            from_page=True,
            actor=member.user,
        )
        return redirect("import_result", member.assessment.key, again.pk)
    problems = upload.bad_rows() if upload and job.state == Job.State.FAILED else []
    questions = upload.open_questions() if upload and job.state == Job.State.FAILED else []
    context = {
        "job": job,
        "upload": upload,
        "outcome": job.result if job.state == Job.State.DONE else None,
        "problems": problems[:_SHOWN_PROBLEMS],
        "questions": form.shown_questions(questions, Questions()),
        "problem_count": len(problems),
        "conflicts": sum(row["conflict"] for row in problems),
    }
    return render(request, "imports/result.html", context)


@requires(Role.COORDINATOR)
def bad_rows(request: HttpRequest, member: Member, token: str) -> HttpResponse:
    upload = find_upload(member.assessment, token)
    if not upload or not (problems := upload.bad_rows()):
        raise Http404
    with tempfile.TemporaryDirectory(dir=upload.folder) as folder:
        file = Path(folder) / "bad-rows.csv"
        write_table(file, list(problems[0]), (list(row.values()) for row in problems))
        headers = {"Content-Disposition": f'attachment; filename="{file.name}"'}
        return HttpResponse(file.read_bytes(), content_type="text/csv; charset=utf-8", headers=headers)


@require_POST
@requires(Role.COORDINATOR)
def remove(request: HttpRequest, member: Member, pk: int) -> HttpResponse:
    batch = batch_of(member, pk)
    with refusals(request):
        remove_batch(batch, actor=member.user)
        messages.success(request, _("The batch was removed."))
    return redirect("imports", member.assessment.key)


def _job(member: Member, pk: int) -> Job:
    return get_object_or_404(member.assessment.jobs, pk=pk, kind=Job.Kind.IMPORT, params__has_key="upload")
