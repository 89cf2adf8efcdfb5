"""Searching responses, sending them back, amending them, and the story of one."""

from django.contrib import messages
from django.db.models import Count, Max, Prefetch
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from django.utils.translation import gettext as _
from django.utils.translation import ngettext
from django.views.decorators.http import require_POST

from scoring.cascade.explanation import explain
from scoring.models import Audit, Batch, CascadeVersion, Member, Role, Subsample, User
from scoring.services.assessments import amending
from scoring.services.coding import ratings
from scoring.services.figures.groups import group_of, nearest_coded
from scoring.views.access import requires, response_of
from scoring.views.forms.responses import AmendForm, SearchForm
from scoring.views.labels import REASON_MEANINGS
from scoring.views.showing import ids_in, page_of, refusals


@requires(Role.LEAD)
def responses(request: HttpRequest, member: Member) -> HttpResponse:
    form = SearchForm(request.GET, member.assessment)
    subsamples = Subsample.objects.select_related("item").only("language", "item__key")
    found = form.results().prefetch_related(Prefetch("subsample", subsamples)).order_by("pk")
    context = {"form": form, "page": page_of(request, found), "searched": form.has_changed()}
    context["any_open"] = found.filter(batch__state=Batch.State.OPEN).exists()
    context["amendable"] = member.role == Role.COORDINATOR and amending.amendable(found).exists()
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
        found = found.filter(pk__in=ids_in(request.POST.getlist("ticked")))
    if count := ratings.send_back(found, actor=member.user):
        done = ngettext("Sent %(count)d response back to raters.", "Sent %(count)d responses back to raters.", count)
        messages.success(request, done % {"count": count})
    else:
        messages.warning(request, _("Nothing was sent back. Choose responses that have a code and an open batch."))
    return back


@require_POST
@requires(Role.COORDINATOR)
def amend(request: HttpRequest, member: Member) -> HttpResponse:
    """First asks for a code and a reason, for the ticked results of the search in the query string or for all."""
    key, ticked = member.assessment.key, [] if "all" in request.POST else ids_in(request.POST.getlist("ticked"))
    found = SearchForm(request.GET, member.assessment).results()
    found = found if "all" in request.POST else found.filter(pk__in=ticked)
    closed, back = amending.amendable(found), f"{reverse('responses', args=[key])}?{request.GET.urlencode()}"
    if ticked and not request.GET:
        back = reverse("response", args=[key, ticked[0]]) if found.exists() else back
    rows = closed.values_list("batch__name", "subsample__item__key", "code")
    present_codes = list(rows.annotate(Count("pk")).order_by("batch__name", "subsample__item__key", "code"))
    if not present_codes:
        messages.warning(request, _("Nothing was amended. Choose responses of a closed batch."))
        return redirect(back)
    count = sum(size for *_where, size in present_codes)
    seen = f"{count}:{closed.aggregate(last=Max('amendments'))['last']}"
    form = AmendForm(request.POST if "seen" in request.POST else None, closed)
    if form.is_valid() and request.POST["seen"] != seen and closed.exclude(code=form.cleaned_data["code"]).exists():
        form.add_error(None, _("These responses have changed, so nothing was amended. Look at them again."))
    if form.is_valid():
        with refusals(form):
            if amended := amending.amend(closed, actor=member.user, **form.cleaned_data):
                done = ngettext("Amended %(count)d response.", "Amended %(count)d responses.", amended)
                messages.success(request, done % {"count": amended})
            else:
                messages.info(request, _("They have that code already."))
            return redirect(back)
    context = {
        "form": form,
        "ticked": ticked,
        "seen": seen,
        "count": count,
        "present_codes": present_codes,
        "back": back,
    }
    context |= {"left_out": found.count() - count, "only": closed.first() if count == 1 else None}
    return render(request, "responses/amend.html", context)


@requires(Role.LEAD)
def response(request: HttpRequest, member: Member, pk: int) -> HttpResponse:
    shown = response_of(member, pk)
    given = {rating.pk: rating for rating in shown.ratings.select_related("user").order_by("pk")}
    decisions = list(shown.decisions.all())
    versions = CascadeVersion.objects.filter(pk__in=[decision.version_id for decision in decisions])
    numbers = dict(versions.values_list("pk", "number"))
    senders = User.objects.in_bulk({(one.evidence or {}).get("sent_back_by", 0) for one in decisions})
    # A lead may be the one who codes it, so whatever gives the machine's code away stays hidden until somebody has.
    audit = Audit.objects.filter(response=shown).first()
    sampled = shown.in_sample or shown.raters_needed > 1 or audit is not None
    blind = sampled and bool(shown.reason) and not given and shown.batch.state == Batch.State.OPEN
    amendments = shown.amendments.select_related("user").in_bulk()
    history = [
        {
            "at": decision.created_at,
            "decision": decision,
            "why": [] if blind else explain(decision.evidence or {}),
            "sender": senders.get((decision.evidence or {}).get("sent_back_by", 0)),
            "amendment": amendments.get((decision.evidence or {}).get("amendment", 0)),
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
        "amended": bool(amendments),
        "blind": blind,
        "audit": audit if audit and audit.human_code else None,
        "group": group_of(shown) if shown.match_key and not blind else None,
        "neighbours": [] if blind else nearest_coded(shown),
    }
    return render(request, "responses/response.html", context)
