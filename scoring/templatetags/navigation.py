"""The site's one navigation, cut to what the user's role may open."""

from typing import Any

from django import template
from django.http import HttpRequest
from django.urls import reverse
from django.utils.translation import gettext_lazy as _

from scoring.models import Role

register = template.Library()

ASSESSMENT_PAGES = (
    (
        "",
        (
            (_("Overview"), "assessment", Role.LEAD),
            (_("Items"), "items", Role.LEAD),
            (_("Responses"), "responses", Role.LEAD),
            (_("Fairness"), "fairness", Role.COORDINATOR),
        ),
    ),
    (
        _("Coding centre"),
        (
            (_("Coding"), "coding", Role.LEAD),
            (_("Review"), "review", Role.LEAD),
            (_("Raters"), "rater_monitor", Role.LEAD),
            (_("Exemplars"), "exemplars", Role.LEAD),
        ),
    ),
    (
        _("Files"),
        (
            (_("Imports"), "imports", Role.COORDINATOR),
            (_("Exports"), "exports", Role.COORDINATOR),
            (_("Studies"), "studies", Role.COORDINATOR),
            (_("Archive"), "archive", Role.COORDINATOR),
        ),
    ),
    (
        _("Manage"),
        (
            (_("Members"), "members", Role.COORDINATOR),
            (_("Settings"), "settings", Role.COORDINATOR),
            (_("Jobs"), "jobs", Role.COORDINATOR),
            (_("Activity log"), "activity", Role.COORDINATOR),
        ),
    ),
)
ADMINISTRATOR_PAGES = (
    (_("Assessments"), "home"),
    (_("Users"), "users"),
    (_("Jobs"), "all_jobs"),
    (_("Activity log"), "all_activity"),
    (_("Backup"), "backup"),
    (_("API"), "api_docs"),
)


@register.inclusion_tag("partials/sidebar.html", takes_context=True)
def sidebar(context: template.Context) -> dict[str, Any]:
    request = context.get("request")
    if request is None:
        return {}
    groups = [(heading, links) for heading, links in _groups(request) if links]
    above = [path for _heading, links in groups for _label, path in links if request.path.startswith(path)]
    return {"groups": groups, "current": max(above, key=len, default="")}


def _groups(request: HttpRequest) -> list[tuple[Any, list[tuple[Any, str]]]]:
    if member := getattr(request, "member", None):
        held, key = Role.values[: Role.values.index(member.role) + 1], member.assessment.key
        return [
            (heading, [(label, reverse(name, args=[key])) for label, name, role in pages if role in held])
            for heading, pages in ASSESSMENT_PAGES
        ]
    if getattr(getattr(request, "user", None), "is_superuser", False):
        return [("", [(label, reverse(name)) for label, name in ADMINISTRATOR_PAGES])]
    return []
