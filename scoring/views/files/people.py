"""Choosing the columns of a file of student variables, the report on joining it, and removing them again."""

from typing import Any

from django import forms
from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.utils.translation import gettext_lazy as _

from scoring.errors import for_a_page
from scoring.models import Assessment, Batch, Job, Member, Role
from scoring.services.exports.selection import subgroups_of
from scoring.services.imports.people import likely_batches, remove_variables
from scoring.services.imports.uploads.job import start_joining
from scoring.services.imports.uploads.keeping import find_upload
from scoring.services.imports.uploads.preview import preview_people
from scoring.tables.names import recognise
from scoring.tables.reading.files.table import Table
from scoring.tables.reading.mapping import ColumnMap
from scoring.tables.reading.people import MOST_UNASKED, ROLES, likely_subgroups
from scoring.views.access import requires
from scoring.views.forms.fields import offer, ticks
from scoring.views.showing import posted, refusals


class PeopleForm(forms.Form):
    person_id = forms.ChoiceField(label=_("Person id"))
    weight = forms.ChoiceField(label=_("Sampling weight"), required=False)
    keep = ticks(_("Subgroups"))
    batches = ticks(
        _("Batches"), help_text=_("Leave out those in which the same ids are other students."), required=True
    )

    def __init__(self, data: Any, assessment: Assessment, table: Table) -> None:
        roles, columns = recognise(table.header, ROLES), [(name, name) for name in table.header]
        likely = likely_subgroups(table, list(roles.values()))
        batches = list(assessment.batches.visible().values_list("pk", "name"))
        chosen = {
            "keep": likely if len(likely) <= MOST_UNASKED else [],
            "batches": [batch.pk for batch in likely_batches(assessment)],
        }
        super().__init__(data, initial=roles | chosen)
        offer(self, "person_id", [("", ""), *columns])
        offer(self, "weight", [("", _("None")), *columns])
        offer(self, "keep", columns)
        offer(self, "batches", batches)

    def clean(self) -> None:
        if not (self.cleaned_data.get("keep") or self.cleaned_data.get("weight")):
            raise forms.ValidationError(_("Choose a subgroup or a weight."))

    def mapping(self) -> ColumnMap:
        return ColumnMap(
            columns={role: self.cleaned_data[role] for role in ROLES}, keep=tuple(self.cleaned_data["keep"])
        )


class RemovalForm(forms.Form):
    subgroups = ticks(_("Subgroups"))
    weight = forms.BooleanField(label=_("The sampling weight"), required=False)
    batches = ticks(_("From these batches"), required=True)

    def __init__(self, data: Any, batches: list[Batch]) -> None:
        super().__init__(data)
        offer(self, "subgroups", [(name, name) for name in subgroups_of(batches)])
        offer(self, "batches", [(batch.pk, batch.name) for batch in batches])

    def clean(self) -> None:
        if not (self.cleaned_data.get("subgroups") or self.cleaned_data.get("weight")):
            raise forms.ValidationError(_("Choose a subgroup or a weight."))


@requires(Role.COORDINATOR)
@for_a_page()
def columns(request: HttpRequest, member: Member, token: str) -> HttpResponse:
    assessment, upload = member.assessment, find_upload(member.assessment, token)
    if upload is None or (path := upload.path("people")) is None:
        messages.info(request, _("That upload was joined or discarded."))
        return redirect("imports", assessment.key)
    with refusals(request):
        table = preview_people(path, upload.names["people"])
        form = PeopleForm(posted(request), assessment, table)
        if form.is_valid():
            batches = list(map(int, form.cleaned_data["batches"]))
            job = start_joining(assessment, upload, mapping=form.mapping(), batches=batches, actor=member.user)
            return redirect("people_result", assessment.key, job.pk)
        examples = [(name, table.examples(name)) for name in table.header]
        return render(request, "imports/people.html", {"form": form, "name": table.name, "examples": examples})
    upload.discard()
    return redirect("imports", assessment.key)


@requires(Role.COORDINATOR)
def result(request: HttpRequest, member: Member, pk: int) -> HttpResponse:
    job = get_object_or_404(member.assessment.jobs, pk=pk, kind=Job.Kind.IMPORT, params__has_key="people")
    context = {"job": job, "upload": find_upload(member.assessment, job.params["people"])}
    return render(request, "imports/people_result.html", context)


@requires(Role.COORDINATOR)
def remove(request: HttpRequest, member: Member) -> HttpResponse:
    assessment = member.assessment
    batches = [one for one in assessment.batches.visible() if one.weighted or subgroups_of([one])]
    form = RemovalForm(posted(request), batches)
    if form.is_valid():
        with refusals(form):
            given = form.cleaned_data
            chosen = [batch for batch in batches if str(batch.pk) in given["batches"]]
            remove_variables(assessment, chosen, given["subgroups"], weight=given["weight"], actor=member.user)
            messages.success(request, _("Removed. Figures and new exports are without them."))
            return redirect("imports", assessment.key)
    return render(request, "imports/people_removal.html", {"form": form, "batches": batches})
