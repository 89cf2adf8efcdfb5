"""What holds for every component in the registry."""

import json
import shutil
from dataclasses import replace

import pytest

from scoring.cascade.components import REGISTRY, TooFewExamples, component_class
from scoring.cascade.records import Answer, Example
from scoring.errors import ModelUnavailable
from tests.scoring.cascade.plant_item import QUESTION, answers, examples
from tests.tiny_models import build_tiny_model

HISTORY = examples(48)
AWKWARD = [Answer(text) for text in ("", " ", "?", "水", "<pad> </s>", "\x00", "no light " * 2000, "لا ضوء", "?")]


@pytest.fixture(params=REGISTRY)
def component(request):
    return component_class(request.param)


def test_any_answer_gets_a_known_code_and_probabilities_that_sum_to_one(component, resources):
    predictions = component.fit(QUESTION, HISTORY, resources).predict([*AWKWARD, Answer("no light", "B")])
    assert len(predictions) == len(AWKWARD) + 1
    for prediction in predictions:
        assert set(prediction.probabilities) == {"0", "1", "2"}
        assert sum(prediction.probabilities.values()) == pytest.approx(1)
        assert prediction.confidence == prediction.probabilities[prediction.code]
        assert prediction.confidence == max(prediction.probabilities.values())
    assert predictions[2].probabilities == pytest.approx(predictions[8].probabilities)


def test_no_answers_give_no_predictions(component, resources):
    assert component.fit(QUESTION, HISTORY, resources).predict([]) == []


def test_a_saved_component_predicts_the_same_on_another_machine(component, resources, tmp_path_factory):
    fitted = component.fit(QUESTION, HISTORY, resources)
    part = json.loads(json.dumps(fitted.save()))
    new = answers(examples(9, seed=1))
    folder = tmp_path_factory.mktemp("elsewhere")
    shutil.copytree(resources.store.folder, folder / "models")
    moved = str(shutil.copytree(resources.transformer_model, folder / "base"))
    part["base_model"]["name"] = str(folder / "gone")
    elsewhere = replace(resources, folder=folder, transformer_model=moved, sentence_model=moved)
    for here, there in zip(fitted.predict(new), component.load(part, elsewhere).predict(new), strict=True):
        assert there.probabilities == pytest.approx(here.probabilities, abs=0.02)


def test_the_same_seed_saves_the_same_files(component, resources):
    first, second = (component.fit(QUESTION, HISTORY, resources, seed=3).save() for _ in range(2))
    assert first == second
    assert resources.store.files_in(first) == {path.name for path in resources.store.folder.iterdir()}


def test_a_code_with_one_example_is_still_learnt(component, resources):
    history = [*HISTORY, Example(Answer("what plant"), "9")]
    [prediction] = component.fit(QUESTION, history, resources).predict([Answer("there is no sun")])
    assert "9" in prediction.probabilities


@pytest.mark.parametrize("history", [[], [replace(example, code="1") for example in HISTORY]], ids=["none", "one code"])
def test_fewer_than_two_codes_are_refused(component, resources, history):
    with pytest.raises(TooFewExamples, match="Code some more"):
        component.fit(QUESTION, history, resources)


def test_a_damaged_file_is_named(component, resources):
    part = component.fit(QUESTION, HISTORY, resources).save()
    [name] = resources.store.files_in(part)
    resources.store.path(name).write_bytes(resources.store.path(name).read_bytes()[:-1])
    with pytest.raises(ModelUnavailable, match=f"{name} is damaged"):
        component.load(part, resources).predict(answers(HISTORY))


def test_another_format_is_refused(component, resources):
    part = component.fit(QUESTION, HISTORY, resources).save()
    with pytest.raises(ModelUnavailable, match="another release"):
        component.load(part | {"format": 99}, resources)


def test_another_base_model_under_the_same_name_is_refused(component, resources, tmp_path):
    part = component.fit(QUESTION, HISTORY, resources).save()
    other = part["base_model"]["name"] = build_tiny_model(tmp_path / "other", seed=1)
    changed = replace(resources, transformer_model=other, sentence_model=other)
    with pytest.raises(ModelUnavailable, match="has changed"):
        component.load(part, changed).predict([Answer("a new text")])


def test_cancelling_stops_the_fit_and_saves_nothing(component, resources):
    def cancel(share, message):
        raise InterruptedError

    with pytest.raises(InterruptedError):
        component.fit(QUESTION, HISTORY, resources, progress=cancel)
    assert not list(resources.store.folder.glob("*"))
