"""The pooled promise, on known truths and in the cascade."""

from dataclasses import replace

import numpy as np
import pytest
from scipy.special import expit, logit

from scoring.cascade.cascade import Cascade
from scoring.cascade.records import Answer, Policy, Source
from scoring.cascade.reference.pooled import PooledTrial, offer, pooled_promise
from scoring.cascade.reference.pooled_training import train_reference
from tests.scoring.cascade.small_items import item

POLICY = Policy(target=0.9)
ITEMS = [item(number, 16) for number in range(8)]


def world(generator, items, size, spread):
    """Confidences that are too high by an amount of each item's own."""
    confidence = generator.uniform(0.5, 1, (items, size))
    chance = expit(logit(confidence) + generator.normal(0, spread, (items, 1)))
    return confidence, generator.random((items, size)) > chance


def trials_of(confidence, wrong):
    return [PooledTrial(str(row), confidence[row, at], wrong[row, at]) for row, at in np.ndindex(wrong.shape)]


def test_the_promise_for_new_items_holds_although_items_differ():
    generator = np.random.default_rng(0)
    everything, wrong = world(generator, 20_000, 20, 1.0)
    missed, cleared = {True: 0, False: 0}, 0
    for _ in range(150):
        trials = trials_of(*world(generator, 20, 120, 1.0))
        for new_items in missed:
            threshold = pooled_promise(trials, POLICY, [], new_items=new_items)["threshold"]
            cleared += new_items and threshold is not None
            missed[new_items] += threshold is not None and wrong[everything >= threshold].mean() > 0.1
    assert missed[True] <= 15 < missed[False]
    assert cleared > 50


def test_a_few_items_promise_nothing_for_a_new_one():
    trials = trials_of(np.full((4, 100), 0.99), np.zeros((4, 100), bool))
    assert pooled_promise(trials, POLICY, [], new_items=True)["threshold"] is None
    assert pooled_promise(trials, POLICY, [], new_items=False)["threshold"] == 0.99


def test_each_new_look_asks_for_more_and_a_refit_does_not():
    trials = trials_of(np.full((4, 100), 0.99), np.zeros((4, 100), bool))
    first, refit, second = (pooled_promise(trials, POLICY, looks, new_items=False) for looks in ([], [390], [200]))
    assert (first["looks"], refit["looks"], second["looks"]) == ([400], [390], [200, 400])
    assert first["lower_bound"] == refit["lower_bound"] > second["lower_bound"]


@pytest.fixture
def part(resources):
    return train_reference(ITEMS, POLICY, resources)


@pytest.mark.parametrize(("number", "history", "phrase"), [(3, 16, "little history"), (99, 0, "no history")])
def test_an_item_with_too_little_history_is_coded_under_the_pooled_promise(resources, part, number, history, phrase):
    question, examples = item(number, history)
    _, new = item(number, 20, seed=1)
    answers = [example.answer for example in new]
    alone = Cascade.fit(question, examples, POLICY, resources)
    assert {verdict.code for verdict in alone.route(answers, {})} == {None}

    cascade = Cascade.load(Cascade.fit(question, examples, POLICY, resources, reference=part).manifest, resources)
    coded = [(v, example) for v, example in zip(cascade.route(answers, {}), new, strict=True) if v.code]
    assert len(coded) >= 10
    assert all(verdict.source == Source.REFERENCE and verdict.code == example.code for verdict, example in coded)
    assert "pooled promise" in cascade.evidence.summary
    assert phrase in cascade.evidence.summary


def test_the_question_copied_back_and_gibberish_go_to_a_person(resources, part):
    question, _ = item(99, 0)
    cascade = Cascade.fit(question, [], POLICY, resources, reference=part)
    tricks = [question.stem, "xkqzj wrtpl mnbvc qqzzx", "вода нагревается от солнца"]
    assert [verdict.code for verdict in cascade.route([Answer(text) for text in tricks], {})] == [None] * 3


def test_it_never_codes_under_the_paper_policy_or_for_another_target(resources, part):
    question, examples = ITEMS[0]
    paper = replace(POLICY, name="paper")
    assert train_reference(ITEMS, paper, resources) is None
    assert Cascade.fit(question, examples, paper, resources, reference=part).stages == ()
    assert offer(part, question, replace(POLICY, target=0.95)).stage is None
    assert offer(part, replace(question, references=()), POLICY).why == "This item has no reference answer."
    assert offer(part, replace(question, scores={"00": 0, "11": 1, "12": 1}), POLICY).stage is None


def test_random_codes_earn_no_promise(resources):
    generator = np.random.default_rng(0)
    noise = [(q, [replace(e, code=str(generator.integers(2))) for e in examples]) for q, examples in ITEMS]
    part = train_reference(noise, POLICY, resources)
    assert [promise["threshold"] for promise in part["promises"].values()] == [None, None]
    assert "no threshold shows 90%" in offer(part, ITEMS[0][0], POLICY).why


def test_the_sample_holds_only_random_responses_of_items_that_need_the_component(resources):
    (question, examples), large, few = ITEMS[0], item(20, 120), item(21, 4)
    picked = (question, [replace(example, representative=False) for example in examples])
    part = train_reference([picked, *ITEMS[1:], large, few], POLICY, resources)
    assert part["promises"]["with_history"]["sample_size"] == 7 * 16
    assert part["promises"]["without_history"]["sample_size"] == 7 * 16 + 120 + 4
    assert "q21" not in part["with_history"]
    cascade = Cascade.fit(*large, POLICY, resources, reference=part)
    assert Source.REFERENCE not in {stage.source for stage in cascade.stages}


def test_a_technique_without_a_closed_form_is_tested_by_refitting(resources):
    part = train_reference([item(number, 10) for number in range(5)], POLICY, resources, technique="sbert")
    assert part["grader"]["technique"] == "sbert"
    assert [promise["sample_size"] for promise in part["promises"].values()] == [50, 50]
