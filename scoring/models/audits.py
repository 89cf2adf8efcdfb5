"""The blind audit of machine codes, and the times that it refuted them."""

from django.db import models
from django.db.models import Exists, OuterRef

from scoring.models.items import CascadeVersion, Subsample
from scoring.models.responses import SOURCES, Batch, Response


class AuditQuerySet(models.QuerySet["Audit"]):
    def sampled(self) -> "AuditQuerySet":
        """Those that are a random sample of their subsample's machine codes in their batch."""
        passed_over = Response.objects.filter(
            subsample=OuterRef("subsample"), batch=OuterRef("batch"), audit_draw__lt=OuterRef("draw")
        )
        return self.filter(~Exists(passed_over), discarded=False)

    def counted(self) -> "AuditQuerySet":
        """Those that figures rest on: they are sampled, and have their blind code."""
        return self.sampled().exclude(human_code="")


class Audit(models.Model):
    """The machine code of an audited response as it was when drawn, and the first blind code that a person gave it."""

    response = models.OneToOneField(Response, models.CASCADE, related_name="audit")
    subsample = models.ForeignKey(Subsample, models.CASCADE, related_name="audits")
    batch = models.ForeignKey(Batch, models.CASCADE, related_name="audits")
    code = models.CharField(max_length=50)
    source = models.CharField(max_length=12, choices=SOURCES)
    confidence = models.FloatField(null=True)
    version = models.ForeignKey(CascadeVersion, models.DO_NOTHING, related_name="+", db_index=False)
    draw = models.FloatField(default=0)
    drawn_at = models.DateTimeField(auto_now_add=True)
    human_code = models.CharField(max_length=50, blank=True)
    coded_at = models.DateTimeField(null=True)
    # The machine codes that it stood for were taken back, so it counts in no figure or test.
    discarded = models.BooleanField(db_default=False)

    objects = AuditQuerySet.as_manager()


class Refutation(models.Model):
    """A batch's audit refuted a subsample's machine codes, by themselves or with their whole pool."""

    batch = models.ForeignKey(Batch, models.CASCADE, related_name="refutations")
    subsample = models.ForeignKey(Subsample, models.CASCADE, related_name="refutations")
    whole_pool = models.BooleanField()
    audits = models.PositiveIntegerField()
    agreed = models.PositiveIntegerField()
    target = models.FloatField()
    # The machine codes that went back to people. Empty until the first have.
    returned = models.PositiveIntegerField(null=True)
    carried_out = models.BooleanField(default=False)
    created_at = models.DateTimeField()

    class Meta:
        ordering = ["id"]
