"""Responses, and the record of how each got its code."""

from datetime import datetime
from typing import Any

from django.db import models
from django.db.models import Count, F, OuterRef, Q, Subquery
from django.db.models.functions import Coalesce, Now

from scoring.cascade.records import COMPONENTS, HUMAN_SOURCES, Reason, Source
from scoring.models.accounts import User
from scoring.models.assessments import Assessment
from scoring.models.items import CascadeVersion, Code, Subsample

SOURCES = [(source.value, source.value) for source in Source]
REASONS = [(reason.value, reason.value) for reason in Reason]


class BatchQuerySet(models.QuerySet["Batch"]):
    def visible(self) -> "BatchQuerySet":
        return self.exclude(state=Batch.State.LOADING)


class Batch(models.Model):
    """One import. No reader sees it while it loads, and once it is closed, its codes change only by amendment."""

    class State(models.TextChoices):
        LOADING = "loading"
        OPEN = "open"
        CLOSED = "closed"

    assessment = models.ForeignKey(Assessment, models.CASCADE, related_name="batches")
    name = models.CharField(max_length=255)
    state = models.CharField(max_length=10, choices=State, default=State.LOADING)
    file_name = models.CharField(max_length=255, blank=True)
    file_hash = models.CharField(max_length=64, blank=True)
    mapping = models.JSONField(default=dict)
    created_by = models.ForeignKey(User, models.PROTECT, null=True, related_name="+")
    created_at = models.DateTimeField(auto_now_add=True)
    closed_at = models.DateTimeField(null=True)
    settings_at_close = models.JSONField(default=dict)
    verdicts_at_close = models.JSONField(default=list)
    # Its responses have sampling weights, so one without is left out of means.
    weighted = models.BooleanField(db_default=False, default=False)

    objects = BatchQuerySet.as_manager()

    class Meta:
        ordering = ["id"]

    def __str__(self) -> str:
        return self.name

    @property
    def settings(self) -> Assessment:
        """Those that it answers to: today's while it is open, and afterwards those that it was closed under."""
        return Assessment(**self.settings_at_close) if self.settings_at_close else self.assessment


class ResponseQuerySet(models.QuerySet["Response"]):
    def visible(self) -> "ResponseQuerySet":
        return self.exclude(batch__state=Batch.State.LOADING)

    def open(self) -> "ResponseQuerySet":
        return self.filter(batch__state=Batch.State.OPEN)

    def voting(self) -> models.QuerySet[Any]:
        """Those whose code may enter a match pool or a training set, with that code as `vote`.

        A closed batch keeps a code that was merged away, and votes for the one that it was merged into.
        """
        merged = Code.objects.filter(item=OuterRef("subsample__item"), value=OuterRef("code"), retired=True)
        voters = self.visible().filter(source__in=HUMAN_SOURCES, excluded=False, disputed=False)
        return voters.annotate(vote=Coalesce(Subquery(merged.order_by().values("merged_into")), "code"))

    def votes(self) -> "models.QuerySet[Response, tuple[str, int]]":
        """Each code with its votes, commonest first. A decision on many responses is one vote."""
        count = Count("pk", filter=Q(page=None)) + Count("page", distinct=True)
        return self.voting().values_list("vote").annotate(count=count).order_by("-count", "vote")

    def differing(self) -> "ResponseQuerySet":
        """Those whose single rater gave another code than the machine, and on which no lead has ruled."""
        alone = self.filter(source=Source.RATER, reason="", codings=1, audit__isnull=False)
        return alone.exclude(code=F("audit__code"))

    def free(self, now: datetime) -> "ResponseQuerySet":
        """Those that a rater may be given."""
        return self.open().filter(Q(leased_until=None) | Q(leased_until__lte=now), wanted__gt=0)


class Response(models.Model):
    """A student's text. After its import, only `services.ledger` writes the columns from `match_key` on."""

    subsample = models.ForeignKey(Subsample, models.PROTECT, related_name="responses", db_index=False)
    batch = models.ForeignKey(Batch, models.PROTECT, related_name="responses")
    external_id = models.CharField(max_length=255)
    person_id = models.CharField(max_length=255, blank=True, db_default="")
    text = models.TextField(blank=True)
    context = models.TextField(blank=True, db_default="")
    subgroups = models.JSONField(null=True)
    sampling_weight = models.FloatField(null=True)
    draw = models.FloatField()
    # It arrived with a human code.
    imported = models.BooleanField(db_default=False)
    # It arrived with another site's machine code, which has no version here and stands until one decides it.
    carried = models.BooleanField(db_default=False)
    # The `external_id` of the response in its subsample that it repeats. A copy is excluded while that one is here.
    copy_of = models.CharField(max_length=255, blank=True, db_default="")

    match_key = models.CharField(max_length=32, blank=True, db_default="")
    code = models.CharField(max_length=50, blank=True, db_default="")
    source = models.CharField(max_length=12, choices=SOURCES, blank=True, db_default="")
    reason = models.CharField(max_length=12, choices=REASONS, blank=True, db_default="")
    confidence = models.FloatField(null=True)
    version = models.ForeignKey(CascadeVersion, models.DO_NOTHING, null=True, related_name="+", db_index=False)
    # How many more raters should code it, and its place in their queue.
    wanted = models.PositiveSmallIntegerField(db_default=0)
    rank = models.FloatField(db_default=0.0)
    # Until then it belongs to the rater who has an open assignment for it.
    leased_until = models.DateTimeField(null=True)
    raters_needed = models.PositiveSmallIntegerField(db_default=1)
    # Raters' live ratings that were given on this site. A lead's ruling is none.
    codings = models.PositiveSmallIntegerField(db_default=0)
    # Its raters disagree, and a lead has yet to settle it.
    disputed = models.BooleanField(db_default=False)
    flagged = models.BooleanField(db_default=False)
    # It has an audit that was not discarded.
    audited = models.BooleanField(db_default=False)
    # Set while a machine code stands, or stood at closing. The lowest are audited first.
    audit_draw = models.FloatField(null=True)
    in_sample = models.BooleanField(db_default=False)
    # Its code stands, but teaches nothing.
    excluded = models.BooleanField(db_default=False)
    # It was excluded for its own sake, so a random sample without it would be biased.
    still_evidence = models.BooleanField(db_default=False)
    # It is an anchor, so it stays excluded whichever code it is given.
    never_teaches = models.BooleanField(db_default=False)
    # Shared by the responses that one decision coded together. From then on it is in no sample, whatever codes it.
    page = models.BigIntegerField(null=True)

    objects = ResponseQuerySet.as_manager()

    class Meta:
        constraints = [
            models.UniqueConstraint(name="one_response_per_id", fields=["subsample", "external_id"]),
            models.CheckConstraint(
                name="code_has_a_source", condition=Q(code="", source="") | (~Q(code="") & ~Q(source=""))
            ),
            models.CheckConstraint(
                name="machine_code_has_a_version",
                condition=~Q(source__in=[source.value for source in COMPONENTS])
                | Q(version__isnull=False)
                | Q(carried=True),
            ),
        ]
        indexes = [
            models.Index(name="response_group", fields=["subsample", "match_key", "source", "code"]),
            models.Index(name="response_person", fields=["subsample", "batch", "person_id"]),
            models.Index(name="response_queue", fields=["subsample", "rank"], condition=Q(wanted__gt=0)),
            models.Index(
                name="response_audit_order",
                fields=["subsample", "batch", "audit_draw"],
                condition=Q(audit_draw__isnull=False),
            ),
            models.Index(name="response_disputed", fields=["subsample"], condition=Q(disputed=True)),
            models.Index(name="response_flagged", fields=["subsample"], condition=Q(flagged=True)),
        ]


class Purpose(models.TextChoices):
    """Why a rating was asked for. Every rater of a response after the first gives a `second`."""

    IMPORTED = "imported"
    CODING = "coding"
    CALIBRATION = "calibration"
    AUDIT = "audit"
    RELIABILITY = "reliability"
    SECOND = "second"
    ADJUDICATION = "adjudication"
    GROUP = "group"


class Rating(models.Model):
    """One person's code for one response. A correction withdraws it and adds another. History has no user."""

    response = models.ForeignKey(Response, models.CASCADE, related_name="ratings")
    user = models.ForeignKey(User, models.PROTECT, null=True, related_name="ratings", db_index=False)
    rater_name = models.CharField(max_length=255, blank=True, db_default="")
    code = models.CharField(max_length=50)
    purpose = models.CharField(max_length=12, choices=Purpose)
    seconds = models.FloatField(null=True)
    created_at = models.DateTimeField(db_default=Now())
    withdrawn_at = models.DateTimeField(null=True)
    # Reliability, audits and evidence use it, whatever a lead does later. A rater's own correction takes its place.
    first_blind = models.BooleanField(db_default=True)
    # The number of the guide that it was given under. History has none.
    guide_version = models.PositiveIntegerField(null=True)
    # The code as it was given, if a merge has renamed it since.
    merged_from = models.CharField(max_length=50, blank=True, db_default="")

    class Meta:
        constraints = [
            models.UniqueConstraint(
                name="one_live_rating",
                fields=["user", "response", "purpose"],
                condition=Q(withdrawn_at=None, user__isnull=False),
            )
        ]
        indexes = [models.Index(name="rating_by_user", fields=["user", "created_at"], condition=Q(user__isnull=False))]


class Decision(models.Model):
    """A change of a response's code, source or deferral reason. Before its first, a response is `untrained`."""

    response = models.ForeignKey(Response, models.CASCADE, related_name="decisions")
    code = models.CharField(max_length=50, blank=True, db_default="")
    source = models.CharField(max_length=12, choices=SOURCES, blank=True, db_default="")
    reason = models.CharField(max_length=12, choices=REASONS, blank=True, db_default="")
    confidence = models.FloatField(null=True)
    version = models.ForeignKey(CascadeVersion, models.DO_NOTHING, null=True, related_name="+", db_index=False)
    # Ratings go only with their response. Checking the key would scan this table for each one that is erased.
    rating = models.ForeignKey(
        Rating, models.DO_NOTHING, null=True, related_name="+", db_index=False, db_constraint=False
    )
    evidence = models.JSONField(null=True)
    created_at = models.DateTimeField(db_default=Now())

    class Meta:
        ordering = ["id"]
