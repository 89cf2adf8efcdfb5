"""The staffing plan: working it out, setting it against the raters' time, and choosing a row."""

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.utils.translation import gettext as _
from django.views.decorators.http import require_POST

from scoring.cascade.records import Json
from scoring.errors import OmethiError
from scoring.models import Assessment, Job, Member, Role
from scoring.services.studies import job as service
from scoring.services.studies import planning
from scoring.studies.plan.schedule import scheduled
from scoring.studies.request import Study, StudyRequest
from scoring.views.access import requires
from scoring.views.forms.studies import KINDS, StaffingForm, StudyForm
from scoring.views.showing import posted, refusals


@requires(Role.COORDINATOR)
def staffing_plan(request: HttpRequest, member: Member) -> HttpResponse:
    assessment, job = member.assessment, service.plans_of(member.assessment).first()
    form = StudyForm(Study.PLAN, assessment, posted(request), request.FILES or None)
    if form.is_valid():
        with refusals(form):
            form.start(member.user)
            return redirect(request.path)
    context: Json = {"kind": Study.PLAN, "kinds": KINDS, "form": form, "job": job}
    if job:
        form.start_from(job)
    if job and job.state == Job.State.DONE:
        context |= _results(request, assessment, job)
    return render(request, "studies/plan.html", context)


def _results(request: HttpRequest, assessment: Assessment, job: Job) -> Json:
    """The raters' time changes no code owed, so it needs no new plan. The session keeps it for the next visit."""
    kept = f"staffing:{assessment.pk}"
    time = StaffingForm(request.GET if "seconds" in request.GET else request.session.get(kept, {}))
    if time.is_valid() and "seconds" in request.GET:
        request.session[kept] = {name: request.GET.get(name, "") for name in time.fields}
    staffing = planning.staffing_for(assessment, list(job.result["rows"][0]["by_language"]), **time.cleaned_data)
    time.fields["seconds"].widget.attrs["placeholder"] = f"{staffing.seconds:.3g}"
    rows, policy = [scheduled(row, staffing) for row in job.result["rows"]], assessment.policy
    promises = [("assured", row["target"], row["floor"]) for row in rows]
    own = policy.name, policy.target, policy.own_target
    in_force = rows[promises.index(own)] if own in promises else None
    numbered = {str(number): row for number, row in enumerate(rows)}
    asked = StudyRequest.from_json(job.params["request"])
    return {
        "time": time,
        "staffing": staffing,
        "rows": rows,
        "in_force": in_force,
        "shown": numbered.get(request.GET.get("row", ""), in_force or rows[0]),
        "people_alone": staffing.hours(rows[0]["n"]) * 3600,
        "outdated": not planning.still_applies(asked, assessment),
    }


@require_POST
@requires(Role.COORDINATOR)
def choose_row(request: HttpRequest, member: Member, pk: int) -> HttpResponse:
    job = get_object_or_404(service.plans_of(member.assessment), pk=pk)
    rows = {str(number): row for number, row in enumerate(job.result.get("rows", ()))}
    with refusals(request):
        if request.POST.get("row") not in rows:
            raise OmethiError(_("Choose a row of the plan."))
        planning.choose(member.assessment, rows[request.POST["row"]], actor=member.user)
        messages.success(request, _("That row’s promise is now in force."))
    return redirect("staffing_plan", member.assessment.key)
