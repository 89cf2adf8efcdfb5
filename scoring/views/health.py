"""Tells a load balancer whether the site can serve."""

from django.contrib.auth.decorators import login_not_required
from django.db import Error
from django.http import HttpRequest, JsonResponse
from django.views.decorators.cache import never_cache

from scoring.models import Assessment


@login_not_required
@never_cache
def healthz(request: HttpRequest) -> JsonResponse:
    try:
        Assessment.objects.exists()
    except Error:
        return JsonResponse({"status": "the database does not answer"}, status=503)
    return JsonResponse({"status": "ok"})
