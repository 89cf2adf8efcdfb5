"""An assessment's settings, excluding history, and erasing a person."""

from django.contrib import messages
from django.db.models import Count
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.utils.translation import gettext as _
from django.utils.translation import ngettext

from scoring.models import Member, Response, Role
from scoring.services import erasure
from scoring.services.assessments.exclusion import exclude_history
from scoring.services.assessments.settings import configure
from scoring.services.figures.humans import human_agreement
from scoring.services.learning.pooling import savings
from scoring.views.access import requires
from scoring.views.forms.responses import ResponseFilter
from scoring.views.forms.settings import ErasureForm, SettingsForm
from scoring.views.showing import posted, refusals


@requires(Role.COORDINATOR)
def settings(request: HttpRequest, member: Member) -> HttpResponse:
    form = SettingsForm(posted(request), member.assessment)
    if form.is_valid():
        with refusals(form):
            configure(member.assessment, actor=member.user, **form.changes())
            messages.success(request, _("The settings are saved."))
            return redirect(request.path)
    return render(request, "settings/settings.html", {"form": form})


@requires(Role.COORDINATOR)
def humans(request: HttpRequest, member: Member) -> HttpResponse:
    """It reads the ratings, so the settings page does not wait for it."""
    return render(request, "settings/humans.html", {"humans": human_agreement(member.assessment)})


@requires(Role.COORDINATOR)
def floors(request: HttpRequest, member: Member) -> HttpResponse:
    context = {"savings": savings(member.assessment), "floor": member.assessment.policy.own_target}
    return render(request, "settings/floors.html", context)


@requires(Role.COORDINATOR)
def history(request: HttpRequest, member: Member) -> HttpResponse:
    form = ResponseFilter(posted(request), member.assessment, initial=request.GET.dict())
    action = request.POST.get("action")
    if form.is_valid() and action in ("exclude", "include"):
        summary = f"{action.capitalize()}d the history of {form.scope()}"
        count = exclude_history(form.results(), action == "exclude", actor=member.user, summary=summary)
        if action == "exclude":
            done = ngettext("%(count)d code no longer teaches.", "%(count)d codes no longer teach.", count)
        else:
            done = ngettext("%(count)d code teaches again.", "%(count)d codes teach again.", count)
        messages.success(request, done % {"count": count})
        return redirect(request.path)
    excluded = Response.objects.visible().filter(batch__assessment=member.assessment, excluded=True)
    columns = ("subsample__item__key", "subsample__language", "batch__name")
    rows = excluded.values_list(*columns).annotate(Count("pk")).order_by(*columns)
    return render(request, "settings/history.html", {"form": form, "excluded": rows})


@requires(Role.COORDINATOR)
def erase(request: HttpRequest, member: Member) -> HttpResponse:
    """Both steps are posted, so that the id enters no address and no server's log."""
    form, found = ErasureForm(posted(request)), []
    if form.is_valid():
        person_id = form.cleaned_data["person_id"]
        if "confirmed" in request.POST:
            with refusals(form):
                count = erasure.erase_person(member.assessment, person_id=person_id, actor=member.user)
                done = ngettext("Erased %(count)d response.", "Erased %(count)d responses.", count)
                messages.success(request, done % {"count": count})
                return redirect(request.path)
        found = list(erasure.responses_of(member.assessment, person_id).select_related("subsample__item", "batch"))
        if not found and not form.errors:
            form.add_error("person_id", _("No response in this assessment has that person id."))
    copies = len(erasure.archived_copies(member.assessment, form.cleaned_data["person_id"])) if found else 0
    return render(request, "settings/erase.html", {"form": form, "found": found, "copies": copies})
