"""What holds for every technique."""

import json
from dataclasses import replace

import numpy as np
import pytest

from scoring.cascade.components import TooFewExamples
from scoring.cascade.records import Answer, Question
from scoring.cascade.reference.graders import TECHNIQUES, Grader, Pair, Task
from scoring.cascade.reference.graders.pairs import class_of, evenly_over_items
from scoring.cascade.reference.graders.techniques import encoders_for
from scoring.cascade.storage.grader_settings import ENGLISH
from scoring.errors import OmethiError
from tests.scoring.cascade.small_items import item, pairs_and_codes

AWKWARD = ["", " ", "?", "水", "<pad> </s>", "\x00", "no light " * 2000, "لا ضوء"]


def easy(count, seed):
    """Right answers share a word, which even a tiny random encoder can find."""
    pairs, codes = pairs_and_codes([item(1, count, seed, top=4)])
    texts = ["sun " * (2 + n % 3) if code == "4" else "ice " * (2 + n % 3) for n, code in enumerate(codes)]
    question = replace(pairs[0].question, references=("sun",))
    return [Pair(question, Answer(text)) for text in texts], codes


@pytest.mark.parametrize("technique", TECHNIQUES)
def test_a_classifier_learns_survives_saving_and_takes_any_text(technique, allowed):
    grader = Grader.fit(technique, Task.CLASSIFICATION, *easy(300 if "tuned" in technique else 70, 0), allowed)
    pairs, codes = easy(6, 1)
    assert [max(row, key=row.get) for row in grader.probabilities(pairs)] == codes

    pairs += [Pair(pairs[0].question, Answer(text)) for text in AWKWARD]
    loaded = Grader.load(json.loads(json.dumps(grader.save())), allowed)
    for before, after in zip(grader.probabilities(pairs), loaded.probabilities(pairs), strict=True):
        assert after == pytest.approx(before, abs=1e-3)
        assert sum(after.values()) == pytest.approx(1)
    assert loaded.probabilities([]) == []


@pytest.mark.parametrize("technique", ["bilstm", "sbert", "hybrid"])
def test_a_regressor_learns_fractional_scores_on_the_items_scale(technique, allowed):
    pairs, codes = easy(200, 0)
    question = replace(pairs[0].question, scores={"0": 0, "0.5": 0.5, "3.5": 3.5, "4": 4})
    pairs = [replace(pair, question=question) for pair in pairs]
    grader = Grader.fit(technique, Task.REGRESSION, pairs, ["3.5" if c == "4" else "0.5" for c in codes], allowed)
    assert grader.scores(pairs[:2]) == pytest.approx([0.5, 3.5], abs=0.3)


def test_the_same_seed_gives_the_same_model(resources):
    first, second = (Grader.fit("word2vec", Task.REGRESSION, *easy(12, 0), resources, seed=2).save() for _ in range(2))
    assert first == second


def test_padding_does_not_change_a_prediction(resources):
    pairs, codes = easy(12, 0)
    grader = Grader.fit("bilstm", Task.CLASSIFICATION, pairs, codes, resources)
    beside_a_long_one = grader.probabilities([pairs[0], replace(pairs[0], answer=Answer("ice sun " * 30))])
    assert grader.probabilities(pairs[:1])[0] == pytest.approx(beside_a_long_one[0], abs=1e-5)


@pytest.mark.parametrize(("technique", "moves"), [("bert", False), ("bert-finetuned", True)])
def test_only_fine_tuning_has_encoder_weights_and_the_shared_encoder_stays(resources, technique, moves):
    model = Grader.fit(technique, Task.CLASSIFICATION, *easy(12, 0), resources).model
    shared = [weight.numpy() for weight in model.encoder.model.encoder.layer[-2:].parameters()]
    own = [weight.detach().numpy() for weight in model.network.reader.parameters()]
    assert any(not np.array_equal(a, b) for a, b in zip(shared, own, strict=False)) == moves


def test_an_answer_meets_the_closest_of_several_reference_answers():
    question = Question("q", "en", {}, references=("the battery is damaged", "there is a short circuit"))
    assert Pair(question, Answer("It SHORTS the circuit")).reference == "there is a short circuit"
    assert Pair(question, Answer("a broken battery")).reference == "the battery is damaged"


def test_full_credit_is_one_class_whatever_the_items_scale():
    binary, partial = Question("a", "en", {"0": 0, "1": 1}), Question("b", "en", {"0": 0, "1": 1, "2": 2, "9": None})
    diagnostic = Question("c", "en", {"00": 0, "11": 1, "12": 1})
    assert class_of(binary, "1") == class_of(partial, "2") != class_of(partial, "1")
    assert class_of(binary, "0") == class_of(diagnostic, "00") != class_of(partial, "9")
    assert len({class_of(binary, "1"), class_of(diagnostic, "11"), class_of(diagnostic, "12")}) == 3


def test_a_sample_over_items_thins_the_largest_first():
    pairs, _ = pairs_and_codes([item(1, 50), item(2, 4)])
    assert [pairs[row].question.item for row in evenly_over_items(pairs, 10, 0)] == ["q1"] * 6 + ["q2"] * 4


def test_english_models_serve_english_alone(resources):
    resources = replace(resources, graders=ENGLISH)
    assert encoders_for(["en-GB", "en"], resources).sentence == ENGLISH.english_sentence_model
    for languages in (["ar"], ["en", "de"]):
        encoders = encoders_for(languages, resources)
        assert (encoders.sentence, encoders.entailment) == (resources.sentence_model, "")


def test_bad_input_is_refused_with_advice(resources):
    pairs, codes = easy(12, 0)
    with pytest.raises(OmethiError, match="Choose from word2vec"):
        Grader.fit("glove", Task.REGRESSION, pairs, codes, resources)
    with pytest.raises(TooFewExamples, match="there are 3"):
        Grader.fit("sbert", Task.REGRESSION, pairs[:3], codes[:3], resources)
    bare = [replace(pair, question=replace(pair.question, references=())) for pair in pairs]
    with pytest.raises(OmethiError, match="Item q1 has no reference answer"):
        Grader.fit("sbert", Task.REGRESSION, bare, codes, resources)
