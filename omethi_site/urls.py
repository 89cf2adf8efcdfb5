"""The site's routes, gathered from its two apps."""

from django.urls import include, path

urlpatterns = [
    path("api/v1/", include("scoring.api.urls")),
    path("", include("scoring.views.urls")),
    path("", include("raters.urls")),
]
