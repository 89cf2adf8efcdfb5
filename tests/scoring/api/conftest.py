import pytest
from django.core.cache import cache
from rest_framework.test import APIClient

from scoring.services.accounts.tokens import issue_token


@pytest.fixture
def api(coordinator):
    cache.clear()
    return APIClient(HTTP_AUTHORIZATION=f"Token {issue_token(coordinator, name='tests', actor=None)}")
