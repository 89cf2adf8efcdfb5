"""What leads found when they looked at codes that nobody had questioned."""

from django.db import models

from scoring.models import Response, User


class SpotCheck(models.Model):
    """A lead's look at one code: a rater's, or without `rater` one that looked miscoded."""

    response = models.ForeignKey(Response, models.CASCADE, related_name="spot_checks")
    rater = models.ForeignKey(User, models.PROTECT, null=True, related_name="+")
    lead = models.ForeignKey(User, models.PROTECT, related_name="+")
    code = models.CharField(max_length=50)
    # Empty if the lead sent the response back.
    lead_code = models.CharField(max_length=50, blank=True)
    created_at = models.DateTimeField(auto_now_add=True)
