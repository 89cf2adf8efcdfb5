"""Lists jobs, follows their progress, and cancels, retries and downloads them."""

from collections.abc import Callable
from typing import Any

from django.core.exceptions import PermissionDenied
from django.db.models import Case, QuerySet, When
from django.http import FileResponse, Http404, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, render
from django.utils.cache import patch_vary_headers
from django.utils.translation import gettext as _
from django.views.decorators.http import require_POST
from django_htmx.http import HttpResponseClientRefresh

from scoring.errors import OmethiError
from scoring.models import Job, Member, Role
from scoring.services.accounts.access import membership
from scoring.services.activity import log
from scoring.services.jobs import queue
from scoring.views.access import administrators_only, requires, user_of
from scoring.views.showing import page_of


@requires(Role.COORDINATOR)
def jobs(request: HttpRequest, member: Member) -> HttpResponse:
    return _listing(request, member.assessment.jobs.all())


@administrators_only
def all_jobs(request: HttpRequest) -> HttpResponse:
    return _listing(request, Job.objects.all())


def _listing(request: HttpRequest, rows: QuerySet[Job]) -> HttpResponse:
    state = request.GET.get("state", "")
    if state in Job.State.values:
        rows = rows.filter(state=state)
    running_first = Case(When(state=Job.State.RUNNING, then=0), default=1)
    rows = rows.select_related("assessment", "created_by").defer("params").order_by(running_first, "-id")
    context = {"page": page_of(request, rows), "state": state, "states": Job.State.choices}
    page = render(request, "jobs/table.html" if request.headers.get("HX-Request") else "jobs/list.html", context)
    # Otherwise the back button would show the polled part in place of the page.
    patch_vary_headers(page, ["HX-Request"])
    return page


def _permitted(request: HttpRequest, pk: int) -> Job:
    """A job belongs to its assessment's coordinators; one without an assessment to administrators and its starter."""
    found, user = get_object_or_404(Job, pk=pk), user_of(request)
    if found.assessment:
        membership(user, found.assessment.key, Role.COORDINATOR)
    elif not user.is_superuser and (found.kind == Job.Kind.BACKUP or found.created_by != user):
        raise PermissionDenied
    return found


def _progress(request: HttpRequest, shown: Job, refusal: str = "") -> HttpResponse:
    reload = "reload" in request.GET
    if reload and not shown.active and not refusal:
        return HttpResponseClientRefresh()
    context = {"job": shown, "reload": reload, "named": "named" in request.GET, "refusal": refusal}
    return render(request, "partials/job.html", context)


def job_progress(request: HttpRequest, pk: int) -> HttpResponse:
    return _progress(request, _permitted(request, pk))


def _act(request: HttpRequest, pk: int, action: Callable[..., Any]) -> HttpResponse:
    chosen, refusal = _permitted(request, pk), ""
    try:
        action(chosen, actor=user_of(request))
    except OmethiError as error:
        refusal = str(error)
    chosen.refresh_from_db()
    return _progress(request, chosen, refusal)


@require_POST
def job_cancel(request: HttpRequest, pk: int) -> HttpResponse:
    return _act(request, pk, queue.cancel)


@require_POST
def job_retry(request: HttpRequest, pk: int) -> HttpResponse:
    return _act(request, pk, queue.retry)


def job_download(request: HttpRequest, pk: int) -> FileResponse:
    done = _permitted(request, pk)
    path = done.file
    if path is None:
        raise Http404(_("This job has no file."))
    log(done.assessment, user_of(request), "job.download", f"Downloaded {path.name}.")
    return FileResponse(path.open("rb"), as_attachment=True, filename=path.name)
