"""Starts studies, shows their results, and hands out their files."""

from django.contrib import messages
from django.http import FileResponse, Http404, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.utils.translation import gettext as _
from django.views.decorators.http import require_POST

from scoring.errors import OmethiError
from scoring.models import Job, Member, Role
from scoring.services.activity import log
from scoring.services.assessments.settings import configure
from scoring.services.studies import job as service
from scoring.studies.reports.rendering import CONTENT_SECURITY_POLICY
from scoring.studies.request import Study
from scoring.views.access import requires
from scoring.views.forms.studies import KINDS, StudyForm
from scoring.views.showing import page_of, posted, refusals

FILES = {"report": service.REPORT, "predictions": service.PREDICTIONS, "summary": service.SUMMARY}


@requires(Role.COORDINATOR)
def studies(request: HttpRequest, member: Member) -> HttpResponse:
    """Lists the studies, above the form for the kind that `?study=` names."""
    assessment = member.assessment
    kind = Study(request.GET["study"]) if request.GET.get("study") in KINDS else Study.EVALUATE
    if kind == Study.PLAN:
        return redirect("staffing_plan", assessment.key)
    form = StudyForm(kind, assessment, posted(request), request.FILES or None)
    if form.is_valid():
        with refusals(form):
            return redirect("study", assessment.key, form.start(member.user).pk)
    context = {
        "kind": kind,
        "kinds": KINDS,
        "form": form,
        "page": page_of(request, service.studies_of(assessment).select_related("created_by"), size=20),
    }
    return render(request, "studies/list.html", context)


def _study(member: Member, pk: int) -> Job:
    return get_object_or_404(service.studies_of(member.assessment), pk=pk)


@requires(Role.COORDINATOR)
def study(request: HttpRequest, member: Member, pk: int) -> HttpResponse:
    if service.plans_of(member.assessment).filter(pk=pk).exists():
        return redirect("staffing_plan", member.assessment.key)
    job = _study(member, pk)
    kept = [name for name, file in FILES.items() if (job.folder / file).is_file()]
    return render(request, "studies/study.html", {"job": job, "kept": kept})


@requires(Role.COORDINATOR)
def study_file(request: HttpRequest, member: Member, pk: int, name: str) -> FileResponse:
    job = _study(member, pk)
    if name not in FILES or job.state != Job.State.DONE or not (job.folder / FILES[name]).is_file():
        raise Http404(_("This study has no such file."))
    if name == "predictions":
        log(member.assessment, member.user, "study.download", f"Downloaded the predictions of “{job.title}”")
    saved = name != "report" or "download" in request.GET
    file = (job.folder / FILES[name]).open("rb")
    response = FileResponse(file, as_attachment=saved, filename=f"study-{job.pk}-{FILES[name]}")
    # The report's own style sheet is inline, which the site's policy forbids.
    response["Content-Security-Policy"] = f"{CONTENT_SECURITY_POLICY}; frame-ancestors 'none'"
    return response


@require_POST
@requires(Role.COORDINATOR)
def study_technique(request: HttpRequest, member: Member, pk: int) -> HttpResponse:
    job, technique = _study(member, pk), request.POST.get("technique", "")
    with refusals(request):
        if technique not in job.result.get("techniques", ()):
            raise OmethiError(_("Choose a technique that this comparison measured."))
        configure(member.assessment, actor=member.user, reference_technique=technique)
        messages.success(request, _("The reference component now uses %(name)s.") % {"name": technique})
    return redirect("study", member.assessment.key, pk)


@require_POST
@requires(Role.COORDINATOR)
def study_delete(request: HttpRequest, member: Member, pk: int) -> HttpResponse:
    job = _study(member, pk)
    with refusals(request):
        service.delete_study(job, actor=member.user)
        messages.success(request, _("The study and its files were deleted."))
    return redirect("studies", member.assessment.key)
