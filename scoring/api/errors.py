"""Turns the errors that are meant for users into 400s."""

from typing import Any

from django.core.exceptions import RequestDataTooBig
from rest_framework.response import Response
from rest_framework.views import exception_handler

from scoring.errors import OmethiError
from scoring.tables.problems import BadRows
from scoring.tables.questions import Unanswered


def handle(error: Exception, context: dict[str, Any]) -> Response | None:
    if isinstance(error, BadRows):
        detail = f"{error.count} of the rows cannot be taken, so nothing was changed."
        return Response({"detail": detail, "problems": error.to_json()}, status=400)
    if isinstance(error, Unanswered):
        return Response({"detail": str(error), "questions": error.to_json()}, status=400)
    if isinstance(error, OmethiError):
        return Response({"detail": str(error)}, status=400)
    if isinstance(error, RecursionError):
        return Response({"detail": "The JSON is nested too deeply."}, status=400)
    if isinstance(error, RequestDataTooBig):
        return Response({"detail": "The request is too large. Post fewer rows, or upload a file."}, status=413)
    return exception_handler(error, context)
