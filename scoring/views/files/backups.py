"""The administrator's page for backups."""

from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import path

from scoring.models import Job
from scoring.services.archives.backups import start_backup
from scoring.views.access import administrators_only, user_of


@administrators_only
def backup(request: HttpRequest) -> HttpResponse:
    if request.method == "POST":
        start_backup(actor=user_of(request))
        return redirect("backup")
    return render(request, "archives/backup.html", {"jobs": Job.objects.filter(kind=Job.Kind.BACKUP)[:10]})


urlpatterns = [path("backup/", backup, name="backup")]
