"""The routes of the coordinator's and the administrator's pages."""

from django.contrib.auth import views as auth
from django.contrib.auth.decorators import login_not_required
from django.urls import include, path
from django.views.generic import TemplateView
from django.views.i18n import set_language

from scoring.views import health

urlpatterns = [
    path("", TemplateView.as_view(template_name="base.html"), name="home"),
    path("healthz", health.healthz, name="healthz"),
    path("language/", login_not_required(set_language), name="set_language"),
    path("login/", auth.LoginView.as_view(template_name="accounts/login.html"), name="login"),
    path("logout/", auth.LogoutView.as_view(), name="logout"),
    path(
        "password/",
        auth.PasswordChangeView.as_view(template_name="accounts/password_change.html", success_url="/"),
        name="password_change",
    ),
    path("a/<slug:key>/", include("scoring.views.imports")),
    path("a/<slug:key>/", include("scoring.views.exports")),
    path("a/<slug:key>/studies/", include("scoring.views.studies")),
]
