from dataclasses import replace

import numpy as np
import pytest

from scoring.cascade import Cascade, Policy, Reason, Source
from scoring.cascade.classifiers.fine_tuning import fine_tune
from scoring.cascade.classifiers.paper_svm import PaperSvm
from scoring.cascade.classifiers.tuning_settings import TuningSettings
from scoring.cascade.policies.paper import youden_threshold
from tests.scoring.cascade.coded_responses import QUESTION, answers, examples

PAPER = Policy("paper")


def note_on(cascade, source):
    return next(note for note in cascade.evidence.components if note.component == source)


def test_flm_is_live_before_any_code(resources):
    cascade = Cascade.fit(QUESTION, [], PAPER, resources)
    assert cascade.matches
    assert cascade.classify(answers(1))[0].reason == Reason.UNTRAINED


def test_youdens_threshold_separates_right_from_wrong_predictions():
    confidence = np.array([0.99, 0.95, 0.9, 0.8, 0.7, 0.6])
    assert youden_threshold(confidence, np.array([0, 0, 0, 1, 0, 1], bool)) == 0.9
    assert youden_threshold(confidence, np.zeros(6, bool)) == 0.6


def test_youdens_threshold_never_splits_a_tie():
    assert youden_threshold(np.array([0.9, 0.8, 0.8, 0.8, 0.6]), np.array([0, 0, 1, 1, 1], bool)) == 0.9


def test_the_svm_codes_from_its_mean_confidence(resources):
    history = examples(200)
    cascade = Cascade.fit(QUESTION, history, PAPER, resources)
    mean = np.mean([p.confidence for p in PaperSvm.fit(QUESTION, history, resources).on_training])
    assert note_on(cascade, Source.SVM).threshold == pytest.approx(mean)
    verdicts = [verdict for verdict in cascade.classify(answers(60)) if verdict.confidence]
    assert {verdict.source for verdict in verdicts} == {Source.SVM, None}
    assert all((verdict.source == Source.SVM) == (verdict.confidence >= mean) for verdict in verdicts)
    assert cascade.evidence.agreement is None


def test_an_svm_that_cannot_fit_its_training_rows_is_not_used(resources):
    note = note_on(Cascade.fit(QUESTION, examples(200, noise=0.3), PAPER, resources), Source.SVM)
    assert not note.used
    assert "below the gate of 0.900" in note.why


def test_a_handful_of_examples_does_not_pass_the_gate(resources):
    assert not Cascade.fit(QUESTION, examples(12), PAPER, resources).stages


def test_the_transformer_codes_only_if_it_passes_its_gate_on_held_out_rows(resources):
    history = examples(200)
    part = fine_tune(QUESTION, history, resources, settings=TuningSettings(learning_rate=3e-3))
    cascade = Cascade.fit(QUESTION, history, PAPER, resources, transformer=part)
    assert [stage.source for stage in cascade.stages] == [Source.TRANSFORMER, Source.SVM]
    assert any(verdict.source == Source.TRANSFORMER for verdict in cascade.classify(answers(20)))

    contrary = history + examples(200, noise=0.7, seed=1, first_id=200)
    gated = note_on(Cascade.fit(QUESTION, contrary, PAPER, resources, transformer=part), Source.TRANSFORMER)
    assert "below the gate of 0.300" in gated.why

    recoded = [replace(example, code="0") for example in history[:60]] + history[60:]
    outdated = note_on(Cascade.fit(QUESTION, recoded, PAPER, resources, transformer=part), Source.TRANSFORMER)
    assert "needs fine-tuning again" in outdated.why
