"""Human codes that look wrong: mixed FLM groups, and codes that a classifier doubts."""

from collections import Counter
from typing import Any

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.utils.translation import ngettext

from raters.services.review import history
from raters.views.leads.cases import case_of, go_on, position_in, review_page, ruling_in
from raters.views.leads.filters import Filters
from scoring.models import Member, Role
from scoring.views.access import requires, response_of
from scoring.views.showing import ids_in, refusals

MOST_WORDINGS = 200


@requires(Role.LEAD)
def groups(request: HttpRequest, member: Member) -> HttpResponse:
    if request.method == "POST":
        ruling = ruling_in(request, member)
        with refusals(request):
            if ruling.action == "keep":
                history.keep_group(ruling.response, actor=member.user)
            else:
                firsts = set(ids_in(request.POST.getlist("wording")))
                done = history.correct_group(ruling.response, firsts=firsts, code=ruling.code, actor=member.user)
                _tell(request, done)
        return go_on(request)
    filters = Filters(request, member, reads=True)
    found = [group["first"] for group in history.mixed_groups(filters.selection)]
    place = position_in(request, len(found))
    shown: dict[str, Any] = {}
    if found:
        response = response_of(member, found[place.index])
        wordings = history.wordings(response)
        votes: Counter[str] = Counter()
        for wording in wordings:
            votes[wording.code] += wording.count
        odd_first = sorted(wordings, key=lambda wording: (votes[wording.code], wording.code))
        shown = {
            "case": case_of(response),
            "votes": votes.most_common(),
            "wordings": odd_first[:MOST_WORDINGS],
            "unlisted": len(odd_first[MOST_WORDINGS:]),
        }
    return review_page(request, "groups", filters, place=place, **shown)


@requires(Role.LEAD)
def doubts(request: HttpRequest, member: Member) -> HttpResponse:
    if request.method == "POST":
        ruling = ruling_in(request, member)
        with refusals(request):
            done = history.resolve_doubt(ruling.response, code=ruling.code, seen=ruling.seen, actor=member.user)
            if not done.excluded:
                return go_on(request, ruling.response)
            _tell(request, done)
        return go_on(request)
    filters = Filters(request, member, reads=True)
    found = history.doubts(filters.selection)
    place = position_in(request, len(found))
    shown: dict[str, Any] = {}
    if found:
        response = response_of(member, found[place.index].response_id)
        shown = {"case": case_of(response), "doubt": found[place.index], "confirms": response.code}
    return review_page(request, "doubts", filters, place=place, **shown)


def _tell(request: HttpRequest, done: history.Correction) -> None:
    if done.corrected:
        text = ngettext("Corrected %(count)d code.", "Corrected %(count)d codes.", done.corrected)
        messages.success(request, text % {"count": done.corrected})
    if done.excluded:
        text = ngettext(
            "%(count)d code is in a closed batch. It stays as it is, and no longer teaches the cascade.",
            "%(count)d codes are in closed batches. They stay as they are, and no longer teach the cascade.",
            done.excluded,
        )
        messages.warning(request, text % {"count": done.excluded})
