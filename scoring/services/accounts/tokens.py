"""Keys to the REST API."""

import hashlib
import secrets

from django.db import transaction
from django.db.models import QuerySet

from scoring.models import ApiToken, User
from scoring.services.activity import log
from scoring.services.prepared import prepared


def digest(secret: str) -> str:
    return hashlib.sha256(secret.encode()).hexdigest()


@transaction.atomic
def issue_token(user: User, *, name: str, actor: User | None) -> str:
    """Return the new token. Only its digest is kept, so it cannot be shown again."""
    secret = secrets.token_hex(20)
    ApiToken.objects.create(user=user, name=name, digest=digest(secret))
    log(None, actor, "token.issued", f"Issued the API token “{name}” to {user.username}.")
    return secret


@transaction.atomic
def revoke_token(token: ApiToken, *, actor: User | None) -> None:
    log(None, actor, "token.revoked", f"Revoked {token.user.username}’s API token “{token.name}”.")
    token.delete()


def user_for_token(secret: str) -> User | None:
    return next(iter(_owners(digest(secret))), None)


@prepared
def _owners(token_digest: str) -> QuerySet[User]:
    return User.objects.filter(tokens__digest=token_digest, is_active=True)
