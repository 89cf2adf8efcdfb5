"""Signs an API request in by its token."""

from rest_framework import authentication, exceptions

from scoring.models import User
from scoring.services.accounts.tokens import user_for_token


class TokenAuthentication(authentication.TokenAuthentication):
    def authenticate_credentials(self, key: str) -> tuple[User, str]:
        user = user_for_token(key)
        if user is None:
            raise exceptions.AuthenticationFailed("This token is unknown or revoked, or its account is deactivated.")
        return user, key
