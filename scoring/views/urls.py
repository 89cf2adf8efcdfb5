"""The routes of the coordinator's and the administrator's pages."""

from django.contrib.auth.decorators import login_not_required
from django.contrib.auth.views import LogoutView
from django.urls import include, path
from django.views.generic import TemplateView
from django.views.i18n import set_language

from scoring.views import accounts, health, jobs, members

assessment_pages = [
    path("members/", members.members, name="members"),
    path("members/plan/", members.plan, name="plan"),
    path("members/<int:pk>/", members.edit_member, name="member"),
    path("members/<int:pk>/link/", members.member_link, name="member_link"),
    path("members/<int:pk>/remove/", members.member_remove, name="member_remove"),
    path("jobs/", jobs.jobs, name="jobs"),
    path("jobs/<int:pk>/", jobs.job, name="job"),
]

urlpatterns = [
    path("", TemplateView.as_view(template_name="base.html"), name="home"),
    path("healthz", health.healthz, name="healthz"),
    path("language/", login_not_required(set_language), name="set_language"),
    path("login/", accounts.SignIn.as_view(), name="login"),
    path("logout/", LogoutView.as_view(), name="logout"),
    path("password/", accounts.ChangePassword.as_view(), name="password_change"),
    path("welcome/<slug:secret>/", accounts.invitation, name="invitation"),
    path("users/", accounts.users, name="users"),
    path("users/<int:pk>/", accounts.change_user, name="change_user"),
    path("jobs/", jobs.all_jobs, name="all_jobs"),
    path("jobs/<int:pk>/progress/", jobs.job_progress, name="job_progress"),
    path("jobs/<int:pk>/cancel/", jobs.job_cancel, name="job_cancel"),
    path("jobs/<int:pk>/retry/", jobs.job_retry, name="job_retry"),
    path("jobs/<int:pk>/download/", jobs.job_download, name="job_download"),
    path("a/<slug:key>/", include(assessment_pages)),
    path("a/<slug:key>/", include("scoring.views.imports")),
    path("a/<slug:key>/", include("scoring.views.exports")),
    path("a/<slug:key>/studies/", include("scoring.views.studies")),
    path("", include("scoring.views.programs")),
    path("", include("scoring.views.archives")),
    path("", include("scoring.views.backups")),
]
