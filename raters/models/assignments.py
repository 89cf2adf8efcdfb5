"""Who holds which response, what they answered, and what they asked a lead."""

from datetime import timedelta

from django.db import models
from django.db.models import Q
from django.utils import timezone

from raters.models.qualification import Exemplar
from scoring.models import Member, Rating, Response, Subsample, User

SKIP = timedelta(minutes=10)
"""How long a skipped response stays away from its rater, unless they run out of others."""


class Seat(models.Model):
    """The subsample that a rater is working on."""

    member = models.OneToOneField(Member, models.CASCADE, related_name="seat")
    subsample = models.ForeignKey(Subsample, models.CASCADE, related_name="seats")
    # They may be given responses that no cascade has seen: nothing else was free, or they chose this subsample.
    takes_unrouted = models.BooleanField(default=False)
    seen_at = models.DateTimeField()


class Assignment(models.Model):
    """One response leased to one rater. The code of a `live` one becomes a rating; every other kind's stays here.

    A live one's lease runs until its response's `leased_until`. The others keep no rater waiting, and never expire.
    """

    class Kind(models.TextChoices):
        LIVE = "live"
        PRACTICE = "practice"
        QUALIFYING = "qualifying"
        CHECK = "check"
        ANCHOR = "anchor"
        PILOT = "pilot"

    class State(models.TextChoices):
        OPEN = "open"
        CODED = "coded"
        SKIPPED = "skipped"
        FLAGGED = "flagged"
        # It expired or was given back. A code for it still counts.
        LAPSED = "lapsed"

    user = models.ForeignKey(User, models.PROTECT, related_name="assignments", db_index=False)
    response = models.ForeignKey(Response, models.CASCADE, related_name="assignments", db_index=False)
    # Whose guide the rater had. An exemplar for all languages may come from another subsample of the item.
    subsample = models.ForeignKey(Subsample, models.CASCADE, related_name="assignments", db_index=False)
    kind = models.CharField(max_length=10, choices=Kind, default=Kind.LIVE)
    state = models.CharField(max_length=10, choices=State, default=State.OPEN)
    match_key = models.CharField(max_length=32, blank=True)
    leased_at = models.DateTimeField(default=timezone.now)
    skipped_at = models.DateTimeField(null=True)
    # Shared by those that were dealt together: the id of their first response.
    page = models.BigIntegerField(null=True)

    code = models.CharField(max_length=50, blank=True)
    # With `revision`, these tell a replayed request from a correction.
    earlier_codes = models.JSONField(default=list)
    revision = models.PositiveIntegerField(default=0)
    coded_at = models.DateTimeField(null=True)
    seconds = models.FloatField(null=True)
    guide_version = models.CharField(max_length=16, blank=True)
    # Ratings go only with their response, which takes this row too.
    rating = models.ForeignKey(
        Rating, models.DO_NOTHING, null=True, related_name="+", db_index=False, db_constraint=False
    )

    exemplar = models.ForeignKey(Exemplar, models.CASCADE, null=True, related_name="answers", db_index=False)
    attempt = models.PositiveSmallIntegerField(default=0)
    # Whether `code` is the exemplar's; empty until it is answered, and for an anchor without a code.
    correct = models.BooleanField(null=True)

    # A lead's words to this rater, with a ruling or in answer to their flag.
    reply = models.TextField(blank=True)
    reply_read_at = models.DateTimeField(null=True)

    class Meta:
        constraints = [
            models.UniqueConstraint(name="one_open_lease", fields=["response"], condition=Q(state="open", kind="live")),
            models.UniqueConstraint(
                name="one_answer_per_attempt",
                fields=["exemplar", "user", "kind", "attempt"],
                condition=Q(exemplar__isnull=False),
            ),
            models.CheckConstraint(
                name="only_live_work_is_rated",
                condition=Q(kind="live", exemplar=None) | (~Q(kind="live") & Q(exemplar__isnull=False, rating=None)),
            ),
        ]
        indexes = [
            models.Index(name="assignment_response", fields=["response", "user"]),
            models.Index(name="assignment_by_user", fields=["user", "state", "coded_at"]),
            models.Index(name="assignment_group", fields=["subsample", "match_key"]),
            models.Index(name="assignment_answers", fields=["user", "subsample"], condition=Q(exemplar__isnull=False)),
        ]


class Flag(models.Model):
    """A rater's question about a response, open until a lead answers it or the rater codes the response."""

    assignment = models.OneToOneField(Assignment, models.CASCADE, related_name="flag")
    comment = models.TextField(blank=True)
    created_at = models.DateTimeField(auto_now_add=True)
    resolved_at = models.DateTimeField(null=True)
    resolved_by = models.ForeignKey(User, models.PROTECT, null=True, related_name="+")

    class Meta:
        ordering = ["id"]
