"""Coding by REST. No rate limit applies: it would slow a fast rater."""

from drf_spectacular.utils import OpenApiResponse, extend_schema
from rest_framework.decorators import api_view, throttle_classes
from rest_framework.request import Request
from rest_framework.response import Response

from raters.api.serializers import CodeSerializer, LeaseSerializer, NextSerializer, ReceiptSerializer, lease_payload
from raters.services.queue.assigning import next_assignment
from raters.services.queue.coding import give_code
from raters.services.queue.leases import note_guide
from scoring.models import Role
from scoring.services.accounts.access import membership
from scoring.views.access import user_of


@extend_schema(
    operation_id="queue_next",
    tags=["coding"],
    request=NextSerializer,
    responses={200: LeaseSerializer, 204: OpenApiResponse(description="Nothing is free for this rater.")},
)
@api_view(["POST"])
@throttle_classes([])
def queue_next(request: Request, key: str) -> Response:
    """The rater's oldest open lease that `holding` does not list, or else a new one."""
    member = membership(user_of(request), key, Role.RATER)
    body = NextSerializer(data=request.data)
    body.is_valid(raise_exception=True)
    assignment = next_assignment(member, holding=set(body.validated_data["holding"]))
    if assignment is None:
        return Response(status=204)
    payload = lease_payload(assignment)
    note_guide(assignment, payload["guide_version"])
    return Response(payload)


@extend_schema(
    operation_id="assignment_code",
    tags=["coding"],
    request=CodeSerializer,
    responses={200: ReceiptSerializer, 400: OpenApiResponse(description="An unknown code, or a closed batch.")},
)
@api_view(["POST"])
@throttle_classes([])
def assignment_code(request: Request, pk: int) -> Response:
    """Give or correct the code of one's own assignment. The same request again changes nothing."""
    body = CodeSerializer(data=request.data)
    body.is_valid(raise_exception=True)
    return Response(ReceiptSerializer(give_code(pk, user=user_of(request), **body.validated_data)).data)
