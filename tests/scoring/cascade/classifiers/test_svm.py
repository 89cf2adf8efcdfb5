import random
from dataclasses import replace
from statistics import fmean

import pytest

from scoring.cascade.classifiers import svm as svm_module
from scoring.cascade.classifiers.borrowing import MAX_BORROWED, quotas
from scoring.cascade.classifiers.svm import Svm
from scoring.cascade.records import Answer, Example
from tests.scoring.cascade.plant_item import QUESTION, accuracy, answers, examples


def test_out_of_fold_predictions_foretell_those_on_new_responses(resources):
    history, new = examples(600, noise=0.3), examples(900, seed=1, noise=0.3)
    svm = Svm.fit(QUESTION, history, resources)
    predictions = svm.predict(answers(new))
    assert accuracy(predictions, new) > 0.75
    assert accuracy(svm.out_of_fold, history) == pytest.approx(accuracy(predictions, new), abs=0.05)
    assert fmean(found.confidence for found in predictions) == pytest.approx(accuracy(predictions, new), abs=0.05)


@pytest.mark.parametrize("distinct_texts", [1, 10, 200])
def test_random_codes_are_not_predicted_out_of_fold(resources, distinct_texts):
    generator = random.Random(distinct_texts)
    texts = answers(examples(distinct_texts))
    history = [Example(texts[number % distinct_texts], generator.choice("01")) for number in range(200)]
    predictions = Svm.fit(QUESTION, history, resources).out_of_fold
    assert accuracy(predictions, history) < 0.65
    assert max(found.confidence for found in predictions) < 0.9


def test_an_examples_own_code_does_not_reach_its_out_of_fold_prediction(resources):
    history = [*examples(90), Example(Answer("zebras juggle quietly"), "0")]
    recoded = [*history[:-1], replace(history[-1], code="2")]
    first, second = (Svm.fit(QUESTION, each, resources).out_of_fold[-1] for each in (history, recoded))
    assert first.probabilities == pytest.approx(second.probabilities, abs=0.01)


def test_examples_in_one_fold_do_not_vouch_for_each_other(resources):
    history = examples(90) + [Example(Answer("zebras juggle quietly"), "2")] * 6
    alone = Svm.fit(QUESTION, history, resources).out_of_fold[-1]
    together = Svm.fit(QUESTION, history, resources, folds=[*range(90), *[-7] * 6]).out_of_fold[-1]
    assert alone.probabilities["2"] > 0.9 > 0.6 > together.probabilities["2"]


def test_the_selection_counts(resources):
    history = [
        Example(replace(example.answer, context=context), example.code if context == "Yes" else "0")
        for example in examples(60)
        for context in ("Yes", "No")
    ]
    predictions = Svm.fit(QUESTION, history, resources).predict(
        [Answer("so the cupboard is dark", context) for context in (" yes", "No")]
    )
    assert [found.code for found in predictions] == ["1", "0"]


def test_without_its_encoder_it_warns_and_works_on_ngrams(resources, tmp_path):
    offline = replace(resources, sentence_model=str(tmp_path / "absent"))
    svm = Svm.fit(QUESTION, examples(90), offline)
    new = examples(30, seed=1)
    assert "absent' cannot be loaded" in svm.warnings[0]
    assert accuracy(Svm.load(svm.save(), resources).predict(answers(new)), new) == 1


def test_it_reads_chinese(resources):
    claims = {"1": ("没有阳光", "柜子里没有光", "缺少光照"), "0": ("没有浇水", "水太少了", "缺少水分")}
    history = [
        Example(Answer(f"{start}{text}"), code) for code in claims for text in claims[code] for start in "它这那"
    ]
    svm = Svm.fit(replace(QUESTION, language="zh"), history, replace(resources, sentence_model="/absent"))
    assert [found.code for found in svm.predict([Answer("因为得不到阳光"), Answer("她忘了浇水")])] == ["1", "0"]


def test_a_large_history_is_stored_as_a_basis_but_learnt_whole(resources, monkeypatch):
    monkeypatch.setattr(svm_module, "BASIS_SIZE", 30)
    history, new = examples(400, noise=0.2), examples(90, seed=1)
    svm = Svm.fit(QUESTION, history, resources)
    assert len(svm.kernel.basis) == 30
    assert len(svm.out_of_fold) == 400
    assert accuracy(Svm.load(svm.save(), resources).predict(answers(new)), new) > 0.9


def test_two_examples_are_enough_to_fit(resources):
    assert len(Svm.fit(QUESTION, examples(2), resources).out_of_fold) == 2


@pytest.mark.parametrize(("relabelled", "least"), [({}, 0.1), ({"0": "1", "1": "2", "2": "0"}, -0.03)])
def test_other_languages_teach_a_newcomer_and_do_no_harm_if_they_were_coded_otherwise(resources, relabelled, least):
    own, tested = examples(6 if not relabelled else 30), examples(150, seed=2)
    others = [[replace(one, code=relabelled.get(one.code, one.code)) for one in examples(150, seed=1)]]
    alone = Svm.fit(QUESTION, own, resources)
    taught = Svm.load(Svm.fit(QUESTION, own, resources, other_languages=others).save(), resources)
    gain = accuracy(taught.predict(answers(tested)), tested) - accuracy(alone.predict(answers(tested)), tested)
    assert gain >= least


def test_held_out_predictions_do_not_see_their_code_through_other_languages(resources):
    own = [replace(one, answer=Answer(f"{one.answer.text} {one.id}")) for one in examples(120, noise=1)]
    svm = Svm.fit(QUESTION, own, resources, other_languages=[examples(150, seed=1)])
    assert accuracy(svm.out_of_fold, own) < 0.5


def test_no_number_of_languages_lends_more_than_the_cap():
    assert quotas([22_000] * 10 + [5]) == [MAX_BORROWED // 10] * 10 + [0]
