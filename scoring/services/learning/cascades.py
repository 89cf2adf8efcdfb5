"""Reads from the database what the cascade works on."""

from collections.abc import Mapping
from dataclasses import replace

from django.conf import settings
from django.utils import timezone

from scoring.cascade.cascade import Cascade
from scoring.cascade.records import Answer, Example
from scoring.cascade.routing import calibration
from scoring.cascade.storage.grader_settings import ENGLISH, EmbeddingsService
from scoring.cascade.storage.resources import Resources
from scoring.models import CascadeVersion, Subsample
from scoring.services.coding.ledger import State, read_states


def resources() -> Resources:
    english = {name: value for name, value in settings.OMETHI_MODELS.items() if name.startswith("english_")}
    multilingual = {name: value for name, value in settings.OMETHI_MODELS.items() if name not in english}
    service = None
    if settings.OMETHI_EMBEDDINGS_URL:
        service = EmbeddingsService(
            settings.OMETHI_EMBEDDINGS_URL, settings.OMETHI_EMBEDDINGS_MODEL, settings.OMETHI_EMBEDDINGS_KEY
        )
    return Resources(settings.OMETHI_HOME, **multilingual, graders=replace(ENGLISH, **english, embeddings=service))


def load_cascade(version: CascadeVersion) -> Cascade:
    return Cascade.load(version.manifest, resources())


def answers_of(subsample: Subsample) -> dict[int, Answer]:
    """The non-blank responses, by id."""
    rows = subsample.responses.visible().values_list("pk", "text", "context")
    return {pk: Answer(text, context) for pk, text, context in rows if text.strip()}


def examples_among(states: list[State], answers: Mapping[int, Answer]) -> list[Example]:
    now = timezone.now()
    return calibration.examples_of([state.case(now) for state in sorted(states) if state.id in answers], answers)


def examples_of(subsample: Subsample) -> list[Example]:
    """The votes that may train, in the order of their import."""
    return examples_among(read_states(subsample), answers_of(subsample))
