"""Exploring an item: its themes, and what a lead does with the responses of a theme or a search."""

from typing import Any

from django import forms
from django.contrib import messages
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy
from django.views.decorators.http import require_POST

from raters.services.grouping import chosen
from raters.services.grouping.found import distinct_texts, equal_to, rows_of
from raters.views.leads.exemplar_forms import USES, code_choices
from scoring.cascade.records import Source
from scoring.errors import OmethiError
from scoring.models import Job, Member, Response, Role, Subsample
from scoring.services.coding.guides import guide_of
from scoring.services.grouping.themes import job_for_themes, themes_in
from scoring.views.access import requires, subsample_of
from scoring.views.forms.fields import offer
from scoring.views.showing import containing, ids_in, page_of, posted, refusals, search_term

MOST_TICKED = 100


class ActionForm(forms.Form):
    code = forms.ChoiceField(label=gettext_lazy("Code"), error_messages={"required": gettext_lazy("Choose a code.")})
    use = forms.ChoiceField(label=gettext_lazy("Use of exemplars"), choices=USES)

    def __init__(self, data: Any, subsample: Subsample) -> None:
        super().__init__(data)
        offer(self, "code", [("", ""), *code_choices(subsample)])


@requires(Role.LEAD)
def explore(request: HttpRequest, member: Member, pk: int) -> HttpResponse:
    """The themes or, with `theme`, `q` or `ids` in the query, responses."""
    subsample = subsample_of(member, pk)
    form, ticked = ActionForm(posted(request), subsample), ids_in(request.POST.getlist("ticked")[:MOST_TICKED])
    search, theme = search_term(request), request.GET.get("theme", "")
    ids = ids_in(request.GET.get("ids", "").split(",")[:MOST_TICKED])
    found = _found(subsample, search, ids, theme)
    if form.is_valid():
        with refusals(form):
            _act(request, member, subsample, found, ticked, **form.cleaned_data)
            return redirect(request.get_full_path())
    context = {"subsample": subsample, "guide": guide_of(subsample), "search": search}
    if not (search or ids or theme or form.is_bound):
        job = job_for_themes(subsample)
        if job.active and request.headers.get("HX-Request"):
            return render(request, "raters/groups/progress.html", {"job": job})
        if request.headers.get("HX-Request"):
            return HttpResponse(headers={"HX-Refresh": "true"})
        themes = themes_in(subsample) if job.state == Job.State.DONE else []
        context |= {"job": job, "themes": themes}
        return render(request, "raters/groups/themes.html", context)
    page = page_of(request, distinct_texts(found), MOST_TICKED)
    context |= {"form": form, "page": page, "rows": rows_of(found, page), "total": found.count()}
    context["ticked"] = ticked if form.is_bound else ids
    return render(request, "raters/groups/responses.html", context)


@require_POST
@requires(Role.LEAD)
def explore_ticked(request: HttpRequest, member: Member) -> HttpResponse:
    """Takes the ticked results of a search over all responses to their item's page."""
    ids, key = ids_in(request.POST.getlist("ticked")[:MOST_TICKED]), member.assessment.key
    ticked = Response.objects.visible().filter(batch__assessment=member.assessment, pk__in=ids)
    if len(subsamples := set(ticked.values_list("subsample", flat=True))) == 1:
        return redirect(f"{reverse('explore', args=[key, subsamples.pop()])}?ids={','.join(map(str, ids))}")
    messages.warning(request, _("Tick responses of one item in one language, since each item has its own codes."))
    return redirect(f"{reverse('responses', args=[key])}?{request.GET.urlencode()}")


def _found(subsample: Subsample, search: str, ids: list[int], theme: str) -> QuerySet[Response]:
    found = subsample.responses.visible().exclude(source=Source.BLANK).filter(containing("text", search))
    if theme:
        found = found.filter(meaning__theme__in=ids_in([theme[:4]]))
    return found.filter(pk__in=ids) if ids else found


def _act(
    request: HttpRequest,
    member: Member,
    subsample: Subsample,
    found: QuerySet[Response],
    ids: list[int],
    *,
    code: str,
    use: str,
) -> None:
    action = request.POST.get("action")
    if not ids:
        raise OmethiError(_("Tick at least one response."))
    if action == "guide":
        count = chosen.add_to_guide(subsample, ids, code=code, actor=member.user)
        done = _("Examples added to code %(code)s in the guide: %(count)d.")
        messages.success(request, done % {"code": code, "count": count})
        return
    equal = equal_to(found, ids)
    ids = equal[: chosen.MOST_CODED]
    if len(equal) > len(ids):
        more = _("The ticked rows hold %(all)d responses, and a press takes %(count)d. Press again for any that wait.")
        messages.warning(request, more % {"all": len(equal), "count": len(ids)})
    if action == "exemplars":
        coded = chosen.make_exemplars(subsample, ids, code=code, use=use, actor=member.user)
        done = _("Exemplars with code %(code)s: %(count)d.")
    else:
        coded = chosen.give_code(subsample, ids, code=code, actor=member.user)
        done = _("Responses that now have code %(code)s: %(count)d.")
    if coded.ids:
        messages.success(request, done % {"code": code, "count": len(coded.ids)})
    if coded.left:
        left = _(
            "Left as they were: %(count)d. They have another code from people, are closed, or wait for a rater or a "
            "lead to code them singly. Open one to see which."
        )
        messages.warning(request, left % {"count": coded.left})
