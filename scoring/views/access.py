"""Loads an assessment for a page or a route, and checks the user's role in it."""

from collections.abc import Callable
from functools import wraps
from typing import Any, cast

from django.core.exceptions import PermissionDenied
from django.http import HttpRequest, HttpResponseBase

from scoring.models import Role, User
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


def administrators_only(view: View) -> View:
    @wraps(view)
    def checked(request: HttpRequest, **arguments: Any) -> HttpResponseBase:
        if not user_of(request).is_superuser:
            raise PermissionDenied
        return view(request, **arguments)

    return checked


def founders_only(view: View) -> View:
    """For pages that create an assessment."""

    @wraps(view)
    def checked(request: HttpRequest, **arguments: Any) -> HttpResponseBase:
        if not may_create_assessments(user_of(request)):
            raise PermissionDenied
        return view(request, **arguments)

    return checked
