"""The routes of the human component."""

from django.urls import URLPattern, URLResolver, include, path

from raters.api import views as api
from raters.views import coding, coding_sync

urlpatterns: list[URLPattern | URLResolver] = [
    path("api/v1/assessments/<slug:key>/queue/next/", api.queue_next, name="api_queue_next"),
    path("api/v1/assignments/<int:pk>/code/", api.assignment_code, name="api_assignment_code"),
    path("a/<slug:key>/coding/", coding.screen, name="coding"),
    path("a/<slug:key>/coding/pages/", coding.pages, name="coding_pages"),
    path("a/<slug:key>/coding/sync/", coding_sync.sync, name="coding_sync"),
    path("a/<slug:key>/coding/idle/", coding.idle, name="coding_idle"),
    path("a/<slug:key>/coding/replies/", coding.replies, name="coding_replies"),
    path("a/<slug:key>/coding/items/", coding.items, name="coding_items"),
    path("a/<slug:key>/coding/guide/<int:pk>/", coding.guide, name="coding_guide"),
    path("a/<slug:key>/coding/switch/<int:pk>/", coding.switch, name="coding_switch"),
    path("a/<slug:key>/", include("raters.views.leads.urls")),
]
