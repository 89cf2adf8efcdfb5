"""What responses mean: their sentence vectors and themes, and the answers that are no attempt."""

from django.db import models

from scoring.models.assessments import Assessment
from scoring.models.responses import Response


class Meaning(models.Model):
    """A job fills it in, so that pages and themes need no model in the web process."""

    response = models.OneToOneField(Response, models.CASCADE, primary_key=True, related_name="meaning")
    # In half precision. It is empty where the sentence model could not be loaded.
    vector = models.BinaryField()
    theme = models.PositiveSmallIntegerField()
    # Cosines: with the middle of its theme, and with the nearest reference answer.
    typicality = models.FloatField()
    closeness = models.FloatField(null=True)


class NonAttempt(models.Model):
    """An answer such as "no idea", to which no classifier may give credit in any item."""

    assessment = models.ForeignKey(Assessment, models.CASCADE, related_name="non_attempts")
    language = models.CharField(max_length=35)
    text = models.CharField(max_length=200)

    class Meta:
        ordering = ["text"]
        constraints = [models.UniqueConstraint(name="one_non_attempt", fields=["assessment", "language", "text"])]
