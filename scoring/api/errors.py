"""Turns the errors that are meant for users into 400s."""

from typing import Any

from rest_framework.response import Response
from rest_framework.views import exception_handler

from scoring.errors import OmethiError


def handle(error: Exception, context: dict[str, Any]) -> Response | None:
    if isinstance(error, OmethiError):
        return Response({"detail": str(error)}, status=400)
    return exception_handler(error, context)
