import logging
import sys
import traceback
from dataclasses import replace

import pytest

from scoring.cascade.reference.graders import Grader, Task
from scoring.cascade.reference.graders.embeddings_client import RETRIES, embed
from scoring.errors import ModelUnavailable
from tests.scoring.cascade.small_items import item, pairs_and_codes


def with_service(resources, **changes):
    graders = replace(resources.graders, embeddings=replace(resources.graders.embeddings, **changes))
    return replace(resources, graders=graders)


def test_nothing_is_sent_unless_the_administrator_allows_it(resources, service, monkeypatch):
    monkeypatch.setenv("OPENAI_BASE_URL", f"http://127.0.0.1:{service.server_port}/v1")
    monkeypatch.setenv("OPENAI_API_KEY", "of-another-program")
    with pytest.raises(ModelUnavailable, match="OMETHI_EMBEDDINGS_URL"):
        embed(["water"], resources)
    assert service.requests == []


def test_another_programs_key_is_never_sent(allowed, service, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "of-another-program")
    embed(["water"], with_service(allowed, key=""))
    assert service.requests == [("/v1/embeddings", "Bearer none", ["water"])]


def test_many_long_and_empty_texts_stay_within_the_limits_and_in_order(allowed, service):
    short = [f"text {number}" for number in range(2100)]
    long = [f"{number} {'水' * 5000}" for number in range(80)]
    vectors = embed([*short, *long, "", " \n"], allowed)
    assert vectors.shape == (2182, 32)
    assert vectors[:2100].tolist() == [service.vector_of(text) for text in short]


def test_each_text_is_sent_once(allowed, service):
    embed(["sun", "ice", "sun"], allowed)
    embed(["ice", "air"], allowed)
    assert [texts for *_, texts in service.requests] == [["sun", "ice"], ["air"]]


def test_rate_limits_and_server_errors_are_retried(allowed, service):
    service.script = [(429, {}), (500, {}), (503, {})]
    assert embed(["sun"], allowed).tolist() == [service.vector_of("sun")]
    assert len(service.requests) == 4


@pytest.mark.parametrize(("status", "tries"), [(401, 1), (307, 1), (500, RETRIES + 1)])
def test_a_failure_names_the_status_and_never_the_key(allowed, service, caplog, status, tries):
    caplog.set_level(logging.DEBUG)
    service.script = [(status, {"error": {"message": f"Incorrect key {service.key}"}})] * 10
    with pytest.raises(ModelUnavailable, match=f"status {status}") as raised:
        embed(["sun"], allowed)
    assert [path for path, *_ in service.requests] == ["/v1/embeddings"] * tries
    assert service.key not in "".join([*traceback.format_exception(raised.value), caplog.text, repr(allowed)])


@pytest.mark.parametrize(
    "body",
    [{}, [], {"data": []}, {"data": [{"index": 0, "embedding": []}]}, {"data": [{"index": 0, "embedding": [None]}]}],
)
def test_an_answer_without_vectors_is_refused_and_not_kept(allowed, service, body):
    service.script = [(200, body)]
    with pytest.raises(ModelUnavailable, match="a vector for each text"):
        embed(["sun"], allowed)
    assert embed(["sun"], allowed).tolist() == [service.vector_of("sun")]


def test_a_saved_model_carries_no_permission_and_refuses_another_model(allowed, resources, service):
    pairs, codes = pairs_and_codes([item(1, 12)])
    saved = Grader.fit("openai", Task.CLASSIFICATION, pairs, codes, allowed).save()
    assert service.key not in repr(saved)
    with pytest.raises(ModelUnavailable, match="none is allowed"):
        Grader.load(saved, resources).probabilities(pairs)
    with pytest.raises(ModelUnavailable, match="Train it again"):
        Grader.load(saved, with_service(allowed, model="large")).probabilities(pairs)


@pytest.mark.parametrize(("technique", "module"), [("openai", "openai"), ("word2vec", "gensim.models")])
def test_a_missing_extra_names_the_install_command(allowed, monkeypatch, technique, module):
    monkeypatch.setitem(sys.modules, module, None)
    with pytest.raises(ModelUnavailable, match=f"pip install {module.removesuffix('.models')}$"):
        Grader.fit(technique, Task.CLASSIFICATION, *pairs_and_codes([item(1, 12)]), allowed)
