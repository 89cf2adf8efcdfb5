"""Closing a batch."""

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from django.utils.translation import gettext as _

from scoring.models import Batch, Member, Role, Subsample
from scoring.services.coding.audits import withheld_codes
from scoring.services.coding.tallies import counts
from scoring.services.figures.refutations import refutations_of
from scoring.services.figures.trends import shifted_in
from scoring.services.verdicts.closing import ConcernKind, close_if_ready, closing_concerns
from scoring.services.verdicts.pools import verdicts_of
from scoring.views.access import batch_of, requires
from scoring.views.showing import refusals


@requires(Role.COORDINATOR)
def close_batch(request: HttpRequest, member: Member, pk: int) -> HttpResponse:
    batch = batch_of(member, pk)
    if request.method == "POST":
        with refusals(request):
            close_if_ready(batch, force="force" in request.POST, actor=member.user)
            if batch.state == Batch.State.OPEN:
                messages.warning(request, _("The batch has changed, so it stays open. Look at it again."))
                return redirect(request.path)
            messages.success(request, _("Closed %(name)s. Its codes are final.") % {"name": batch.name})
            if member.works_alone:
                exports = reverse("exports", args=[member.assessment.key])
                return redirect(f"{exports}?batch={batch.pk}&layout=gradebook")
        return redirect("assessment", member.assessment.key)
    concerns = closing_concerns(batch) if batch.state == Batch.State.OPEN else []
    total = counts(member.assessment, batch)
    shifted = Subsample.objects.filter(pk__in=shifted_in(member.assessment, batch))
    context = {
        "batch": batch,
        "counts": total,
        "uncoded": total.deferred - withheld_codes(batch).count(),
        "disputed": batch.responses.filter(disputed=True).count(),
        "verdicts": verdicts_of(batch),
        "refutations": refutations_of(batch),
        "shifted": shifted.select_related("item").defer(*Subsample.LARGE),
        "blocked": any(concern.blocks for concern in concerns),
        "concerns": [
            (kind, found, sum(one.count for one in found))
            for kind in ConcernKind
            if (found := [one for one in concerns if one.kind == kind])
        ],
    }
    return render(request, "overview/close.html", context)
