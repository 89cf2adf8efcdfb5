"""Background work. The row is the truth; Celery only carries its id."""

from pathlib import Path

from django.conf import settings
from django.db import models
from django.db.models import Q
from django.utils.translation import gettext_lazy as _

from scoring.models.accounts import User
from scoring.models.assessments import Assessment


class Job(models.Model):
    class Kind(models.TextChoices):
        SCORE = "score", _("Train and route")
        POOL = "pool", _("Pool the evidence")
        VERDICT = "verdict", _("Read the audits")
        COPIES = "copies", _("Find copies in the history")
        FINE_TUNE = "fine_tune", _("Fine-tune")
        REFERENCE = "reference", _("Train the reference grader")
        TRY_TEXT = "try_text", _("Try a text")
        GROUP = "group", _("Group by meaning")
        IMPORT = "import", _("Import")
        EXPORT = "export", _("Export")
        STUDY = "study", _("Study")
        ARCHIVE = "archive", _("Archive")
        UNARCHIVE = "unarchive", _("Open an archive")
        BACKUP = "backup", _("Backup")

    class State(models.TextChoices):
        QUEUED = "queued", _("Queued")
        RUNNING = "running", _("Running")
        DONE = "done", _("Done")
        FAILED = "failed", _("Failed")
        CANCELLED = "cancelled", _("Cancelled")

    assessment = models.ForeignKey(Assessment, models.CASCADE, null=True, related_name="jobs")
    kind = models.CharField(max_length=20, choices=Kind)
    # Jobs of one kind and target run one at a time.
    target = models.CharField(max_length=100)
    title = models.CharField(max_length=300, blank=True)
    params = models.JSONField(default=dict)
    queue = models.CharField(max_length=10)
    priority = models.IntegerField(default=0)
    created_by = models.ForeignKey(User, models.PROTECT, null=True, related_name="+")

    state = models.CharField(max_length=10, choices=State, default=State.QUEUED)
    progress = models.FloatField(default=0)
    message = models.TextField(blank=True)
    error = models.TextField(blank=True)
    result = models.JSONField(default=dict)
    attempts = models.PositiveSmallIntegerField(default=0)
    cancelling = models.BooleanField(default=False)
    process = models.CharField(max_length=300, blank=True)

    created_at = models.DateTimeField(auto_now_add=True)
    sent_at = models.DateTimeField(null=True)
    started_at = models.DateTimeField(null=True)
    beat_at = models.DateTimeField(null=True)
    finished_at = models.DateTimeField(null=True)

    class Meta:
        ordering = ["-id"]
        constraints = [
            models.UniqueConstraint(name="one_running_job", fields=["kind", "target"], condition=Q(state="running"))
        ]
        indexes = [
            models.Index(name="job_due", fields=["state", "queue", "-priority", "id"]),
            models.Index(name="job_target", fields=["kind", "target"]),
        ]

    @property
    def active(self) -> bool:
        return self.state in (Job.State.QUEUED, Job.State.RUNNING)

    @property
    def folder(self) -> Path:
        """Where its files go."""
        return Path(settings.OMETHI_HOME) / "jobs" / str(self.pk)

    @property
    def file(self) -> Path | None:
        """The file that it made, while that is kept."""
        path = self.folder / self.result.get("file", "")
        return path if self.state == Job.State.DONE and path.is_file() else None


class Worker(models.Model):
    """A process that takes jobs from a queue, as last seen."""

    process = models.CharField(max_length=300)
    queue = models.CharField(max_length=10)
    beat_at = models.DateTimeField()

    class Meta:
        constraints = [models.UniqueConstraint(name="one_worker", fields=["process", "queue"])]
