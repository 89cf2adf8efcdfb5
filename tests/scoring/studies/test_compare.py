import json
from dataclasses import replace

import pytest

from scoring.cascade.reference.graders import Grader
from scoring.cascade.storage.resources import Resources
from scoring.errors import OmethiError
from scoring.studies.compare.study import compare
from scoring.studies.reports.rendering import render_report
from scoring.tables.reading.coded import CodedRow, CodedTable
from tests.scoring.cascade.small_items import item


@pytest.fixture
def resources(tmp_path, tiny_model_folder):
    return Resources(tmp_path, tiny_model_folder, tiny_model_folder)


@pytest.fixture
def table():
    """Five items with 9 training rows and 4 test rows, and one with 13 test rows."""
    rows, questions = [], {}
    for number in range(6):
        question, examples = item(number, 13)
        questions[question.item, "en"] = question
        for at, example in enumerate(examples):
            split = "new" if number == 5 else "train" if at < 9 else "test"
            rows.append(CodedRow(str(example.id), "", question.item, "en", example.answer, example.code, split))
    return CodedTable(rows, questions, {})


def test_unseen_answers_and_questions_are_measured_apart_beside_a_baseline(table, resources):
    result = compare(table, resources, techniques=["sbert", "hybrid"])
    summary = json.loads(json.dumps(result.summary, allow_nan=False))
    assert (summary["task"], summary["best"]) == ("classification", "hybrid")
    assert summary["n_by_group"] == {"unseen_answers": 20, "unseen_questions": 13}
    assert summary["baseline"]["unseen_answers"]["accuracy"]["value"] == 0.5
    assert summary["baseline"]["unseen_questions"]["accuracy"]["value"] == 7 / 13
    gold = {row.response_id: row.code for row in table.rows if row.split == "test"}
    for name, found in summary["techniques"].items():
        right = sum(gold.get(id_) == code for id_, technique, code, *_ in result.predictions if technique == name)
        accuracy = found["unseen_answers"]["accuracy"]
        assert accuracy["low"] < accuracy["value"] == right / 20 <= accuracy["high"]
    page = render_report(result.report)
    assert all(words in page for words in ("Unseen questions", "False negative rate", "Seconds", "<svg"))


@pytest.mark.parametrize("task", ["classification", "regression"])
def test_the_test_rows_codes_change_no_prediction(table, resources, task):
    rows = [row if row.split == "train" else replace(row, code="3") for row in table.rows]
    questions = {key: replace(one, scores={**one.scores, "3": 3.0}) for key, one in table.questions.items()}
    honest, spoiled = (
        [row[:3] for row in compare(one, resources, techniques=["hybrid"], task=task).predictions]
        for one in (table, CodedTable(rows, questions, {}))
    )
    assert honest == spoiled


def test_fractional_scores_mean_regression_and_missing_codes_are_counted_out(table, resources):
    scores = {"0": 0.0, "0.5": 0.5, "1": 1.0, "9": None}
    codes = {"0": "0.5", "1": "9", "10": "9"}
    rows = [replace(row, code=codes.get(row.response_id, row.code)) for row in table.rows]
    questions = {key: replace(question, scores=scores) for key, question in table.questions.items()}
    summary = compare(CodedTable(rows, questions, {}), resources, techniques=["hybrid"]).summary
    assert (summary["task"], summary["n_train"]) == ("regression", 44)
    assert summary["warnings"] == ["Rows whose code has no score neither train nor enter the measures: 2."]
    rmse, baseline = (one["unseen_answers"]["rmse"] for one in (summary["techniques"]["hybrid"], summary["baseline"]))
    assert rmse["n"] == 19
    assert rmse["value"] < baseline["value"] / 2


def test_an_interrupted_comparison_resumes_after_its_last_finished_technique(table, resources, monkeypatch):
    def cancel(share, message):
        if message.startswith("sbert"):
            raise InterruptedError

    with pytest.raises(InterruptedError):
        compare(table, resources, techniques=["hybrid", "sbert"], progress=cancel)
    fitted, fit = [], Grader.fit
    monkeypatch.setattr(Grader, "fit", lambda name, *rest, **named: fitted.append(name) or fit(name, *rest, **named))
    assert len(compare(table, resources, techniques=["hybrid", "sbert"]).predictions) == 2 * 33
    assert fitted == ["sbert"]


def test_a_technique_that_cannot_run_is_reported_and_the_rest_carry_on(table, resources):
    result = compare(table, resources, techniques=["openai", "hybrid"])
    assert "OMETHI_EMBEDDINGS_URL" in result.summary["techniques"]["openai"]["error"]
    assert "openai did not run" in render_report(result.report)
    with pytest.raises(OmethiError, match="none is allowed"):
        compare(table, resources, techniques=["openai"])


def test_bad_requests_are_refused_before_any_training(table, resources):
    with pytest.raises(OmethiError, match="no technique 'glove'"):
        compare(table, resources, techniques=["hybrid", "glove"])
    with pytest.raises(OmethiError, match="no task 'ranking'"):
        compare(table, resources, task="ranking")
    bare = {key: replace(question, references=()) for key, question in table.questions.items()}
    with pytest.raises(OmethiError, match="reference_answer"):
        compare(replace(table, questions=bare), resources)
    assert not list(resources.folder.iterdir())


def test_words_without_a_score_are_classes_and_have_no_qwk(table, resources):
    rows = [replace(row, code="oikein" if row.code == "1" else "wrong") for row in table.rows]
    questions = {key: replace(one, scores={"wrong": 0.0, "oikein": None}) for key, one in table.questions.items()}
    summary = compare(replace(table, rows=rows, questions=questions), resources, techniques=["sbert"]).summary
    measured = summary["techniques"]["sbert"]["unseen_answers"]
    assert (summary["task"], measured["accuracy"]["n"], measured["qwk"]["value"]) == ("classification", 20, None)
