"""Items, their codes, and the subsamples that cascades are trained for."""

from django.db import models
from django.db.models import Q

from scoring.cascade.records import Missing, Question
from scoring.models.assessments import Assessment


class Item(models.Model):
    """A question. Its stem, guide and references serve every language that has none of its own."""

    assessment = models.ForeignKey(Assessment, models.CASCADE, related_name="items")
    key = models.CharField(max_length=200)
    # What later files may still call it, and the questions that they may still head its column with.
    former_keys = models.JSONField(default=list)
    former_stems = models.JSONField(default=list)
    domain = models.CharField(max_length=200, blank=True)
    stem = models.TextField(blank=True)
    guide = models.TextField(blank=True)
    references = models.JSONField(default=list)
    # Until a file or a coordinator declares the codes, history may add to them.
    codes_declared = models.BooleanField(default=False)
    # Raters code pages of like responses. Left empty, only a coordinator who is the assessment's one member does.
    by_groups = models.BooleanField(null=True)

    class Meta:
        ordering = ["key"]
        constraints = [models.UniqueConstraint(name="one_item_per_key", fields=["assessment", "key"])]

    def __str__(self) -> str:
        return self.key

    def scores(self) -> dict[str, float | None]:
        return {code.value: code.score for code in self.codes.all()}

    def merges(self) -> dict[str, str]:
        """Each code that was merged away, with the one that it is now."""
        return dict(self.codes.filter(retired=True).values_list("value", "merged_into"))


class Stimulus(models.Model):
    """The image that students saw with an item."""

    item = models.OneToOneField(Item, models.CASCADE, related_name="stimulus")
    content = models.BinaryField()
    content_type = models.CharField(max_length=30)
    description = models.TextField(blank=True)


class Code(models.Model):
    item = models.ForeignKey(Item, models.CASCADE, related_name="codes")
    value = models.CharField(max_length=50)
    label = models.CharField(max_length=200, blank=True)
    score = models.FloatField(null=True, blank=True)
    missing = models.CharField(
        max_length=20, blank=True, choices=[(kind.value, kind.replace("_", " ")) for kind in Missing]
    )
    description = models.TextField(blank=True)
    example = models.TextField(blank=True)
    # Responses brought it and no items file lists it, so it goes with the last batch that uses it.
    from_responses = models.BooleanField(default=False)
    # It was merged into another. Closed batches keep it and its score, but raters are no longer offered it.
    retired = models.BooleanField(default=False)
    merged_into = models.CharField(max_length=50, blank=True, default="")

    class Meta:
        ordering = [models.F("score").asc(nulls_last=True), "value"]
        constraints = [
            models.UniqueConstraint(name="one_code_per_value", fields=["item", "value"]),
            models.CheckConstraint(name="missing_code_has_no_score", condition=Q(missing="") | Q(score=None)),
        ]


class Subsample(models.Model):
    """One item in one language: the unit that is trained, promised on and queued."""

    item = models.ForeignKey(Item, models.CASCADE, related_name="subsamples")
    language = models.CharField(max_length=35)
    stem = models.TextField(blank=True)
    guide = models.TextField(blank=True)
    references = models.JSONField(default=list)
    # {code: {"label", "description", "example"}} in this language, over the item's own.
    code_wording = models.JSONField(default=dict)
    guide_revision = models.PositiveIntegerField(default=0)
    # The newest `GuideVersion`, and the digest that tells whether the guide has been edited since.
    guide_version = models.PositiveIntegerField(default=0)
    guide_digest = models.CharField(max_length=16, blank=True)

    live_version = models.ForeignKey("CascadeVersion", models.SET_NULL, null=True, related_name="+")
    # Set by a rollback: this version stays live until somebody asks for training.
    pinned_version = models.ForeignKey("CascadeVersion", models.SET_NULL, null=True, related_name="+")
    # Trained by slow jobs, and taken up by the next version.
    transformer_part = models.JSONField(null=True)
    reference_part = models.JSONField(null=True)
    # {"version", "limit"}: the pool wants this version to code under another limit. The next routing sees to it.
    allowance = models.JSONField(null=True)

    # Counters, not flags: a job subtracts what it saw, so a request made while it runs is not lost.
    stale = models.IntegerField(default=0)
    unrouted = models.IntegerField(default=0)
    fresh_votes = models.IntegerField(default=0)
    # How often its learning was forgotten. A job that began before the last time must not publish.
    forgettings = models.IntegerField(default=0)

    # The live version follows settings or evidence that no longer hold. Its codes count as unconfirmed.
    outdated = models.BooleanField(default=False)
    # The open batch whose own random sample the live version's promise rests on.
    calibrated_on = models.ForeignKey("Batch", models.SET_NULL, null=True, related_name="+")
    # Batches with a lower id than this were coded before a refutation, and give no calibration sample.
    first_sampled_batch = models.BigIntegerField(default=0)

    paused = models.BooleanField(default=False)
    human_only = models.BooleanField(default=False)
    # Raters get nothing from a held subsample.
    held = models.BooleanField(default=False)
    priority = models.IntegerField(default=0)
    deadline = models.DateField(null=True, blank=True)

    LARGE = ("transformer_part", "reference_part")
    """Only training needs these columns, so other queries leave them out."""

    class Meta:
        constraints = [models.UniqueConstraint(name="one_subsample", fields=["item", "language"])]

    def __str__(self) -> str:
        return f"{self.item.key} ({self.language})"

    @property
    def row(self) -> models.QuerySet["Subsample"]:
        """Itself as a query, for updates and for the services that take many."""
        return Subsample.objects.filter(pk=self.pk)

    @property
    def stopped(self) -> bool:
        """The cascade codes nothing in it."""
        return self.paused or self.human_only

    def question(self) -> Question:
        return Question(
            item=self.item.key,
            language=self.language,
            scores=self.item.scores(),
            stem=self.stem or self.item.stem,
            references=tuple(self.references or self.item.references),
        )


class GuideVersion(models.Model):
    """All that raters read beside a subsample's responses at one time."""

    subsample = models.ForeignKey(Subsample, models.CASCADE, related_name="guide_versions", db_index=False)
    number = models.PositiveIntegerField()
    content = models.JSONField()
    created_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        constraints = [models.UniqueConstraint(name="one_guide_version", fields=["subsample", "number"])]


class CascadeVersion(models.Model):
    """One trained cascade. Its manifest and evidence never change."""

    subsample = models.ForeignKey(Subsample, models.CASCADE, related_name="versions")
    number = models.PositiveIntegerField()
    manifest = models.JSONField()
    evidence = models.JSONField()
    # Two facts from the manifest that every rating needs: its votes, and whether FLM may code.
    trained_on = models.PositiveIntegerField()
    matches = models.BooleanField(default=False)
    # Its model files are gone, so it cannot go live again.
    pruned = models.BooleanField(default=False)
    created_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        ordering = ["-number"]
        constraints = [models.UniqueConstraint(name="one_version_per_number", fields=["subsample", "number"])]
