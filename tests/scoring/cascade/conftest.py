import pytest

from scoring.cascade.storage.resources import Resources
from tests.tiny_models import build_tiny_model


@pytest.fixture(scope="session")
def tiny_model(tmp_path_factory):
    return build_tiny_model(tmp_path_factory.mktemp("tiny-model"))


@pytest.fixture
def resources(tmp_path, tiny_model):
    return Resources(tmp_path, tiny_model, tiny_model)
