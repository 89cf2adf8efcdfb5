"""A scored assessment, and a way to use its pages as one of the cast."""

import pytest
from django.test import Client
from django.urls import reverse

from scoring.models import Subsample
from tests import builders


class Visitor:
    """Opens an assessment's pages by their names."""

    def __init__(self, user, key):
        self.client, self.key = Client(), key
        self.client.force_login(user)

    def get(self, name, *arguments, **query):
        return self.client.get(reverse(name, args=[self.key, *arguments]), query)

    def post(self, name, /, *arguments, query="", **data):
        return self.client.post(f"{reverse(name, args=[self.key, *arguments])}?{query}", data, follow=True)


@pytest.fixture
def visit(assessment):
    return lambda user: Visitor(user, assessment.key)


@pytest.fixture
def as_coordinator(visit, coordinator):
    return visit(coordinator)


@pytest.fixture
def history(assessment):
    return builders.add_responses(assessment, [("it evaporates", "2")] * 3 + [("it is wet", "1")] * 3)


@pytest.fixture
def delivery(assessment, history):
    """FLM codes four of its responses, two are deferred and one is blank."""
    texts = ["it evaporates"] * 3 + ["it is wet", "no idea", "the sun", ""]
    batch = builders.add_responses(assessment, [(text, "") for text in texts])
    builders.score(assessment)
    return batch


@pytest.fixture
def subsample(delivery):
    return Subsample.objects.get()
