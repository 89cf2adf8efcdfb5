"""An assessment, its members, its spellings and its activity log."""

from collections import defaultdict

from django.db import models
from django.db.models import Q
from django.utils.functional import cached_property
from django.utils.translation import gettext_lazy as _

from scoring.cascade.records import COMPONENTS, Policy
from scoring.models.accounts import User

SETTINGS = (
    *("policy_name", "components", "target", "floor", "assurance", "agree_on_score"),
    *("audit_rate", "audit_minimum"),
    *("fine_tuning", "reference_technique", "double_code_share", "double_code_count", "double_code_raters"),
    *("disagreement", "rater_threshold"),
)
"""The fields of an assessment that say how it is coded. Archives and closed batches store them by these names."""


def all_components() -> list[str]:
    return [str(component) for component in COMPONENTS]


class Assessment(models.Model):
    class PolicyName(models.TextChoices):
        ASSURED = "assured", _("Assured")
        PAPER = "paper", _("Paper")

    class Disagreement(models.TextChoices):
        LEAD = "lead", _("A lead settles it")
        FIRST = "first", _("The first code stands")

    key = models.SlugField(max_length=50, unique=True)
    name = models.CharField(max_length=200)
    synthetic = models.BooleanField(default=False)
    created_at = models.DateTimeField(auto_now_add=True)

    policy_name = models.CharField(max_length=10, choices=PolicyName, default=PolicyName.ASSURED)
    components = models.JSONField(default=all_components)
    target = models.FloatField(default=Policy.target)
    # For each subsample, while the target holds over its pool. Null is the target.
    floor = models.FloatField(null=True, blank=True)
    assurance = models.FloatField(default=Policy.assurance)
    agree_on_score = models.BooleanField(default=False)
    audit_rate = models.FloatField(null=True, blank=True)
    audit_minimum = models.PositiveIntegerField(default=Policy.audit_minimum)
    fine_tuning = models.BooleanField(default=True)
    reference_technique = models.CharField(max_length=30, default="hybrid")

    double_code_share = models.FloatField(default=0)
    double_code_count = models.PositiveIntegerField(default=0)
    double_code_raters = models.PositiveSmallIntegerField(default=2)
    disagreement = models.CharField(max_length=10, choices=Disagreement, default=Disagreement.LEAD)
    rater_threshold = models.FloatField(default=0.92)

    class Meta:
        ordering = ["name"]
        constraints = [
            models.CheckConstraint(
                name="assessment_shares_in_range",
                condition=Q(target__gt=0, target__lt=1, assurance__gt=0, assurance__lt=1)
                & (Q(audit_rate=None) | Q(audit_rate__range=(0, 1)))
                & Q(double_code_share__range=(0, 1), rater_threshold__range=(0, 1)),
            )
        ]

    def __str__(self) -> str:
        return self.name

    def scores_by_item(self) -> dict[int, dict[str, float | None]]:
        scores: dict[int, dict[str, float | None]] = defaultdict(dict)
        codes = self.items.filter(codes__isnull=False).order_by()
        for item, value, score in codes.values_list("pk", "codes__value", "codes__score"):
            scores[item][value] = score
        return scores

    @property
    def policy(self) -> Policy:
        return Policy(
            name=self.policy_name,
            components=tuple(self.components),
            target=self.target,
            floor=self.floor,
            assurance=self.assurance,
            agree_on_score=self.agree_on_score,
            audit_rate=self.audit_rate,
            audit_minimum=self.audit_minimum,
        )


class Role(models.TextChoices):
    """Each role may do all that the ones before it may."""

    RATER = "rater", _("Rater")
    LEAD = "lead", _("Lead")
    COORDINATOR = "coordinator", _("Coordinator")


class Member(models.Model):
    """A user's role in an assessment. They code in their languages: every item, unless items or domains are named."""

    assessment = models.ForeignKey(Assessment, models.CASCADE, related_name="members")
    user = models.ForeignKey(User, models.PROTECT, related_name="memberships")
    role = models.CharField(max_length=12, choices=Role)
    languages = models.JSONField(default=list)
    domains = models.JSONField(default=list)
    items = models.ManyToManyField("scoring.Item", blank=True, related_name="+")
    # A coordinator added an existing account or demoted a peer, which gives no right to reset its password.
    guest = models.BooleanField(default=False)

    class Meta:
        constraints = [models.UniqueConstraint(name="one_membership", fields=["assessment", "user"])]

    @cached_property
    def works_alone(self) -> bool:
        """As a teacher does with one exam."""
        return self.role == Role.COORDINATOR and self.assessment.members.count() == 1


class Spelling(models.Model):
    """A subgroup's value that figures and exports count as another."""

    assessment = models.ForeignKey(Assessment, models.CASCADE, related_name="spellings")
    column = models.TextField()
    value = models.TextField()
    counts_as = models.TextField()


class Activity(models.Model):
    """Who changed what. It never holds a response's text or a person's id, so erasure can leave it whole."""

    assessment = models.ForeignKey(Assessment, models.CASCADE, null=True, related_name="activities")
    user = models.ForeignKey(User, models.PROTECT, null=True, related_name="+")
    action = models.CharField(max_length=40)
    summary = models.TextField()
    created_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        ordering = ["-id"]
