"""The administrator's page for backups."""

from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render

from scoring.models import Job
from scoring.services.archives.backups import delete_backup, start_backup
from scoring.views.access import administrators_only, user_of
from scoring.views.showing import refusals, row_with_id


@administrators_only
def backup(request: HttpRequest) -> HttpResponse:
    jobs = Job.objects.filter(kind=Job.Kind.BACKUP)
    if request.method == "POST":
        if "delete" not in request.POST:
            start_backup(actor=user_of(request))
        elif job := row_with_id(jobs, request.POST["delete"]):
            with refusals(request):
                delete_backup(job, actor=user_of(request))
        return redirect("backup")
    return render(request, "archives/backup.html", {"jobs": jobs})
