"""The versions of a guide: comparing two, and sending back what was coded before one."""

from typing import Any

from django import forms
from django.contrib import messages
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy, ngettext

from raters.services.review import guide_versions
from raters.services.selection import Selection
from raters.views.leads.cases import review_page, subsample_page
from raters.views.leads.filters import Filters
from scoring.models import Member, Response, Role, Subsample
from scoring.services.coding.guides import guide_of
from scoring.services.coding.ratings import send_back
from scoring.views.access import requires
from scoring.views.forms.fields import offer
from scoring.views.showing import containing, ids_in, page_of, search_term


class Choice(forms.Form):
    older = forms.TypedChoiceField(label=gettext_lazy("Compare version"), coerce=int, required=False)
    newer = forms.TypedChoiceField(label=gettext_lazy("with version"), coerce=int, required=False)
    code = forms.ChoiceField(label=gettext_lazy("Code"), required=False)
    q = forms.CharField(label=gettext_lazy("Text contains"), required=False)
    rulings = forms.BooleanField(label=gettext_lazy("Also those that a lead settled"), required=False)

    def __init__(self, request: HttpRequest, subsample: Subsample) -> None:
        newest = int(guide_of(subsample).version)
        super().__init__({"older": max(newest - 1, 1), "newer": newest} | request.GET.dict())
        numbers = [(number, number) for number in range(1, newest + 1)]
        offer(self, "older", numbers)
        offer(self, "newer", numbers)
        offer(self, "code", [("", _("Any")), *((code, code) for code in subsample.item.scores())])


@requires(Role.LEAD)
def overview(request: HttpRequest, member: Member) -> HttpResponse:
    filters = Filters(request, member, reads=True)
    revised = set(filters.selection.subsamples().filter(guide_version__gt=1).values_list("pk", flat=True))
    page = subsample_page(request, filters.selection, first=revised)
    return review_page(request, "guides", filters, "raters/guides/list.html", page=page)


@requires(Role.LEAD)
def versions(request: HttpRequest, member: Member, pk: int) -> HttpResponse:
    subsample = get_object_or_404(Selection(member.assessment).subsamples(), pk=pk)
    choice = Choice(request, subsample)
    chosen = choice.cleaned_data if choice.is_valid() else {}
    older, newer = chosen.get("older") or 0, chosen.get("newer") or 0
    found = _found(request, subsample, newer, chosen)
    if request.method == "POST":
        if request.POST.get("action") != "all":
            found = found.filter(pk__in=ids_in(request.POST.getlist("response")))
        count = send_back(found, actor=member.user)
        told = ngettext("Sent back %(count)d response.", "Sent back %(count)d responses.", count)
        messages.add_message(request, messages.SUCCESS if count else messages.WARNING, told % {"count": count})
        return redirect(request.get_full_path())
    context = {
        "subsample": subsample,
        "choice": choice,
        "older": older,
        "newer": newer,
        "versions": guide_versions.versions_of(subsample),
        "changes": guide_versions.changes(subsample, older, newer),
        "page": page_of(request, found),
    }
    return render(request, "raters/guides/versions.html", context)


def _found(request: HttpRequest, subsample: Subsample, number: int, chosen: dict[str, Any]) -> QuerySet[Response]:
    if not number:
        return Response.objects.none()
    found = guide_versions.coded_before(subsample, number, with_rulings=chosen["rulings"])
    found = found.filter(containing("text", search_term(request)))
    return found.filter(code=chosen["code"]) if chosen["code"] else found
