"""Loads an assessment and its objects for a page or a route, and checks the user's role in it."""

from collections.abc import Callable
from functools import wraps
from typing import Any, cast

from django.core.exceptions import PermissionDenied
from django.http import HttpRequest, HttpResponseBase
from django.shortcuts import get_object_or_404

from scoring.models import Batch, Member, Response, Role, Subsample, User
from scoring.services.accounts.access import may_create_assessments, membership

View = Callable[..., HttpResponseBase]


def user_of(request: HttpRequest) -> User:
    """The signed-in user; the middleware has turned everybody else away."""
    return cast(User, request.user)


def requires(role: Role) -> Callable[[View], View]:
    """Replace the URL's `key` by the user's `member`: 404 for a non-member, 403 for a lesser role."""

    def decorate(view: View) -> View:
        @wraps(view)
        def checked(request: HttpRequest, key: str, **arguments: Any) -> HttpResponseBase:
            member = membership(user_of(request), key, role)
            request.member = member  # type: ignore[attr-defined]  # The navigation reads it.
            return view(request, member, **arguments)

        return checked

    return decorate


def _only_for(allowed: Callable[[User], bool]) -> Callable[[View], View]:
    def decorate(view: View) -> View:
        @wraps(view)
        def checked(request: HttpRequest, **arguments: Any) -> HttpResponseBase:
            if not allowed(user_of(request)):
                raise PermissionDenied
            return view(request, **arguments)

        return checked

    return decorate


administrators_only = _only_for(lambda user: user.is_superuser)
founders_only = _only_for(may_create_assessments)
"""For pages that create an assessment."""


def batch_of(member: Member, pk: int) -> Batch:
    return get_object_or_404(member.assessment.batches.visible(), pk=pk)


def subsample_of(member: Member, pk: int) -> Subsample:
    return get_object_or_404(Subsample.objects.select_related("item"), item__assessment=member.assessment, pk=pk)


def response_of(member: Member, pk: int) -> Response:
    responses = Response.objects.visible().select_related("subsample__item", "batch__assessment")
    return get_object_or_404(responses, pk=pk, batch__assessment=member.assessment)
