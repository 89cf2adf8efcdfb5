"""A site without a sentence model, since the tiny one's vectors mean nothing."""

import pytest


@pytest.fixture(autouse=True)
def no_model(assessment, settings, tmp_path):
    settings.OMETHI_MODELS = {**settings.OMETHI_MODELS, "sentence_model": str(tmp_path / "absent")}
