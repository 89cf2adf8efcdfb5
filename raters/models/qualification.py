"""Responses whose code is known, and what they show of each rater."""

from django.db import models
from django.db.models import F, Q
from django.utils.translation import gettext_lazy as _

from scoring.models import Item, Response, User


class Exemplar(models.Model):
    """A response that a lead has set aside for every rater of its item. Answers to it are never ratings."""

    class Use(models.TextChoices):
        PRACTICE = "practice", _("Practice")
        QUALIFYING = "qualifying", _("Qualifying set")
        CHECK = "check", _("Seeded check")
        ANCHOR = "anchor", _("Anchor")
        PILOT = "pilot", _("Pilot round")

    MARKED_USES = (Use.PRACTICE, Use.QUALIFYING, Use.CHECK, Use.ANCHOR)
    """Those that a lead gives to a response. A pilot round draws its own."""

    response = models.OneToOneField(Response, models.CASCADE, related_name="exemplar")
    item = models.ForeignKey(Item, models.CASCADE, related_name="exemplars")
    use = models.CharField(max_length=10, choices=Use)
    # An anchor may lack one, and its raters are then compared with each other. A pilot's comes when it is settled.
    code = models.CharField(max_length=50, blank=True)
    # Counted within its subsample. It stays when the response is given another use.
    pilot_round = models.PositiveSmallIntegerField(null=True)
    explanation = models.TextField(blank=True)
    # It goes to the item's raters whatever their languages, as English anchors go to every country.
    all_languages = models.BooleanField(default=False)
    # No longer served. Its answers stay.
    retired = models.BooleanField(default=False)
    created_by = models.ForeignKey(User, models.PROTECT, null=True, related_name="+")
    created_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        ordering = ["id"]
        constraints = [
            models.CheckConstraint(name="exemplar_has_a_code", condition=Q(use__in=["anchor", "pilot"]) | ~Q(code=""))
        ]


class QualificationRules(models.Model):
    """What an item demands of its raters. An item without a row has the defaults."""

    item = models.OneToOneField(Item, models.CASCADE, related_name="qualification_rules")
    required = models.BooleanField(default=False)
    set_size = models.PositiveSmallIntegerField(default=10)
    # Empty: 90% for an item with two scores, 80% for three, 70% for more.
    pass_share = models.FloatField(null=True, blank=True)
    attempts = models.PositiveSmallIntegerField(default=2)
    check_share = models.FloatField(default=0.05)
    # So many misses among a rater's last `miss_window` checks pause them on the item.
    miss_limit = models.PositiveSmallIntegerField(default=3)
    miss_window = models.PositiveSmallIntegerField(default=10)

    class Meta:
        constraints = [
            models.CheckConstraint(
                name="qualification_rules_in_range",
                condition=Q(set_size__gte=1, attempts__gte=1, miss_limit__gte=1, miss_window__gte=F("miss_limit"))
                & Q(check_share__range=(0, 1))
                & (Q(pass_share=None) | Q(pass_share__range=(0, 1))),
            )
        ]


class Qualification(models.Model):
    """Whether one rater may code one item. Without a row they are `pending` and not paused."""

    class State(models.TextChoices):
        PENDING = "pending", _("Not yet qualified")
        PASSED = "passed", _("Qualified")
        FAILED = "failed", _("Did not qualify")

    class PauseCause(models.TextChoices):
        CHECKS = "checks"
        LEAD = "lead"

    user = models.ForeignKey(User, models.CASCADE, related_name="qualifications", db_index=False)
    item = models.ForeignKey(Item, models.CASCADE, related_name="qualifications")
    state = models.CharField(max_length=10, choices=State, default=State.PENDING)
    # The qualifying set that they are on, or that decided their state.
    attempt = models.PositiveSmallIntegerField(default=1)
    paused_at = models.DateTimeField(null=True)
    # Of the latest pause.
    pause_cause = models.CharField(max_length=10, choices=PauseCause, blank=True)
    # Misses from before a pause was lifted do not count again.
    resumed_at = models.DateTimeField(null=True)

    class Meta:
        constraints = [models.UniqueConstraint(name="one_qualification", fields=["user", "item"])]
