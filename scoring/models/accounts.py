"""Accounts, and the secrets that open them. Secrets are stored as digests only."""

from django.contrib.auth.models import AbstractUser
from django.db import models


class User(AbstractUser):
    """An account. A superuser is an administrator, and acts as a coordinator in every assessment."""


class Invitation(models.Model):
    """A one-time link that sets a user's password or, without a user, creates the first administrator."""

    user = models.ForeignKey(User, models.CASCADE, null=True, related_name="invitations")
    issued_by = models.ForeignKey(User, models.CASCADE, null=True, related_name="+")
    digest = models.CharField(max_length=64, unique=True)
    expires_at = models.DateTimeField()


class ApiToken(models.Model):
    """A key to the REST API. Revoking it deletes it."""

    user = models.ForeignKey(User, models.CASCADE, related_name="tokens")
    name = models.CharField(max_length=100)
    digest = models.CharField(max_length=64, unique=True)
    created_at = models.DateTimeField(auto_now_add=True)
