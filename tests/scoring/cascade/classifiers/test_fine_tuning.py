import json
import subprocess
import sys
from dataclasses import replace

import pytest
import torch

from scoring.cascade.classifiers.fine_tuning import (
    can_fine_tune,
    estimate_seconds,
    fine_tune,
    held_out,
    outdated_share,
    validation_slice,
)
from scoring.cascade.classifiers.transformer import Transformer
from scoring.cascade.classifiers.tuning_settings import TuningSettings
from scoring.cascade.components import TooFewExamples
from scoring.cascade.records import Answer, Example
from scoring.cascade.storage.encoder import load_encoder
from scoring.cascade.storage.pretrained import locate
from scoring.cascade.storage.resources import TRANSFORMER_MODEL
from scoring.errors import ModelUnavailable
from tests.scoring.cascade.plant_item import QUESTION, accuracy, answers, examples

BRISK = TuningSettings(learning_rate=1e-2, batch_size=16)
"""A random model needs larger steps than a pretrained one."""
BRIEF = TuningSettings(epochs=1)


def test_the_stored_model_has_learnt_the_item_and_the_base_model_is_untouched(resources):
    base = load_encoder(locate(resources.transformer_model)).model
    before = {name: weight.clone() for name, weight in base.state_dict().items()}
    part = fine_tune(QUESTION, examples(240), resources, settings=BRISK)
    new = examples(90, seed=1)
    assert accuracy(Transformer.load(part, resources).predict(answers(new)), new) > 0.85
    assert all(torch.equal(weight, before[name]) for name, weight in base.state_dict().items())
    assert not base.training
    assert not any(weight.requires_grad for weight in base.parameters())


def test_training_stops_after_three_epochs_without_gain_and_keeps_the_best(resources):
    history = examples(100, noise=1.0)
    part = fine_tune(QUESTION, history, resources, settings=replace(BRISK, epochs=40))
    errors = part["brier_by_epoch"]
    assert errors.index(min(errors)) == len(errors) - 4
    validation = [history[position] for position in held_out(part, history)]
    predictions = Transformer.load(part, resources).predict(answers(validation))
    stored = sum(
        (chance - (code == example.code)) ** 2
        for found, example in zip(predictions, validation, strict=True)
        for code, chance in found.probabilities.items()
    )
    assert stored / len(validation) == pytest.approx(min(errors), abs=0.01)


def test_every_step_reports_progress(resources):
    shares = []
    fine_tune(QUESTION, examples(100), resources, settings=BRIEF, progress=lambda share, _: shares.append(share))
    assert shares == pytest.approx([0, 0, 1 / 3, 2 / 3])


def test_held_out_are_the_validation_slice_and_all_coded_later_in_any_order(resources):
    history, later = examples(60), examples(10, seed=1)
    part = json.loads(json.dumps(fine_tune(QUESTION, history, resources, settings=BRIEF)))
    now = (history + later)[::-1]
    expected = {history[position] for position in validation_slice(history)} | set(later)
    assert {now[position] for position in held_out(part, now)} == expected
    assert len(expected) == 9 + 10


def test_without_ids_a_later_copy_of_a_trained_text_is_held_out(resources):
    history = [replace(example, id=None) for example in examples(60)]
    part = fine_tune(QUESTION, history, resources, settings=BRIEF)
    assert held_out(part, history + history) == [*validation_slice(history), *range(60, 120)]


def test_recoded_and_withdrawn_examples_outdate_the_weights_but_are_never_held_out(resources):
    history = examples(60)
    part = fine_tune(QUESTION, history, resources, settings=BRIEF)
    trained = [example for position, example in enumerate(history) if position not in validation_slice(history)]
    changed = [replace(trained[0], code="9"), *trained[2:]]
    assert outdated_share(part, history + examples(5, seed=1)) == 0
    assert outdated_share(part, changed) == 2 / 51
    assert held_out(part, changed) == []


def test_the_validation_slice_mostly_stays_as_examples_arrive():
    history = examples(600)
    assert len(set(validation_slice(history[:500])) & set(validation_slice(history))) >= 0.9 * 75


def test_the_validation_slice_prefers_representative_examples_and_spares_a_codes_last():
    history = [replace(example, representative=number < 10) for number, example in enumerate(examples(99))]
    chosen = validation_slice([*history, Example(Answer("what plant"), "9")])
    assert len(chosen) == 15
    assert set(range(10)) <= set(chosen)
    assert 99 not in chosen


def test_too_few_examples_are_refused_with_the_number_needed(resources):
    assert can_fine_tune(examples(40))
    assert not can_fine_tune([Example(Answer("a"), "0")] * 50 + [Example(Answer("b"), "1")])
    with pytest.raises(TooFewExamples, match=r"plant \(en\) has 39 coded responses. Fine-tuning needs 40"):
        fine_tune(QUESTION, examples(39), resources)


def test_the_estimate_grows_with_the_amount_of_text():
    longer = [replace(example, answer=Answer(example.answer.text * 5)) for example in examples(100)]
    assert estimate_seconds(examples(100)) < estimate_seconds(examples(200)) < estimate_seconds(longer)


def test_an_absent_model_is_named(resources, tmp_path):
    with pytest.raises(ModelUnavailable, match="absent' cannot be loaded"):
        fine_tune(QUESTION, examples(40), replace(resources, transformer_model=str(tmp_path / "absent")))


def test_another_process_reuses_the_predictions_without_loading_torch(resources):
    part = fine_tune(QUESTION, examples(40), resources, settings=BRIEF)
    [expected] = Transformer.load(part, resources).predict([Answer("no sun")])
    script = f"""
import sys
from scoring.cascade.components import component_class
from scoring.cascade.records import Answer
from scoring.cascade.storage.resources import Resources
transformer = component_class("transformer").load({part!r}, Resources({str(resources.folder)!r}))
print(transformer.predict([Answer("no sun")])[0].confidence, {{"torch", "sklearn"}} & set(sys.modules))
"""
    printed = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True).stdout
    assert printed == f"{expected.confidence} set()\n"


def test_the_real_xlm_r_learns_in_a_few_steps_and_is_stored_small(resources):
    real = replace(resources, transformer_model=TRANSFORMER_MODEL)
    shrugs = [Example(Answer(f"{shrug}{end}"), "0") for shrug in ("no idea", "dunno", "pass") for end in ".!?…-~,;"]
    coded = [example for pair in zip(shrugs, examples(72)[1::3], strict=True) for example in pair]
    history, new = coded[:40], coded[40:]
    part = fine_tune(QUESTION, history, real, settings=TuningSettings(epochs=2, batch_size=9, learning_rate=1e-4))
    assert part["brier_by_epoch"][1] < part["brier_by_epoch"][0]
    assert accuracy(Transformer.load(part, real).predict(answers(new)), new) == 1
    assert real.store.path(part["weights"]).stat().st_size < 20e6


def test_the_fingerprints_of_the_first_release_are_recognised():
    coded = [Example(Answer(f"é {n % 9}", "yes"), str(n % 2), id=n if n < 10 else None) for n in range(20)]
    part = {"seen": {"0": "qBE+KJW13p77ayLaSBhF3A==", "1": "hrPTPA=="}}
    assert held_out(part, coded) == list(range(4, 19))
    assert validation_slice(coded) == [1, 9, 18]
