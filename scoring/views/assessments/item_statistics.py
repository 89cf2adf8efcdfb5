"""One item's statistics in a batch, against an earlier batch or cycle."""

from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, render

from scoring.models import Batch, Member, Role
from scoring.services.assessments.batches import from_an_archive
from scoring.services.figures.item_statistics import item_statistics
from scoring.services.figures.scores import weighting_of
from scoring.services.figures.trends import trends
from scoring.views.access import requires
from scoring.views.showing import row_with_id


@requires(Role.LEAD)
def statistics(request: HttpRequest, member: Member, pk: int) -> HttpResponse:
    """A part of the item's page that loads by itself, since it reads the whole batch."""
    item = get_object_or_404(member.assessment.items, pk=pk)
    holding = Batch.objects.filter(tallies__subsample__item__key=item.key, tallies__count__gt=0)
    if not member.user.is_superuser:
        led = member.user.memberships.exclude(role=Role.RATER).values("assessment")
        holding = holding.filter(assessment__in=led)
    known = list(Batch.objects.filter(pk__in=holding.values("pk")).select_related("assessment").reverse())
    batches = [one for one in known if one.assessment_id == item.assessment_id]
    context: dict[str, object] = {"item": item, "batches": batches}
    if batch := row_with_id(batches, request.GET.get("batch")) or next(iter(batches), None):
        earlier = [one for one in known if one.pk < batch.pk or one.assessment_id != item.assessment_id]
        earlier = [one for one in earlier if not from_an_archive(one)]
        against = row_with_id(earlier, request.GET.get("against"))
        found, changes = item_statistics(batch, item), trends(batch, item, against)
        given = {code for one in found for code in one.parts["all"].codes}
        context |= {"batch": batch, "earlier": earlier, "against": against, "weighting": weighting_of([batch], item)}
        context["codes"] = [code.value for code in item.codes.all() if code.value in given or not code.retired]
        context["rows"] = [(one, changes.get(one.place.pk)) for one in found]
    return render(request, "items/statistics.html", context)
