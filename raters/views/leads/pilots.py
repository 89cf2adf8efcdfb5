"""Pilot rounds: which are under way, and one round's table."""

from django import forms
from django.contrib import messages
from django.db.models import Count, Max
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy, ngettext

from raters.models import Exemplar
from raters.services.review import pilots
from raters.services.selection import Selection
from raters.views.leads.cases import number_in, review_page, subsample_page
from raters.views.leads.filters import Filters
from scoring.models import Member, Role
from scoring.services.coding.guides import guide_of
from scoring.views.access import requires
from scoring.views.showing import posted, refusals


class StartForm(forms.Form):
    size = forms.IntegerField(label=gettext_lazy("Responses"), min_value=1, max_value=pilots.LARGEST_ROUND, initial=30)


@requires(Role.LEAD)
def overview(request: HttpRequest, member: Member) -> HttpResponse:
    filters = Filters(request, member, reads=True)
    within = filters.selection.lookups("response__")
    waiting = dict(pilots.waiting_pilots().filter(**within).values_list("response__subsample").annotate(Count("pk")))
    rounds = dict(Exemplar.objects.filter(**within).values_list("response__subsample").annotate(Max("pilot_round")))
    page = subsample_page(request, filters.selection, first=waiting)
    rows = [(subsample, rounds.get(subsample.pk), waiting.get(subsample.pk)) for subsample in page]
    return review_page(request, "pilots", filters, "raters/pilots/list.html", page=page, rows=rows)


@requires(Role.LEAD)
def pilot(request: HttpRequest, member: Member, pk: int) -> HttpResponse:
    subsample = get_object_or_404(Selection(member.assessment).subsamples(), pk=pk)
    last, action = pilots.last_round(subsample), request.POST.get("action")
    number = min(number_in(request, "round") or last, last)
    start = StartForm(posted(request, "start"))
    if start.is_valid():
        with refusals(start):
            pilots.start_round(subsample, size=start.cleaned_data["size"], actor=member.user)
            return redirect(request.path)
    if action == "end":
        count = pilots.end_round(subsample, actor=member.user)
        messages.success(request, _("Unsettled responses that are back in the queue: %(count)d.") % {"count": count})
        return redirect(request.get_full_path())
    table = pilots.table_of(subsample, number)
    choices = {
        pk: (request.POST.get(f"seen-{pk}", ""), request.POST[f"code-{pk}"])
        for pk in (row.response.pk for row in table.rows)
        if f"code-{pk}" in request.POST
    }
    if action == "settle":
        with refusals(request):
            count = pilots.settle(subsample, number, choices, actor=member.user)
            told = ngettext("Settled %(count)d response.", "Settled %(count)d responses.", count)
            messages.success(request, told % {"count": count})
            return redirect(request.get_full_path())
    # After a refusal the lead's choices stay, except where somebody else has settled since.
    chosen = {pk: code for pk, (seen, code) in choices.items() if code != seen}
    rows = sorted(table.rows, key=lambda row: (bool(row.settled), not row.flagged, not row.split))
    context = {
        "subsample": subsample,
        "guide": guide_of(subsample),
        "start": start,
        "number": number,
        "rounds": range(1, last + 1),
        "under_way": pilots.waiting_pilots().filter(response__subsample=subsample).exists(),
        "raters": table.raters,
        "rows": [(row, row.settled or chosen.get(row.response.pk, row.agreed)) for row in rows],
        "counts": {name: sum(bool(getattr(row, name)) for row in rows) for name in ("agreed", "split", "settled")},
    }
    return render(request, "raters/pilots/round.html", context)
