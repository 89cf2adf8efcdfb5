"""Counts that let dashboards answer without reading responses."""

from django.db import models

from scoring.models.assessments import Assessment
from scoring.models.items import Subsample
from scoring.models.responses import REASONS, SOURCES, Batch


class Tally(models.Model):
    """How many responses are in one state. It changes in the same transaction as they do."""

    subsample = models.ForeignKey(Subsample, models.CASCADE, related_name="tallies", db_index=False)
    batch = models.ForeignKey(Batch, models.CASCADE, related_name="tallies")
    imported = models.BooleanField()
    source = models.CharField(max_length=12, choices=SOURCES, blank=True)
    reason = models.CharField(max_length=12, choices=REASONS, blank=True)
    count = models.IntegerField(default=0)
    audited = models.IntegerField(default=0)
    second_codings = models.IntegerField(default=0)
    codes_owed = models.IntegerField(default=0)

    class Meta:
        constraints = [
            models.UniqueConstraint(name="one_tally", fields=["subsample", "batch", "imported", "source", "reason"])
        ]


class EffortSnapshot(models.Model):
    """An assessment's figures at the end of an hour in which they changed."""

    assessment = models.ForeignKey(Assessment, models.CASCADE, related_name="snapshots")
    hour = models.DateTimeField()
    effort_reduction = models.FloatField(null=True)
    net_effort_reduction = models.FloatField(null=True)
    backlog = models.IntegerField()

    class Meta:
        ordering = ["hour"]
        constraints = [models.UniqueConstraint(name="one_snapshot_per_hour", fields=["assessment", "hour"])]
