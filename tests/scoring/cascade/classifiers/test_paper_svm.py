from dataclasses import replace

import pytest

from scoring.cascade.classifiers import paper_svm
from scoring.cascade.classifiers.paper_svm import PaperSvm
from scoring.cascade.records import Answer, Example
from scoring.errors import ModelUnavailable
from tests.scoring.cascade.plant_item import QUESTION, accuracy, answers, examples


def test_it_fits_its_training_rows_and_carries_over_to_new_ones(resources):
    history, new = examples(240), examples(90, seed=1)
    svm = PaperSvm.fit(QUESTION, history, resources)
    assert accuracy(svm.on_training, history) > 0.95
    assert accuracy(svm.predict(answers(new)), new) > 0.8
    assert svm.on_training == svm.predict(answers(history))


def test_a_sampled_history_keeps_its_rarest_code(resources, monkeypatch):
    monkeypatch.setattr(paper_svm, "EXAMPLE_LIMIT", 20)
    history = [*examples(200), Example(Answer("what plant"), "9")]
    svm = PaperSvm.fit(QUESTION, history, resources)
    assert len(svm.arrays["supports"]) <= 21
    assert len(svm.on_training) == 201
    assert svm.on_training[-1].probabilities["9"] > 0


def test_equal_texts_with_different_codes_get_no_confidence(resources):
    svm = PaperSvm.fit(QUESTION, [Example(Answer("the sun"), code) for code in "01" * 10], resources)
    assert svm.on_training[0].confidence == pytest.approx(0.5, abs=0.1)


def test_an_absent_encoder_is_named(resources, tmp_path):
    with pytest.raises(ModelUnavailable, match="absent' cannot be loaded"):
        PaperSvm.fit(QUESTION, examples(9), replace(resources, transformer_model=str(tmp_path / "absent")))
