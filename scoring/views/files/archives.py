"""Saving an assessment for the next cycle, and starting one from such an archive."""

from django import forms
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.utils.translation import gettext_lazy as _

from scoring.models import Job, Member, Role
from scoring.services.archives import start_archive, start_unarchive
from scoring.views.access import founders_only, requires, user_of
from scoring.views.forms.assessments import AssessmentForm
from scoring.views.showing import posted, refusals


class UnarchiveForm(AssessmentForm):
    file = forms.FileField(label=_("Archive"), widget=forms.FileInput(attrs={"accept": ".zip"}))
    field_order = ["file"]


@requires(Role.COORDINATOR)
def archive(request: HttpRequest, member: Member) -> HttpResponse:
    if request.method == "POST":
        start_archive(member.assessment, actor=member.user)
        return redirect("archive", member.assessment.key)
    return render(request, "archives/archive.html", {"jobs": member.assessment.jobs.filter(kind=Job.Kind.ARCHIVE)[:10]})


@founders_only
def unarchive(request: HttpRequest) -> HttpResponse:
    user, form = user_of(request), UnarchiveForm(posted(request), request.FILES or None)
    if form.is_valid():
        with refusals(form):
            start_unarchive(**form.cleaned_data, actor=user)
            return redirect("unarchive")
    jobs = Job.objects.filter(kind=Job.Kind.UNARCHIVE, created_by=user)[:5]
    return render(request, "archives/unarchive.html", {"form": form, "jobs": jobs})
