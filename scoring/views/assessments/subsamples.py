"""One item in one language: why it is or is not automated, and the switches on it."""

from collections.abc import Callable
from functools import partial
from typing import Any

from django import forms
from django.contrib import messages
from django.core.exceptions import PermissionDenied
from django.db.models import Q
from django.http import HttpRequest, HttpResponse, HttpResponseBadRequest
from django.shortcuts import get_object_or_404, redirect, render
from django.utils.translation import gettext_lazy as _
from django.views.decorators.http import require_POST

from scoring.cascade.classifiers.fine_tuning import can_fine_tune, estimate_seconds, wants_transformer
from scoring.cascade.evidence import Evidence
from scoring.cascade.matching.normaliser import Normaliser
from scoring.cascade.records import Answer, Example
from scoring.models import Assessment, Batch, Job, Member, Role, Subsample
from scoring.services.assessments import switches
from scoring.services.coding.tallies import Counts, counts_by
from scoring.services.figures import audit
from scoring.services.figures.groups import largest_groups
from scoring.services.figures.humans import human_agreement
from scoring.services.learning import trying
from scoring.services.verdicts.pools import states_by_subsample
from scoring.views import charts
from scoring.views.access import requires, subsample_of
from scoring.views.forms.fields import TextArea
from scoring.views.showing import refusals

RESUMED = _("The pause is lifted. The machine codes again once new codes from raters show that it can.")
SWITCHES: dict[str, tuple[Role, Callable[..., None], Any]] = {
    "hold": (Role.LEAD, partial(switches.set_held, on=True), _("Raters get nothing more from this subsample.")),
    "release": (Role.LEAD, partial(switches.set_held, on=False), _("Raters get this subsample again.")),
    "human_only": (Role.LEAD, partial(switches.set_human_only, on=True), _("People now code all of this subsample.")),
    "automate": (
        Role.LEAD,
        partial(switches.set_human_only, on=False),
        _("The cascade may code this subsample again."),
    ),
    "retrain": (Role.COORDINATOR, switches.retrain, _("It is being trained again.")),
    "resume": (Role.COORDINATOR, switches.resume, RESUMED),
}


class TryForm(forms.Form):
    text = TextArea(label=_("Response"), rows=2, required=True, max_length=10_000)
    context = forms.CharField(label=_("Context, if the item has one"), required=False, max_length=1000)


@requires(Role.LEAD)
def subsample(request: HttpRequest, member: Member, pk: int) -> HttpResponse:
    shown, assessment = subsample_of(member, pk), member.assessment
    cells = audit.audit_cells(assessment, subsample=shown)
    by_batch = audit.summarise_by(cells, lambda cell: cell.batch_id)
    batches = Batch.objects.filter(tallies__subsample=shown, tallies__imported=False).distinct().defer("mapping")
    votes = shown.responses.voting().values_list("text", "context", "vote")
    examples = [Example(Answer(text, context), code) for text, context, code in votes]
    jobs = assessment.jobs.filter(target=f"subsample:{pk}")
    newest_jobs = [jobs.filter(kind=kind).first() for kind in (Job.Kind.SCORE, Job.Kind.FINE_TUNE)]
    context = {
        "subsample": shown,
        "assessment": assessment,
        "counts": counts_by(assessment, "subsample_id").get(pk, Counts()),
        "audit": audit.summarise(cells),
        "by_component": sorted(audit.summarise_by(cells, lambda cell: cell.source).items()),
        "by_batch": [(batch, states_by_subsample(batch).get(pk), by_batch.get(batch.pk)) for batch in batches],
        "humans": human_agreement(assessment, shown),
        "votes": len(examples),
        "fine_tunes": wants_transformer(assessment.policy),
        "tuning_seconds": estimate_seconds(examples) if can_fine_tune(examples) else None,
        "jobs": [job for job in newest_jobs if job and (job.active or job.state == Job.State.FAILED)],
        "groups": largest_groups(shown),
        "versions": shown.versions.defer("manifest")[:10],
        "form": TryForm(),
    }
    return render(request, "subsamples/subsample.html", context | _live_version(shown, assessment))


def _live_version(shown: Subsample, assessment: Assessment) -> dict[str, Any]:
    if shown.live_version is None:
        return {}
    evidence = Evidence.from_json(shown.live_version.evidence)
    confusion = [
        (label, [(count, charts.heat(count, sum(row))) for count in row])
        for label, row in zip(evidence.labels, evidence.confusion, strict=False)
    ]
    assured = assessment.policy_name == Assessment.PolicyName.ASSURED
    normaliser = Normaliser.from_json(shown.live_version.manifest["normaliser"])
    return {
        "evidence": evidence,
        "curve": charts.trade_off(evidence, assessment.policy if assured else None),
        "confusion": confusion,
        "steps": [step.label for step in normaliser.steps],
        "stop_words": sorted(normaliser.stop_words),
    }


@require_POST
@requires(Role.LEAD)
def switch(request: HttpRequest, member: Member, pk: int) -> HttpResponse:
    chosen = subsample_of(member, pk)
    if request.POST.get("action") not in SWITCHES:
        return HttpResponseBadRequest()
    role, act, done = SWITCHES[request.POST["action"]]
    if role == Role.COORDINATOR and member.role != role:
        raise PermissionDenied
    with refusals(request):
        act(chosen, actor=member.user)
        messages.success(request, done)
    return redirect("subsample", member.assessment.key, pk)


@require_POST
@requires(Role.COORDINATOR)
def switch_all(request: HttpRequest, member: Member) -> HttpResponse:
    """Resume all that are paused, or train those again whose machine codes are outdated."""
    condition = {"resume": Q(paused=True), "retrain": Q(outdated=True)}.get(action := request.POST.get("action", ""))
    if condition is None:
        return HttpResponseBadRequest()
    _role, act, done = SWITCHES[action]
    for chosen in Subsample.objects.filter(condition, item__assessment=member.assessment).select_related("item"):
        act(chosen, actor=member.user)
    messages.success(request, done)
    return redirect("assessment", member.assessment.key)


@require_POST
@requires(Role.COORDINATOR)
def roll_back(request: HttpRequest, member: Member, pk: int, number: int) -> HttpResponse:
    version = get_object_or_404(subsample_of(member, pk).versions, number=number)
    with refusals(request):
        switches.roll_back(version, actor=member.user)
        messages.success(request, _("That version goes live, and stays so until you retrain."))
    return redirect("subsample", member.assessment.key, pk)


@require_POST
@requires(Role.LEAD)
def try_text(request: HttpRequest, member: Member, pk: int) -> HttpResponse:
    chosen, form, job = subsample_of(member, pk), TryForm(request.POST), None
    if form.is_valid():
        with refusals(form):
            job = trying.try_text(chosen, **form.cleaned_data, actor=member.user)
    return render(request, "subsamples/tried.html", {"job": job, "form": form})


@requires(Role.LEAD)
def tried_text(request: HttpRequest, member: Member, pk: int) -> HttpResponse:
    job = get_object_or_404(member.assessment.jobs, kind=Job.Kind.TRY_TEXT, pk=pk)
    return render(request, "subsamples/tried.html", {"job": job})
