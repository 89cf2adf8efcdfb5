"""The reference grader in the cascade: it learns from all items, and is judged on the one that it codes."""

from dataclasses import replace

import numpy as np
import pytest

from scoring.cascade.cascade import Cascade
from scoring.cascade.records import Answer, Policy, Source, no_progress
from scoring.cascade.reference.training import held_out_grades, train_reference
from tests.scoring.cascade.small_items import item

POLICY = Policy(target=0.9, components=(Source.REFERENCE,))
ITEMS = [item(0, 60), *(item(number, 16) for number in range(1, 6))]


@pytest.fixture
def part(resources):
    return train_reference(ITEMS, POLICY, resources)


def codes_given(cascade, number):
    new = item(number, 20, seed=1)[1]
    verdicts = cascade.route([example.answer for example in new], {})
    return [(verdict.source, verdict.code == e.code) for verdict, e in zip(verdicts, new, strict=True) if verdict.code]


@pytest.mark.parametrize("number", [0, 99], ids=["it trained on", "it never met"])
def test_it_codes_an_item_whose_own_sample_bears_it_out(resources, part, number):
    fitted = Cascade.fit(*item(number, 60), POLICY, resources, reference=part)
    given = codes_given(Cascade.load(fitted.manifest, resources), number)
    assert len(given) >= 10
    assert set(given) == {(Source.REFERENCE, True)}
    tricks = [ITEMS[0][0].stem, "xkqzj wrtpl mnbvc qqzzx", "вода нагревается от солнца"]
    assert [verdict.code for verdict in fitted.route([Answer(text) for text in tricks], {})] == [None] * 3


@pytest.mark.parametrize(("number", "history", "random"), [(99, 0, True), (3, 16, True), (0, 60, False)])
def test_it_codes_no_item_on_other_items_evidence(resources, part, number, history, random):
    question, examples = item(number, history)
    examples = [replace(example, representative=random) for example in examples]
    cascade = Cascade.fit(question, examples, POLICY, resources, reference=part)
    assert not cascade.evidence.automated
    assert codes_given(cascade, number) == []


def test_a_saved_promise_that_rested_on_other_items_codes_no_more(resources, part):
    manifest = Cascade.fit(*ITEMS[0], POLICY, resources, reference=part).manifest
    cascade = Cascade.load(manifest | {"format": 1}, resources)
    assert not cascade.evidence.automated
    assert codes_given(cascade, 0) == []


@pytest.mark.parametrize("technique", ["hybrid", "sbert"])
def test_a_response_that_trained_does_not_vouch_for_itself_under_any_id(resources, technique):
    generator, (question, examples) = np.random.default_rng(0), item(0, 80)
    noise = [replace(e, answer=Answer(f"{e.answer.text} {e.id}"), code=str(generator.integers(2))) for e in examples]
    part = train_reference([(question, noise)], POLICY, resources, technique=technique)
    renumbered = [replace(example, id=example.id + 500) for example in noise]
    predictions = held_out_grades(part, question, renumbered, resources, no_progress).held_out
    assert np.mean([found.code == example.code for found, example in zip(predictions, noise, strict=True)]) < 0.7


def test_it_neither_trains_nor_codes_under_the_paper_policy(resources, part):
    paper = replace(POLICY, name="paper")
    assert train_reference(ITEMS, paper, resources) is None
    assert Cascade.fit(*ITEMS[0], paper, resources, reference=part).stages == ()


def test_it_is_not_trained_where_every_item_has_a_long_history(resources):
    assert train_reference([item(0, 400)], POLICY, resources) is None
