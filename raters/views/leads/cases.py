"""What the review pages share: one case at a time, with the guide beside it and a key for each code."""

from collections.abc import Collection, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

from django import forms
from django.core.exceptions import BadRequest
from django.core.paginator import Page
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render

from raters.api.serializers import LONGEST_COMMENT
from raters.services.queue.hotkeys import code_buttons
from raters.services.review import pilots, rulings
from raters.services.selection import Selection
from raters.views.leads.filters import Filters
from scoring.models import Audit, Batch, Member, Response
from scoring.services.coding.guides import guide_of
from scoring.services.coding.settling import live_ratings
from scoring.views.access import response_of
from scoring.views.showing import natural, page_of, refusals

SEND_BACK_KEY = "b"
WAITING = {"disagreements": rulings.disagreements, "flags": rulings.flagged, "differences": rulings.differences}
"""The lists whose length stands on their tab."""


class _Posted(forms.Form):
    response = forms.IntegerField()
    seen = forms.IntegerField()
    code = forms.CharField(required=False, strip=False)
    action = forms.CharField(required=False)
    # A browser counts a line break as one character, and sends two.
    reply = forms.CharField(required=False, max_length=2 * LONGEST_COMMENT)


@dataclass(frozen=True)
class Ruling:
    response: Response
    seen: int
    code: str
    action: str
    reply: str


@dataclass(frozen=True)
class CasePosition:
    """Where a lead is in a list of cases. A settled case leaves the list, so only skipping moves this."""

    index: int
    total: int

    @property
    def following(self) -> int:
        return (self.index + 1) % self.total


def ruling_in(request: HttpRequest, member: Member) -> Ruling:
    form = _Posted(request.POST)
    if not form.is_valid():
        raise BadRequest
    posted = form.cleaned_data
    posted["response"] = response_of(member, posted["response"])
    return Ruling(**posted)


@contextmanager
def deciding(request: HttpRequest, ruling: Ruling) -> Iterator[None]:
    """Show a refusal on the next page, whose form then still holds the lead's reply."""
    if ruling.reply:
        request.session["unsent_reply"] = {"response": ruling.response.pk, "text": ruling.reply}
    with refusals(request):
        yield
        request.session.pop("unsent_reply", None)


def subsample_page(request: HttpRequest, selection: Selection, *, first: Collection[int] = ()) -> Page:
    subsamples = selection.subsamples().select_related("item").only("language", "guide_version", "item__key")
    return page_of(
        request, sorted(subsamples, key=lambda one: (one.pk not in first, natural(one.item.key), one.language))
    )


def position_in(request: HttpRequest, total: int) -> CasePosition:
    """Past the end, skipped cases come round again."""
    index = number_in(request, "at")
    return CasePosition(index if index < total else 0, total)


def go_on(request: HttpRequest, last: Response | None = None) -> HttpResponse:
    """Back to the same list, which offers to change the `last` ruling."""
    query = request.GET.copy()
    query.pop("last", None)
    if last:
        query["last"] = str(last.pk)
    return redirect(f"{request.path}?{query.urlencode()}")


def review_page(request: HttpRequest, tab: str, filters: Filters, template: str = "", **context: Any) -> HttpResponse:
    assessment, selection = filters.assessment, filters.selection
    counted = {name: cases(selection).count() for name, cases in WAITING.items()}
    counted["pilots"] = pilots.waiting_pilots().filter(**selection.lookups("response__")).count()
    elsewhere = tab in WAITING and not counted[tab] and WAITING[tab](Selection(assessment)).count()
    last = Response.objects.filter(pk=number_in(request, "last"), batch__assessment=assessment).first()
    context |= {"filters": filters, "waiting": counted, "elsewhere": elsewhere, "last": last, "tab": tab}
    return render(request, template or f"raters/review/{tab}.html", context)


def case_of(response: Response) -> dict[str, Any]:
    # Read first: a change while the rest is read then fails the ruling, and cannot slip past it.
    seen = rulings.last_decision(response)
    response.refresh_from_db(fields=["code", "source", "flagged", "disputed"])
    guide = guide_of(response.subsample)
    buttons, labels = code_buttons(guide), {entry.code: entry.label for entry in guide.codes}
    return {
        "response": response,
        "seen": seen,
        "closed": response.batch.state == Batch.State.CLOSED,
        "guide": guide,
        "opinions": [(rating, labels.get(rating.code, "")) for rating in live_ratings(response.pk)],
        "pilot_answers": list(pilots.answers_to(response)),
        "audit": Audit.objects.filter(response=response).exclude(human_code="").first(),
        "longest_reply": LONGEST_COMMENT,
        "flags": list(rulings.flags_on(response)),
        "codes": buttons,
        "send_back_key": "" if any(one.key.startswith(SEND_BACK_KEY) for one in buttons) else SEND_BACK_KEY,
    }


def number_in(request: HttpRequest, name: str) -> int:
    try:
        return forms.IntegerField(min_value=0).clean(request.GET.get(name))
    except forms.ValidationError:
        return 0
