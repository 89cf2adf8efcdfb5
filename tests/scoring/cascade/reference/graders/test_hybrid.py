from dataclasses import replace

import numpy as np
import pytest

from scoring.cascade.records import Answer
from scoring.cascade.reference.graders import Grader, Task, hybrid
from scoring.cascade.storage.grader_settings import GraderSettings
from tests.scoring.cascade.small_items import item, pairs_and_codes

TRAINING = pairs_and_codes([item(number, 12, top=1 + number % 2) for number in range(8)])


def test_it_grades_an_item_that_it_never_saw_on_that_items_scale(resources):
    pairs, codes = pairs_and_codes([item(99, 20, top=3)])
    grader = Grader.fit("hybrid", Task.CLASSIFICATION, *TRAINING, resources)
    assert [max(row, key=row.get) for row in grader.probabilities(pairs)] == codes
    scores = Grader.fit("hybrid", Task.REGRESSION, *TRAINING, resources).scores(pairs)
    assert scores == pytest.approx([float(code) for code in codes], abs=1)


def test_held_out_predictions_cannot_tell_random_codes(resources):
    pairs, _ = pairs_and_codes([item(number, 20) for number in range(15)])
    codes = np.random.default_rng(0).integers(2, size=len(pairs))
    grader = Grader.fit("hybrid", Task.CLASSIFICATION, pairs, [str(code) for code in codes], resources)
    for outputs in grader.model.held_out.values():
        assert (outputs.argmax(1) == codes).mean() < 0.59


def test_it_carries_on_without_an_entailment_model_that_cannot_be_had(resources, tmp_path):
    offline = replace(resources, graders=GraderSettings(english_entailment_model=str(tmp_path / "absent")))
    grader = Grader.fit("hybrid", Task.CLASSIFICATION, *TRAINING, offline)
    assert "without its entailment model" in grader.model.settings["warnings"][0]
    assert len(grader.probabilities(TRAINING[0][:2])) == 2


def test_a_table_past_the_limit_is_sampled_and_says_so(resources, monkeypatch):
    monkeypatch.setattr(hybrid, "MAX_PAIRS", 40)
    grader = Grader.fit("hybrid", Task.REGRESSION, *TRAINING, resources)
    assert grader.model.settings["warnings"] == ["hybrid learned from 40 of the 96 responses."]


def test_erasing_a_response_erases_its_entailment_vector(allowed):
    pairs, codes = TRAINING
    Grader.fit("hybrid", Task.CLASSIFICATION, pairs[:12], codes[:12], allowed)
    [cache] = allowed.vectors.folder.glob("pair-*")
    allowed.forget([pairs[0].answer])
    asked = []
    allowed.vectors.fetch(cache.stem, [pair.text for pair in pairs[:12]], lambda t: asked.extend(t) or np.ones((1, 32)))
    assert asked == [pairs[0].answer.text]


def test_erasing_a_long_response_erases_the_vectors_of_the_part_that_was_read(allowed):
    pairs, codes = TRAINING
    long = replace(pairs[0], answer=Answer("no light " * 1000, "B"))
    Grader.fit("hybrid", Task.CLASSIFICATION, [long, *pairs[1:12]], codes[:12], allowed)
    allowed.forget([long.answer])
    spaces = [cache.stem for cache in allowed.vectors.folder.glob("*.sqlite3")]
    kept = [allowed.vectors.fetch(space, [long.text], lambda _: np.zeros((1, 32))).any() for space in spaces]
    assert kept == [False, False]
