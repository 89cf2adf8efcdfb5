"""The routes of the coordinator's and the administrator's pages."""

from django.contrib.auth.decorators import login_not_required
from django.contrib.auth.views import LogoutView
from django.urls import include, path
from django.views.i18n import set_language

from scoring.views import health, jobs
from scoring.views.accounts import members, users
from scoring.views.assessments import (
    activity,
    batches,
    fairness,
    home,
    item_list,
    item_statistics,
    items,
    non_attempts,
    overview,
    responses,
    settings,
    subsamples,
)

assessment_pages = [
    path("", overview.assessment, name="assessment"),
    path("fairness/", fairness.fairness, name="fairness"),
    path("fairness/spellings/", fairness.spellings, name="spellings"),
    path("subsamples/switch/", subsamples.switch_all, name="switch_all"),
    path("batches/<int:pk>/close/", batches.close_batch, name="close_batch"),
    path("items/", item_list.items, name="items"),
    path("items/non-attempts/", non_attempts.non_attempts, name="non_attempts"),
    path("items/scale/", items.scale, name="scale"),
    path("items/<int:pk>/", items.item, name="item"),
    path("items/<int:pk>/statistics/", item_statistics.statistics, name="item_statistics"),
    path("items/<int:pk>/stimulus/", items.stimulus, name="stimulus"),
    path("items/<int:pk>/codes/new/", items.new_code, name="new_code"),
    path("items/<int:pk>/codes/<int:code_pk>/", items.code, name="item_code"),
    path("items/subsamples/<int:pk>/", subsamples.subsample, name="subsample"),
    path("items/subsamples/<int:pk>/guide/", items.wording, name="wording"),
    path("items/subsamples/<int:pk>/switch/", subsamples.switch, name="subsample_switch"),
    path("items/subsamples/<int:pk>/versions/<int:number>/", subsamples.roll_back, name="roll_back"),
    path("items/subsamples/<int:pk>/try/", subsamples.try_text, name="try_text"),
    path("items/tried/<int:pk>/", subsamples.tried_text, name="tried_text"),
    path("responses/", responses.responses, name="responses"),
    path("responses/send-back/", responses.send_back, name="send_back"),
    path("responses/amend/", responses.amend, name="amend"),
    path("responses/<int:pk>/", responses.response, name="response"),
    path("settings/", settings.settings, name="settings"),
    path("settings/floors/", settings.floors, name="floors"),
    path("settings/humans/", settings.humans, name="human_agreement"),
    path("settings/history/", settings.history, name="history"),
    path("settings/erase/", settings.erase, name="erase"),
    path("activity/", activity.activity, name="activity"),
    path("members/", members.members, name="members"),
    path("members/plan/", members.plan, name="plan"),
    path("members/<int:pk>/", members.edit_member, name="member"),
    path("members/<int:pk>/link/", members.member_link, name="member_link"),
    path("members/<int:pk>/remove/", members.member_remove, name="member_remove"),
    path("jobs/", jobs.jobs, name="jobs"),
]

urlpatterns = [
    path("", home.home, name="home"),
    path("new/", home.new_assessment, name="new_assessment"),
    path("activity/", activity.all_activity, name="all_activity"),
    path("healthz", health.healthz, name="healthz"),
    path("language/", login_not_required(set_language), name="set_language"),
    path("login/", users.SignIn.as_view(), name="login"),
    path("logout/", login_not_required(LogoutView.as_view()), name="logout"),
    path("password/", users.ChangePassword.as_view(), name="password_change"),
    path("welcome/<slug:secret>/", users.invitation, name="invitation"),
    path("users/", users.users, name="users"),
    path("users/<int:pk>/", users.change_user, name="change_user"),
    path("jobs/", jobs.all_jobs, name="all_jobs"),
    path("jobs/<int:pk>/progress/", jobs.job_progress, name="job_progress"),
    path("jobs/<int:pk>/cancel/", jobs.job_cancel, name="job_cancel"),
    path("jobs/<int:pk>/retry/", jobs.job_retry, name="job_retry"),
    path("jobs/<int:pk>/download/", jobs.job_download, name="job_download"),
    path("a/<slug:key>/", include(assessment_pages)),
    path("a/<slug:key>/", include("scoring.views.files.imports")),
    path("a/<slug:key>/", include("scoring.views.files.exports")),
    path("a/<slug:key>/studies/", include("scoring.views.studies")),
    path("", include("scoring.views.accounts.programs")),
    path("", include("scoring.views.files.archives")),
    path("", include("scoring.views.files.backups")),
]
