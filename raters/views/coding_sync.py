"""The coding screen's one exchange with the server: its unsaved answers go in, and its next responses come out."""

import json
from typing import Any

from django.http import Http404, HttpRequest, HttpResponse, HttpResponseBadRequest, JsonResponse
from django.utils.crypto import salted_hmac
from django.utils.translation import gettext as _
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_POST
from rest_framework import serializers

from raters.api.serializers import AnswerSerializer, ReceiptSerializer, response_payload
from raters.models import Assignment
from raters.services.queue import assigning as queue
from raters.services.queue import coding
from raters.services.queue.guides import guide_of
from raters.services.queue.own_work import backlog
from scoring.errors import OmethiError
from scoring.models import Member, Role, User
from scoring.views.access import requires

DECK = 3
"""The response on screen and two behind it. More would keep responses from FLM and from other raters."""


class SyncSerializer(serializers.Serializer[Any]):
    owner = serializers.CharField()
    answers = serializers.ListField(child=serializers.DictField(), max_length=100)


def owner_of(user: User) -> str:
    """Names a user's unsaved answers in a browser, which other users and other installations may share."""
    return salted_hmac("raters.owner", f"{user.pk} {user.date_joined.timestamp():.0f}").hexdigest()[:16]


def card(assignment: Assignment) -> dict[str, Any]:
    own = {"subsample": assignment.subsample_id, "code": assignment.code, "revision": assignment.revision}
    return response_payload(assignment) | own


@never_cache
@require_POST
@requires(Role.RATER)
def sync(request: HttpRequest, member: Member) -> HttpResponse:
    try:
        body = SyncSerializer(data=json.loads(request.body))
    except ValueError:
        return HttpResponseBadRequest()
    if not body.is_valid():
        return HttpResponseBadRequest()
    if body.validated_data["owner"] != owner_of(member.user):
        # Somebody else has signed in on this browser. The answers wait there for their own rater.
        return HttpResponse(status=401)
    receipts = [_save(member.user, answer) for answer in body.validated_data["answers"]]
    deck = queue.top_up(member, size=DECK)
    subsamples = {assignment.subsample for assignment in deck}
    return JsonResponse(
        {
            "receipts": receipts,
            "cards": [card(assignment) for assignment in deck],
            "guides": {subsample.pk: guide_of(subsample).version for subsample in subsamples},
            "left": backlog([subsample.pk for subsample in subsamples]),
        }
    )


def _save(user: User, entry: dict[str, Any]) -> dict[str, Any]:
    """One refused answer must not hold up those behind it, so its receipt carries the reason."""
    checked = AnswerSerializer(data=entry)
    if not checked.is_valid():
        return {"refused": _("The server could not read this answer. Give it again.")}
    answer = checked.validated_data
    try:
        if answer["action"] == "skip":
            coding.skip(answer["id"], user=user)
        elif answer["action"] == "flag":
            coding.flag(answer["id"], user=user, comment=answer["comment"])
        else:
            given = {name: answer.get(name) for name in ("code", "revision", "seconds")}
            return dict(ReceiptSerializer(coding.give_code(answer["id"], user=user, **given)).data)
    except OmethiError as error:
        return {"refused": str(error)}
    except Http404:
        return {"refused": _("This response has been removed, or is no longer yours to code.")}
    return {}
