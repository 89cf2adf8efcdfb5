"""Disagreements, flags, audit differences, reading behind a rater, and a ruling on any one response."""

from typing import Any

from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.utils.http import url_has_allowed_host_and_scheme
from django.utils.translation import gettext as _

from raters.services.monitoring.observations import paces
from raters.services.review import reading, rulings
from raters.views.leads.cases import WAITING, Ruling, case_of, deciding, go_on, position_in, review_page, ruling_in
from raters.views.leads.filters import Filters
from raters.views.leads.monitor import rater_of
from scoring.errors import OmethiError
from scoring.models import Member, Purpose, Role, User
from scoring.views.access import requires, response_of


@requires(Role.LEAD)
def waiting(request: HttpRequest, member: Member, tab: str) -> HttpResponse:
    if request.method == "POST":
        ruling = ruling_in(request, member)
        with deciding(request, ruling):
            _apply(ruling, member.user)
            return go_on(request, ruling.response)
        return go_on(request)
    filters = Filters(request, member, reads=True)
    cases = WAITING[tab](filters.selection)
    place = position_in(request, cases.count())
    pk = cases.values_list("pk", flat=True)[place.index :].first()
    return review_page(request, tab, filters, place=place, case=pk and case_of(response_of(member, pk)))


@requires(Role.LEAD)
def one_response(request: HttpRequest, member: Member, pk: int) -> HttpResponse:
    response, back = response_of(member, pk), request.GET.get("next", "")
    back = back if back.startswith("/") and url_has_allowed_host_and_scheme(back, None) else ""
    if request.method == "POST":
        ruling = ruling_in(request, member)
        with deciding(request, ruling):
            _apply(ruling, member.user)
            return redirect(back or request.path)
        return go_on(request)
    return render(request, "raters/review/response.html", {"case": case_of(response), "back": back})


@requires(Role.LEAD)
def raters_to_read(request: HttpRequest, member: Member) -> HttpResponse:
    filters = Filters(request, member, also=["days"], reads=True)
    pace, read = paces(filters.selection), reading.reading_results(filters.selection)
    standing = reading.codes_read(filters.selection)
    rows = [
        {
            "user": user,
            "codes": codes,
            "read": read.get(user.pk),
            "share": standing.get(user.pk, 0) / codes,
        }
        for user in User.objects.filter(pk__in=pace).exclude(pk=member.user.pk).order_by("username")
        for codes in [pace[user.pk].codes]
    ]
    return review_page(request, "raters", filters, rows=rows)


@requires(Role.LEAD)
def read_behind(request: HttpRequest, member: Member, pk: int) -> HttpResponse:
    rater = rater_of(member, pk)
    if request.method == "POST":
        ruling = ruling_in(request, member)
        with deciding(request, ruling):
            own = ruling.response.ratings.filter(user=rater, withdrawn_at=None).exclude(purpose=Purpose.ADJUDICATION)
            if not (rating := own.first()):
                raise OmethiError(_("This code has been withdrawn or corrected in the meantime."))
            code = None if ruling.action == "send_back" else ruling.code
            reading.read_behind(rating, code=code, seen=ruling.seen, actor=member.user, reply=ruling.reply)
            return go_on(request, ruling.response)
        return go_on(request)
    filters = Filters(request, member, also=["days"], reads=True)
    unread = reading.unread(filters.selection, rater)
    place = position_in(request, unread.count())
    rating = unread[place.index :].first()
    context: dict[str, Any] = {
        "rater": rater,
        "result": reading.reading_results(filters.selection).get(rater.pk),
        "confirms": rating and rating.code,
        "case": rating and case_of(response_of(member, rating.response_id)),
    }
    return review_page(request, "reading", filters, place=place, **context)


def _apply(ruling: Ruling, lead: User) -> None:
    if ruling.action == "send_back":
        rulings.return_to_raters(ruling.response, seen=ruling.seen, actor=lead, reply=ruling.reply)
    elif ruling.action == "dismiss":
        rulings.dismiss_flags(ruling.response, actor=lead, reply=ruling.reply)
    else:
        rulings.rule(ruling.response, code=ruling.code, seen=ruling.seen, actor=lead, reply=ruling.reply)
