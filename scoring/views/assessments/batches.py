"""Closing a batch."""

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.utils.translation import gettext as _

from scoring.models import Batch, Member, Role
from scoring.services.assessments import batches
from scoring.services.coding.tallies import counts
from scoring.views.access import requires
from scoring.views.showing import refusals

GRAVEST_FIRST = ("below", "waiting", "flagged", "outdated", "unconfirmed")


@requires(Role.COORDINATOR)
def close_batch(request: HttpRequest, member: Member, pk: int) -> HttpResponse:
    batch = get_object_or_404(member.assessment.batches.exclude(state=Batch.State.LOADING), pk=pk)
    if request.method == "POST":
        with refusals(request):
            batches.close_batch(batch, actor=member.user)
            messages.success(request, _("Closed %(name)s. Its codes are final.") % {"name": batch.name})
        return redirect("assessment", member.assessment.key)
    concerns = batches.closing_concerns(batch) if batch.state == Batch.State.OPEN else []
    grouped = [
        (kind, found, sum(one.count for one in found))
        for kind in GRAVEST_FIRST
        if (found := [one for one in concerns if one.kind == kind])
    ]
    context = {"batch": batch, "counts": counts(member.assessment, batch), "concerns": grouped}
    return render(request, "overview/close.html", context)
