"""The coding screen's one exchange with the server: its unsaved answers go in, and its next responses come out."""

import json
from dataclasses import asdict
from typing import Any, NamedTuple

from django.db.models import F
from django.http import Http404, HttpRequest, HttpResponse, HttpResponseBadRequest, JsonResponse
from django.utils.crypto import salted_hmac
from django.utils.translation import gettext as _
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_POST
from rest_framework import serializers

from raters.api.serializers import AnswerSerializer, ReceiptSerializer, response_payload
from raters.models import Assignment
from raters.services.grouping import dealing
from raters.services.qualification.judging import rules_of
from raters.services.queue import assigning as queue
from raters.services.queue import coding, own_work
from scoring.errors import OmethiError
from scoring.models import Code, Member, Role, User
from scoring.services.accounts.access import assessments_of, membership
from scoring.services.coding.guides import guide_of
from scoring.views.access import user_of

DECK = 3
"""The response on screen and two behind it. More would keep responses from FLM and from other raters."""


class SyncSerializer(serializers.Serializer[Any]):
    owner = serializers.CharField()
    answers = serializers.ListField(child=serializers.DictField(), max_length=100)
    # An earlier page left some of the answers, so this one knows nothing of their responses.
    inherited = serializers.BooleanField(default=False)
    # The subsample of the last reply's cards.
    dealt = serializers.IntegerField(allow_null=True, default=None)


class Dealt(NamedTuple):
    deck: list[Assignment]
    codes: list[Code] | None
    """Of the deck's item, where they have been read already."""


def owner_of(user: User) -> str:
    """Names a user's unsaved answers in a browser, which other users and other installations may share."""
    return salted_hmac("raters.owner", f"{user.pk} {user.date_joined.timestamp():.0f}").hexdigest()[:16]


def work_so_far(member: Member) -> dict[str, Any]:
    recent = [_card(one) | {"outcome": _outcome(one)} for one in own_work.recent_codes(member)]
    return {"today": own_work.coded_today(member), "recent": recent}


def recent_pages(member: Member) -> list[list[dict[str, Any]]]:
    return [[_card(assignment) for assignment in page] for page in dealing.recent_pages(member)]


@never_cache
@require_POST
def sync(request: HttpRequest, key: str) -> HttpResponse:
    user, body = user_of(request), _read(request)
    if body and body["owner"] != owner_of(user):
        # Somebody else has signed in on this browser, member or not. The answers wait there for their own rater.
        return HttpResponse(status=401)
    member = membership(user, key, Role.RATER)
    if body is None:
        return HttpResponseBadRequest()
    receipts, dealt = [], None
    for count, entry in enumerate(body["answers"], 1):
        receipt, dealt = _save(member, entry, deal=count == len(body["answers"]) and not entry.get("page"))
        if "id" in receipt and ("refused" in receipt or body["inherited"]):
            receipt |= _what_stands(user, receipt["id"])
        receipts.append(receipt)
    deck, codes = dealt if dealt and dealt.deck else Dealt(queue.top_up(member, size=DECK), None)
    coded = sum(bool(entry.get("page")) and entry.get("revision") == 1 for entry in body["answers"])
    grouped = dealing.Deal() if deck else dealing.deal(member, coded=coded)
    deck = deck or grouped.singles[:DECK]
    subsamples = {assignment.subsample for assignment in deck or grouped.page}
    reply = {
        "receipts": receipts,
        "cards": [_card(assignment) for assignment in deck],
        "page": [_card(assignment) for assignment in grouped.page],
        "preparing": grouped.preparing,
        "guides": {subsample.pk: guide_of(subsample, codes).version for subsample in subsamples},
        "left": own_work.backlog([subsample.pk for subsample in subsamples]),
    }
    if not deck or deck[0].subsample_id != body["dealt"]:
        reply["pauses"] = [asdict(pause) for pause in own_work.pauses_of(member)]
    return JsonResponse(reply | work_so_far(member) | {"pages": recent_pages(member)} if body["inherited"] else reply)


def _read(request: HttpRequest) -> dict[str, Any] | None:
    try:
        body = SyncSerializer(data=json.loads(request.body))
    except (ValueError, RecursionError):
        return None
    return body.validated_data if body.is_valid() else None


def _card(assignment: Assignment) -> dict[str, Any]:
    own = {"subsample": assignment.subsample_id, "code": assignment.code, "revision": assignment.revision}
    if assignment.page:
        own["page"] = assignment.page
    if assignment.kind == Assignment.Kind.QUALIFYING:
        # A lead may have granted more attempts than the rules give.
        attempts = max(rules_of(assignment.subsample.item).attempts, assignment.attempt)
        own |= {"attempt": assignment.attempt, "attempts": attempts}
    return response_payload(assignment) | own


def _outcome(assignment: Assignment) -> str:
    flag = getattr(assignment, "flag", None)
    if assignment.state == Assignment.State.FLAGGED or (flag and flag.resolved_at is None):
        return "flag"
    return "code" if assignment.code else "skip"


def _save(member: Member, entry: dict[str, Any], *, deal: bool) -> tuple[dict[str, Any], Dealt | None]:
    """One refused answer must not hold up those behind it, so its receipt carries the reason.

    With `deal`, a code and the next responses share one transaction.
    """
    checked = AnswerSerializer(data=entry)
    if not checked.is_valid():
        return {"refused": _("The server could not read this answer. Give it again.")}, None
    answer, user = checked.validated_data, member.user
    try:
        if answer["action"] == "skip":
            coding.skip(answer["id"], user=user)
        elif answer["action"] == "flag":
            coding.flag(answer["id"], user=user, comment=answer["comment"])
        else:
            with coding.answering(answer["id"], user, member) as turn:
                given = {name: answer.get(name) for name in ("code", "revision", "seconds", "guide_version", "page")}
                receipt = coding.take_code(turn, **given)
                dealt = Dealt(queue.top_up(member, size=DECK, within=turn.ledger), turn.ledger.codes) if deal else None
            return dict(ReceiptSerializer(receipt).data), dealt
    except OmethiError as error:
        return {"refused": str(error), "id": answer["id"]}, None
    except Http404:
        return {"refused": _("This response has been removed, or is no longer yours to code.")}, None
    return {}, None


def _what_stands(user: User, assignment_id: int) -> dict[str, Any]:
    """The response's text and the rater's saved code, for a page that knows neither."""
    own = Assignment.objects.filter(user=user, subsample__item__assessment__in=assessments_of(user))
    return dict(own.filter(pk=assignment_id).values("code", "revision", text=F("response__text")).first() or {})
