"""Reads from the database what the cascade works on."""

from collections.abc import Mapping
from dataclasses import replace

from django.conf import settings
from django.utils import timezone

from scoring.cascade.cascade import Cascade
from scoring.cascade.matching.non_attempts import NonAttempts
from scoring.cascade.records import Answer, Case, Example, Source
from scoring.cascade.routing import calibration
from scoring.cascade.storage.grader_settings import ENGLISH, EmbeddingsService
from scoring.cascade.storage.resources import Resources
from scoring.models import Assessment, CascadeVersion, Purpose, Rating, Subsample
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


def non_attempts_in(assessment: Assessment, language: str) -> NonAttempts:
    return NonAttempts(assessment.non_attempts.filter(language=language).values_list("text", flat=True), language)


def blind_codes(subsample: Subsample) -> dict[int, str]:
    """By id, the first blind code of each member of the sample that a lead may have touched since."""
    members = subsample.responses.filter(in_sample=True).exclude(source=Source.IMPORTED, excluded=False)
    firsts = Rating.objects.filter(response__in=members, first_blind=True).exclude(purpose=Purpose.SECOND)
    merges, found = subsample.item.merges(), {}
    for response, purpose, user, code in firsts.order_by("pk").values_list("response", "purpose", "user", "code"):
        # A file that replaced history's code has the last word on what history was.
        if purpose == Purpose.IMPORTED or (user and response not in found):
            found[response] = merges.get(code, code)
    return found


def cases_among(subsample: Subsample, states: list[State], answers: Mapping[int, Answer]) -> list[Case]:
    """Those that train or are evidence: the votes, and the members of the sample."""
    now, blind = timezone.now(), blind_codes(subsample)
    counting = (state for state in states if state.id in answers and (state.in_sample or state.vote is not None))
    return [state.case(now, blind.get(state.id)) for state in sorted(counting)]


def examples_of(subsample: Subsample) -> list[Example]:
    """The votes that may train, in the order of their import."""
    answers = answers_of(subsample)
    return calibration.examples_of(cases_among(subsample, read_states(subsample), answers), answers)


def untrained_of(subsample: Subsample) -> list[Example]:
    """The members of its random sample that are evidence, but have no vote."""
    answers = answers_of(subsample)
    return calibration.untrained_of(cases_among(subsample, read_states(subsample), answers), answers)
