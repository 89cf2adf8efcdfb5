"""The start page, and creating an assessment."""

from django.db.models import Count, Q
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render

from scoring.models import Job, Role
from scoring.services.accounts.access import assessments_of, may_create_assessments
from scoring.services.assessments.settings import create_assessment
from scoring.services.figures.overview import overview
from scoring.services.jobs.queue import live_workers
from scoring.views.access import founders_only, user_of
from scoring.views.forms.assessments import AssessmentForm
from scoring.views.showing import posted, refusals


def home(request: HttpRequest) -> HttpResponse:
    user = user_of(request)
    assessments, roles = list(assessments_of(user)), dict(user.memberships.values_list("assessment_id", "role"))
    if not user.is_superuser and list(roles.values()) == [Role.RATER]:
        return redirect("coding", assessments[0].key)
    context: dict[str, object] = {
        "managed": [overview(one) for one in assessments if user.is_superuser or roles[one.pk] != Role.RATER],
        "coded": [one for one in assessments if not user.is_superuser and roles[one.pk] == Role.RATER],
        "may_create": may_create_assessments(user),
    }
    if user.is_superuser:
        jobs = Job.objects.aggregate(**{state: Count("pk", filter=Q(state=state)) for state in Job.State.values})
        context |= {"jobs": jobs, "workers": live_workers().order_by("queue")}
    return render(request, "home/home.html", context)


@founders_only
def new_assessment(request: HttpRequest) -> HttpResponse:
    form = AssessmentForm(posted(request))
    if form.is_valid():
        with refusals(form):
            return redirect("assessment", create_assessment(**form.cleaned_data, actor=user_of(request)).key)
    return render(request, "home/new.html", {"form": form})
