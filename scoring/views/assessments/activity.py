"""The activity log."""

from django.db.models import Q, QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render

from scoring.models import Activity, Member, Role
from scoring.views.access import administrators_only, requires
from scoring.views.showing import page_of, search_term


@requires(Role.COORDINATOR)
def activity(request: HttpRequest, member: Member) -> HttpResponse:
    return _listing(request, member.assessment.activities.all())


@administrators_only
def all_activity(request: HttpRequest) -> HttpResponse:
    return _listing(request, Activity.objects.all())


def _listing(request: HttpRequest, entries: QuerySet[Activity]) -> HttpResponse:
    if search := search_term(request):
        entries = entries.filter(
            Q(summary__icontains=search) | Q(action__icontains=search) | Q(user__username__iexact=search)
        )
    context = {"page": page_of(request, entries.select_related("user", "assessment"), 100), "search": search}
    return render(request, "activity/list.html", context)
