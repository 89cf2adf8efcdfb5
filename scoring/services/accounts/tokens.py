"""Keys to the REST API."""

import hashlib
import secrets

from django.db import transaction

from scoring.models import ApiToken, User
from scoring.services.activity import log
from scoring.services.bulk import select_objects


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
    sql = "FROM scoring_user u JOIN scoring_apitoken t ON t.user_id = u.id WHERE t.digest = %(digest)s AND u.is_active"
    return next((user for (user,) in select_objects({"u": User}, sql, digest=digest(secret))), None)
