"""Sets raters' flags among the other events in a response's history."""

from operator import itemgetter
from typing import Any

from django import template

from raters.models import Flag
from scoring.models import Response

register = template.Library()


@register.filter
def with_flags(history: list[dict[str, Any]], response: Response) -> list[dict[str, Any]]:
    flags = list(Flag.objects.filter(assignment__response=response).select_related("assignment__user", "resolved_by"))
    raised = [{"at": flag.created_at, "flag": flag} for flag in flags]
    closed = [{"at": flag.resolved_at, "closed_flag": flag} for flag in flags if flag.resolved_at]
    return sorted([*history, *raised, *closed], key=itemgetter("at"))
