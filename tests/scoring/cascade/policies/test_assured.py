import shutil
from dataclasses import replace

import numpy as np
import pytest

from scoring.cascade import Answer, Cascade, Example, Policy, Reason, Source
from scoring.cascade.classifiers.fine_tuning import fine_tune
from scoring.cascade.classifiers.tuning_settings import TuningSettings
from scoring.cascade.policies.held_out import FLM_ALONE, LAST_CUT, reach
from tests.scoring.cascade.coded_responses import QUESTION, answers, examples


@pytest.fixture
def fit(resources):
    def train(history, policy=None, **options):
        return Cascade.fit(QUESTION, history, policy or Policy(), resources, **options)

    return train


def off_sample(history):
    return [replace(example, representative=False) for example in history]


def test_clean_history_clears_with_no_calibration(fit):
    evidence = fit(examples(200), waiting=5000).evidence
    assert evidence.automated
    assert evidence.agreement > evidence.lower_bound >= 0.95
    assert (evidence.sample_wanted, evidence.codes_needed) == (0, None)
    assert sum(map(sum, evidence.confusion)) == 200


def test_short_history_stays_with_people_and_says_how_many_more_codes_it_needs(fit):
    cascade = fit(examples(30), waiting=500)
    evidence = cascade.evidence
    assert not cascade.matches
    assert {verdict.reason for verdict in cascade.classify(answers(20))} == {Reason.UNTRAINED}
    assert evidence.sample_wanted > 45
    assert evidence.codes_needed == 15
    assert "at least 15 more codes" in evidence.summary
    assert (fit(examples(44)).evidence.automated, fit(examples(45)).evidence.automated) == (False, True)


def test_noisy_history_stays_with_people_and_no_number_of_codes_is_promised(fit):
    evidence = fit(examples(400, noise=0.2), waiting=5000).evidence
    assert (evidence.automated, evidence.sample_wanted, evidence.codes_needed) == (False, 0, None)
    assert "no threshold shows 95%" in evidence.summary


def test_a_lower_target_automates_noisy_history(fit):
    assert fit(examples(400, noise=0.1), Policy(target=0.8)).evidence.automated


def test_codes_that_are_no_random_sample_are_no_evidence(fit):
    evidence = fit(off_sample(examples(300))).evidence
    assert (evidence.automated, evidence.sample_size, evidence.trained_on) == (False, 0, 300)


def test_a_response_never_vouches_for_itself(fit):
    triples = [Example(Answer(f"{number} metres"), str(number % 2)) for number in range(100) for _ in range(3)]
    assert not fit(triples, Policy(components=(Source.FLM,))).matches
    assert fit(triples + triples, Policy(components=(Source.FLM,))).matches


def test_a_reversed_sentence_is_no_match_under_this_policy_alone(fit):
    history = [Example(Answer("The fox eats the rabbit"), "1"), Example(Answer("grass"), "0")] * 60
    keys = {}
    for name in ("assured", "paper"):
        key = fit(history, Policy(name, components=(Source.FLM,))).normaliser.key
        keys[name] = {key(Answer("The fox eats the rabbit")), key(Answer("The rabbit eats the fox"))}
    assert (len(keys["assured"]), len(keys["paper"])) == (2, 1)


def test_codes_with_one_score_agree_when_the_promise_is_on_the_score(resources):
    question = replace(QUESTION, scores={"0": 0.0, "1": 1.0, "12": 1.0, "02": 0.0})
    twins = {"1": "12", "0": "02"}
    history = [replace(e, code=twins[e.code]) if e.id % 4 == 0 else e for e in examples(400)]
    assert not Cascade.fit(question, history, Policy(), resources).evidence.automated
    assert Cascade.fit(question, history, Policy(agree_on_score=True), resources).evidence.automated


def test_codes_that_the_model_misses_stay_in_the_evidence_when_they_are_ruled_on_or_set_aside(fit):
    clean, missed = examples(200), examples(30, noise=1, seed=1, first_id=200)
    ruled = [replace(e, blind_code=e.code, code=str(1 - int(e.code))) for e in missed]
    assert fit(clean).evidence.automated
    assert not fit(clean + ruled).evidence.automated
    aside = fit(clean, untrained=missed).evidence
    assert (aside.automated, aside.sample_size, aside.trained_on) == (False, 230, 200)


def test_a_miscoded_example_is_a_suspect(fit):
    history = examples(200)
    history[7] = replace(history[7], code=str(1 - int(history[7].code)))
    assert [suspect.example_id for suspect in fit(history).evidence.suspects] == [7]


def test_history_is_a_first_look_until_people_have_added_to_it_and_again_once_it_has_doubled(fit):
    first = fit(examples(200))
    corrected = fit(examples(198), previous=first)
    added = fit(examples(200) + off_sample(examples(50, seed=1, first_id=200)), previous=corrected)
    back, doubled = fit(examples(200), previous=added), fit(examples(400), previous=added)
    found = [bool(one.manifest["first_look"]) for one in (first, corrected, added, back, doubled)]
    assert found == [True, True, False, False, True]


def test_the_calibration_sample_grows_with_the_codes_that_people_give_to_uncertain_responses(fit):
    noisy = examples(500, noise=0.2)
    first = fit([], waiting=5000)
    sample = noisy[: first.evidence.sample_wanted]
    complete = fit(sample, waiting=4900, previous=first)
    assert complete.evidence.sample_wanted == 0
    picked = [replace(example, representative=False, picked=True) for example in noisy[100:200]]
    assert fit(sample + picked, waiting=4800, previous=complete).evidence.sample_wanted == len(sample) + 100
    assert fit(sample + picked, waiting=30, previous=complete).evidence.sample_wanted == 0


class TestAWeakerRefit:
    """58 examples just clear. A later look is stricter, and does not."""

    @pytest.fixture
    def refit(self, fit, resources):
        first = fit(examples(58))
        assert first.evidence.automated

        def again(history, policy=None):
            return fit(history, policy, previous=Cascade.load(first.manifest, resources), waiting=5000).evidence

        return again

    def test_does_not_replace_a_version_whose_promise_stands(self, refit):
        evidence = refit(examples(58) + off_sample(examples(20, seed=1, first_id=58)))
        assert (evidence.automated, evidence.trained_on, evidence.sample_wanted) == (True, 78, 0)

    def test_replaces_one_that_itself_cleared_only_at_a_later_look(self, fit):
        lucky = fit(examples(70), previous=fit([], waiting=5000), waiting=5000)
        assert (lucky.evidence.automated, lucky.floor_test.first_look) == (True, False)
        more = examples(70) + [replace(one, code="9") for one in examples(2, seed=1, first_id=70)]
        assert not fit(more + examples(8, seed=2, first_id=72), previous=lucky, waiting=5000).evidence.automated

    def test_replaces_it_when_a_code_was_withdrawn(self, refit):
        assert not refit(examples(50)).automated

    def test_replaces_it_when_a_code_was_corrected(self, refit):
        assert not refit([replace(e, code="9") if e.id == 3 else e for e in examples(58)]).automated

    def test_replaces_it_when_the_target_changed(self, refit):
        assert not refit(examples(58), Policy(target=0.97)).automated

    def test_replaces_it_when_its_files_are_gone(self, refit, resources):
        shutil.rmtree(resources.store.folder)
        assert not refit(examples(58) + off_sample(examples(20, seed=1, first_id=58))).automated

    def test_replaces_it_when_audits_refute_it(self, refit):
        assert not refit(examples(58) + off_sample(examples(20, noise=0.5, seed=1, first_id=58))).automated


def test_the_transformer_codes_only_in_the_svms_place_and_a_saved_blend_averages(fit, resources):
    history = examples(700)
    part = fine_tune(QUESTION, history[:200], resources, settings=TuningSettings(learning_rate=3e-3))
    assert [stage.source for stage in fit(history, transformer=part).stages] == [Source.SVM]
    alone = fit(history, Policy(components=(Source.TRANSFORMER,)), transformer=part)
    assert alone.evidence.automated
    assert alone.evidence.sample_size == 700 - 200 + part["validated_on"]
    assert any(verdict.source == Source.TRANSFORMER for verdict in alone.classify(answers(10)))

    manifest = fit(history).manifest
    (stage,) = manifest["stages"]
    blend = stage | {"source": "transformer", "parts": stage["parts"] | {"transformer": part}}
    alone = stage | {"source": "transformer", "parts": {"transformer": part}}
    both, tuned, svm = (
        Cascade.load(manifest | {"stages": [one]}, resources).classify([Answer("it evaporates today")])[0]
        for one in (blend, alone, stage)
    )
    assert (both.source, both.code) == (Source.TRANSFORMER, "1")
    assert both.confidence == pytest.approx((tuned.confidence + svm.confidence) / 2)


def test_a_cut_reaches_as_far_as_its_counts_stay_the_same():
    cuts = np.array([FLM_ALONE, 20, 90])
    assert [reach(cuts, at) for at in range(3)] == [FLM_ALONE, 89, LAST_CUT]
