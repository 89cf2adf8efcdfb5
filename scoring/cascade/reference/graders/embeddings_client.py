"""Gets vectors from an OpenAI-compatible embeddings service, within its limits."""

import hashlib
from collections.abc import Iterator, Sequence
from functools import partial
from typing import Any

import numpy as np

from scoring.cascade.records import Progress, no_progress
from scoring.cascade.reference.graders.techniques import import_optional
from scoring.cascade.storage.grader_settings import EmbeddingsService
from scoring.cascade.storage.resources import Resources
from scoring.errors import ModelUnavailable

REQUEST_INPUTS = 2048
REQUEST_TOKENS = 300_000
INPUT_TOKENS = 8192
"""The limits are in tokens. No token is shorter than a byte, so counting bytes keeps them under any tokenizer."""

RETRIES = 5
TIMEOUT_SECONDS = 60


def allowed_service(resources: Resources) -> EmbeddingsService:
    service = resources.graders.embeddings
    if service is None or not service.url:
        raise ModelUnavailable(
            "The technique openai would send response text to an embeddings service, and none is allowed. "
            "An administrator can allow one by setting OMETHI_EMBEDDINGS_URL."
        )
    return service


def embed(texts: Sequence[str], resources: Resources, progress: Progress = no_progress) -> np.ndarray:
    """A row for each text. Each distinct text is sent once, and what arrived before a failure is kept."""
    service = allowed_service(resources)
    openai = import_optional("openai", "openai")
    space = f"service-{hashlib.sha256(f'{service.url} {service.model}'.encode()).hexdigest()[:16]}"
    # The client retries 429 and 5xx itself, as late as Retry-After asks. Given no key it would take OPENAI_API_KEY,
    # and a redirect would take the text to a host that nobody allowed.
    with openai.OpenAI(
        base_url=service.url,
        api_key=service.key or "none",
        max_retries=RETRIES,
        timeout=TIMEOUT_SECONDS,
        http_client=openai.DefaultHttpxClient(follow_redirects=False),
    ) as client:
        compute = partial(_ask, openai, client, service.model)
        return resources.vectors.fetch(space, texts, compute, progress, "Asking the embeddings service")


def _ask(openai: Any, client: Any, model: str, texts: Sequence[str]) -> np.ndarray:
    rows: list[list[float]] = []
    # The errors' own words are left out, and so is their chain: a service may quote the key or a response in them.
    try:
        for batch in _requests(texts):
            answer = client.embeddings.create(model=model, input=batch, encoding_format="float")
            by_index = {entry.index: entry.embedding for entry in answer.data}
            rows += [by_index[index] for index in range(len(batch))]
        vectors = np.array(rows, np.float32)
    except openai.APIStatusError as error:
        raise _failure(f"answered with status {error.status_code}") from None
    except openai.APIConnectionError:
        raise _failure("could not be reached") from None
    except (openai.OpenAIError, AttributeError, KeyError, TypeError, ValueError):
        raise _failure("did not answer with a vector for each text") from None
    if vectors.ndim != 2 or not vectors.size or not np.isfinite(vectors).all():
        raise _failure("did not answer with a vector for each text")
    return vectors


def _requests(texts: Sequence[str]) -> Iterator[list[str]]:
    batch: list[str] = []
    size = 0
    for text in texts:
        # The service refuses an empty input.
        cut = text.strip().encode(errors="replace")[:INPUT_TOKENS] or b"."
        if len(batch) == REQUEST_INPUTS or size + len(cut) > REQUEST_TOKENS:
            yield batch
            batch, size = [], 0
        batch.append(cut.decode(errors="ignore"))
        size += len(cut)
    yield batch


def _failure(what: str) -> ModelUnavailable:
    return ModelUnavailable(
        f"The embeddings service {what}. "
        "Check OMETHI_EMBEDDINGS_URL, OMETHI_EMBEDDINGS_MODEL and OMETHI_EMBEDDINGS_KEY, or try again later."
    )
