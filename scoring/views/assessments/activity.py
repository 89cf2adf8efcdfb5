"""The activity log."""

import re

from django.db.models import Q, QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render

from scoring.models import Activity, Member, Role, User
from scoring.views.access import administrators_only, requires
from scoring.views.showing import containing, page_of, search_term


@requires(Role.COORDINATOR)
def activity(request: HttpRequest, member: Member) -> HttpResponse:
    return _listing(request, member.assessment.activities.all())


@administrators_only
def all_activity(request: HttpRequest) -> HttpResponse:
    return _listing(request, Activity.objects.all())


def _listing(request: HttpRequest, entries: QuerySet[Activity]) -> HttpResponse:
    if search := search_term(request):
        named = User.objects.filter(username__iregex=f"^{re.escape(search)}$")
        entries = entries.filter(containing("summary", search) | containing("action", search) | Q(user__in=named))
    context = {"page": page_of(request, entries.select_related("user", "assessment"), 100), "search": search}
    return render(request, "activity/list.html", context)
