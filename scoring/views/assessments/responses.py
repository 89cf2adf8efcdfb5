"""Searching responses, sending them back, and the story of one."""

from django.contrib import messages
from django.db.models import Prefetch
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.utils.translation import gettext as _
from django.utils.translation import ngettext
from django.views.decorators.http import require_POST

from scoring.cascade.explanation import explain
from scoring.models import Audit, Batch, CascadeVersion, Member, Response, Role, Subsample, User
from scoring.services.coding import ratings
from scoring.services.figures.groups import group_of, nearest_coded
from scoring.views.access import requires
from scoring.views.forms.responses import SearchForm
from scoring.views.labels import REASON_MEANINGS
from scoring.views.showing import page_of


@requires(Role.LEAD)
def responses(request: HttpRequest, member: Member) -> HttpResponse:
    form = SearchForm(request.GET, member.assessment)
    subsamples = Subsample.objects.select_related("item").only("language", "item__key")
    found = form.results().prefetch_related(Prefetch("subsample", subsamples)).order_by("pk")
    context = {"form": form, "page": page_of(request, found), "searched": form.has_changed()}
    return render(request, "responses/list.html", context)


@require_POST
@requires(Role.LEAD)
def send_back(request: HttpRequest, member: Member) -> HttpResponse:
    """The ticked results of the search in the query string, or all of them if they are as many as the lead saw."""
    found = SearchForm(request.GET, member.assessment).results()
    back = redirect(f"{reverse('responses', args=[member.assessment.key])}?{request.GET.urlencode()}")
    if "all" in request.POST:
        if request.POST["all"] != str(found.count()):
            messages.warning(request, _("The results have changed, so nothing was sent back. Look at them again."))
            return back
    else:
        found = found.filter(pk__in=[pk for pk in request.POST.getlist("ticked") if pk.isdecimal() and len(pk) < 19])
    if count := ratings.send_back(found, actor=member.user):
        done = ngettext("Sent %(count)d response back to raters.", "Sent %(count)d responses back to raters.", count)
        messages.success(request, done % {"count": count})
    else:
        messages.warning(request, _("Nothing was sent back. Choose responses that have a code and an open batch."))
    return back


@requires(Role.LEAD)
def response(request: HttpRequest, member: Member, pk: int) -> HttpResponse:
    visible = Response.objects.visible().select_related("subsample__item", "batch")
    shown = get_object_or_404(visible, batch__assessment=member.assessment, pk=pk)
    given = {rating.pk: rating for rating in shown.ratings.select_related("user").order_by("pk")}
    decisions = list(shown.decisions.all())
    versions = CascadeVersion.objects.filter(pk__in=[decision.version_id for decision in decisions])
    numbers = dict(versions.values_list("pk", "number"))
    senders = User.objects.in_bulk({(one.evidence or {}).get("sent_back_by", 0) for one in decisions})
    # A lead may be the one who codes it, so whatever gives the machine's code away stays hidden until somebody has.
    audit = Audit.objects.filter(response=shown).first()
    sampled = shown.in_sample or shown.raters_needed > 1 or audit is not None
    blind = sampled and bool(shown.reason) and not given and shown.batch.state == Batch.State.OPEN
    history = [
        {
            "at": decision.created_at,
            "decision": decision,
            "why": [] if blind else explain(decision.evidence or {}),
            "sender": senders.get((decision.evidence or {}).get("sent_back_by", 0)),
            "meaning": REASON_MEANINGS.get(decision.reason),
            "rating": given.get(decision.rating_id or 0),
            "version": numbers.get(decision.version_id or 0),
        }
        for decision in decisions
        if not (blind and decision.code)
    ]
    context = {
        "response": shown,
        "code": shown.subsample.item.codes.filter(value=shown.code).first(),
        "meaning": REASON_MEANINGS.get(shown.reason),
        "subgroups": sorted((shown.subgroups or {}).items()),
        "history": history,
        "ratings": list(given.values()),
        "blind": blind,
        "audit": audit if audit and audit.human_code else None,
        "group": group_of(shown) if shown.match_key and not blind else None,
        "neighbours": [] if blind else nearest_coded(shown),
    }
    return render(request, "responses/response.html", context)
