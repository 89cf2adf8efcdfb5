"""The logged changes to the codes of closed batches."""

from django.db import models

from scoring.models.accounts import User
from scoring.models.responses import SOURCES, Batch, Response


class Amendment(models.Model):
    """A response's first amendment holds its state at closing. It is no rating, so no measure of agreement sees it."""

    response = models.ForeignKey(Response, models.CASCADE, related_name="amendments")
    batch = models.ForeignKey(Batch, models.CASCADE, related_name="amendments")
    code = models.CharField(max_length=50)
    old_code = models.CharField(max_length=50, blank=True)
    old_source = models.CharField(max_length=12, choices=SOURCES, blank=True)
    # The response's other columns that it changed, with their values before.
    replaced = models.JSONField(default=dict)
    # It may name a student, so it goes with the response and never into the activity log.
    reason = models.TextField()
    user = models.ForeignKey(User, models.PROTECT, related_name="+")
    created_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        ordering = ["id"]

    @property
    def before(self) -> dict[str, object]:
        return {"code": self.old_code, "source": self.old_source, **self.replaced}
