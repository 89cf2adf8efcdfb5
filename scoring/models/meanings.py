"""What responses mean: their sentence vectors and themes."""

from django.db import models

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
