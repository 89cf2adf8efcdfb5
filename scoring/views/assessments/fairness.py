"""How evenly the cascade serves an assessment's groups, and which spellings mean one group."""

from django.contrib import messages
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.utils.translation import gettext as _

from scoring.measures.fairness import SMALLEST_CELL
from scoring.models import Member, Role
from scoring.services.assessments.spellings import map_spellings, spellings_of, values_of
from scoring.services.figures.fairness import comparisons, delivered_batches
from scoring.services.figures.scores import weighting_of
from scoring.tables.limits import NAME_LENGTH
from scoring.tables.names import tidy
from scoring.views.access import requires
from scoring.views.showing import page_of, refusals, row_with_id


@requires(Role.COORDINATOR)
def fairness(request: HttpRequest, member: Member) -> HttpResponse:
    batches = list(member.assessment.batches.visible().defer("mapping"))
    batch = row_with_id(batches, request.GET.get("batch"))
    context = {
        "comparisons": comparisons(member.assessment, batch),
        "weighting": weighting_of([batch] if batch else delivered_batches(member.assessment)),
        "smallest": SMALLEST_CELL,
    }
    return render(request, "overview/fairness.html", context | {"batches": batches, "batch": batch})


@requires(Role.COORDINATOR)
def spellings(request: HttpRequest, member: Member) -> HttpResponse:
    column = request.GET.get("column", "")
    if not (values := values_of(member.assessment, column)):
        raise Http404
    typed = {
        value: tidy(meant).replace("\0", "")[:NAME_LENGTH]
        for value, meant in zip(request.POST.getlist("value"), request.POST.getlist("counts_as"), strict=False)
        if value in values
    }
    if request.method == "POST":
        with refusals(request):
            map_spellings(member.assessment, column, typed, actor=member.user)
            messages.success(request, _("Saved. Figures and exports follow these spellings."))
            return redirect("fairness", member.assessment.key)
    meant = spellings_of(member.assessment).meant
    rows = [(value, count, typed.get(value, meant.get((column, value), ""))) for value, count in values.most_common()]
    context = {"column": column, "page": page_of(request, rows, 200), "common": [row[0] for row in rows[:50]]}
    return render(request, "overview/spellings.html", context)
