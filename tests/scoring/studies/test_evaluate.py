import json
import random
from dataclasses import replace

import pytest

from scoring.cascade.records import Answer, Policy, Question
from scoring.cascade.storage.resources import Resources
from scoring.errors import OmethiError
from scoring.studies.evaluate.study import evaluate
from scoring.studies.reports.rendering import render_report
from scoring.studies.simulate.study import simulate
from scoring.studies.subsamples import split_rows
from scoring.tables.reading.coded import CodedRow, CodedTable
from tests.tiny_models import build_tiny_model

WORDS = {"1": ["sun", "heat", "light", "air", "water"], "0": ["ice", "plant", "grow", "know", "stone"]}
FLM = Policy("paper", ("flm",))


def table_of(rows):
    scores = {"0": 0.0, "1": 1.0, "9": None}
    return CodedTable(rows, {(r.item, r.language): Question(r.item, r.language, scores) for r in rows}, {})


def made_up(items="AB", size=200):
    chance, rows = random.Random(0), []
    for item in items:
        for number in range(size):
            code = chance.choice("01")
            text = " ".join(chance.sample(WORDS[code], chance.randint(1, 3))) + chance.choice(["", f" {number}"])
            rows.append(
                CodedRow(f"{item}{number}", "", item, "en", Answer(text), code, "train" if number % 4 else "test")
            )
    return rows


def row(text, code, split="test", **more):
    return CodedRow(f"r{random.random()}", "", "A", "en", Answer(text), code, split, **more)


def predictions(result):
    return [dict(zip(result.prediction_header, line, strict=True)) for line in result.predictions]


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    return build_tiny_model(tmp_path_factory.mktemp("model"))


@pytest.fixture
def resources(tmp_path, model):
    return Resources(tmp_path, model, model)


def test_figures_follow_from_predictions_that_ignore_the_test_codes(resources):
    rows, policy = made_up(), Policy(components=("flm", "svm"), target=0.9)
    spoiled = [r if r.split == "train" else replace(r, code="0") for r in rows]
    honest, other = (evaluate(table_of(table), policy, resources) for table in (rows, spoiled))
    machine = [line for line in predictions(other) if line["source"] != "rater"]
    assert {line["source"] for line in machine} == {"flm", "svm"}
    assert [line["machine_code"] for line in predictions(honest)] == [
        line["machine_code"] for line in predictions(other)
    ]
    assert other.summary["effort_reduction"] == len(machine) / 100
    assert other.summary["machine"]["accuracy"] == sum(line["code"] == "0" for line in machine) / len(machine)
    assert honest.summary["machine"]["accuracy"] > 0.9 > other.summary["machine"]["accuracy"]
    flow = honest.summary["flow"]
    assert flow["svm"]["reached"] == 100 - flow["flm"]["coded"]
    assert honest.summary["curves"]["svm"][-1][0] == 1


def test_the_papers_cascade_reports_each_classifier_alone_and_leaves_no_models(resources):
    result = evaluate(table_of(made_up("A", 120)), Policy("paper"), resources)
    assert {name: found["n"] for name, found in result.summary["alone"].items()} == {"transformer": 30, "svm": 30}
    assert "Transformer alone against SVM alone" in render_report(result.report)
    assert not list(resources.folder.glob("checkpoints/*/"))
    assert not list(resources.folder.rglob("*.safetensors"))


def test_an_interrupted_run_resumes_with_the_same_result(resources):
    table, messages = table_of(made_up()), []

    def stop_at_the_second_item(share, message):
        if message.startswith("B"):
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        evaluate(table, FLM, resources, progress=stop_at_the_second_item)
    resumed = evaluate(table, FLM, resources, progress=lambda share, message: messages.append((share, message)))
    assert {message[0] for _, message in messages if "Tailoring" in message} == {"B"}
    assert [share for share, _ in messages] == pytest.approx(sorted(share for share, _ in messages))
    assert resumed == evaluate(table, FLM, resources)


@pytest.mark.parametrize("study", [evaluate, simulate])
@pytest.mark.parametrize("change", [{"domains": {"A": "Science"}}, {"declared": {"A": {"9": None}}}])
def test_an_interrupted_run_starts_afresh_when_the_items_file_has_changed(resources, study, change):
    table = table_of([replace(r, language="de") if r.item == "B" else r for r in made_up(size=40)])

    def stop_at_the_second_item(share, message):
        if message.startswith(("B", "de")):
            raise KeyboardInterrupt

    def messages():
        said = []
        study(replace(table, **change), FLM, resources, progress=lambda share, message: said.append(message))
        return said

    with pytest.raises(KeyboardInterrupt):
        study(table, FLM, resources, progress=stop_at_the_second_item)
    assert messages() == messages()


def test_a_missing_model_is_a_warning_and_the_rest_carries_on(tmp_path):
    resources = Resources(tmp_path, str(tmp_path / "absent"), str(tmp_path / "absent"))
    summary = evaluate(table_of(made_up("A")), Policy("paper"), resources).summary
    assert summary["shares"]["flm"] > 0
    assert "absent" in summary["warnings"][0]


def test_a_lenient_machine_shows_in_shift_screen_and_subgroups(resources):
    history = [row("sun", "1", "train"), row("ice", "0", "train")] * 3
    girls = [row(text, code, subgroups={"gender": "f"}) for text, code in [("sun", "1"), ("ice", "0")] * 20]
    boys = [row(text, code, subgroups={"gender": "m"}) for text, code in [("sun", "0"), ("sun", "1")] * 20]
    rest = [row(f"other {n}", "0", subgroups={"gender": "x" if n < 3 else "f"}) for n in range(20)]
    summary = evaluate(table_of(history + girls + boys + rest), FLM, resources).summary
    figures, groups = summary["subsamples"][0], summary["subgroups"]["gender"]
    assert (figures["shift"]["value"], figures["machine_shift"]["value"]) == (0.2, 0.25)
    assert [line["passed"] for line in figures["screen"].values()] == [False, None, False, False]
    assert groups["m"]["difference"] > 0.1 > -0.1 > groups["f"]["difference"]
    assert (groups["f"]["agreement"]["value"], groups["m"]["agreement"]["value"]) == (1, 0.5)
    assert set(groups["x"].values()) == {None}


@pytest.mark.parametrize(("first", "agreement"), [(None, 0.5), ("0", 1)])
def test_human_agreement_takes_score_1_where_there_is_one(resources, first, agreement):
    rows = [
        row("a", "1", "train", score_1=first, score_2="0"),
        row("b", "0", score_1=first, score_2="0"),
        row("c", "1"),
    ]
    humans = evaluate(table_of(rows), FLM, resources).summary["human_human"]
    assert (humans["n"], humans["accuracy"]) == (2, agreement)


@pytest.mark.parametrize("policy", [Policy(), Policy("paper")])
@pytest.mark.parametrize("tested", [[row("", "9")], [row("sun", "1", "unseen"), row("sun", "1")]])
def test_tiny_tables_give_a_whole_report_without_nan(resources, policy, tested):
    unseen = replace(tested[0], item="New")
    result = evaluate(table_of([row("sun", "1", "train"), *tested, unseen]), policy, resources)
    assert json.loads(json.dumps(result.summary, allow_nan=False))["machine"]["accuracy"] is None
    assert "No machine codes" in render_report(result.report)


def test_without_a_split_a_seeded_fifth_of_each_subsample_is_tested():
    rows = [replace(r, split=None) for r in made_up()]

    def tested(table, seed):
        return sorted(r.response_id for r in split_rows(table_of(table), seed)[1])

    assert "".join(name[0] for name in tested(rows, 0)) == "A" * 40 + "B" * 40
    assert tested(rows, 0) == tested([replace(r, code="0") for r in reversed(rows)], 0) != tested(rows, 1)


@pytest.mark.parametrize(("split", "message"), [("train", "No rows are left to test"), ("test", "No row has 'train'")])
def test_a_split_with_one_side_is_refused(resources, split, message):
    with pytest.raises(OmethiError, match=message):
        evaluate(table_of([row("sun", "1", split)]), FLM, resources)


def test_items_with_little_history_are_coded_against_their_reference(resources):
    table = table_of(made_up("ABCDEFGH", 40))
    questions = {
        key: replace(question, references=("sun heat light air water",)) for key, question in table.questions.items()
    }
    policy = Policy(components=("reference",), target=0.9)
    summary = evaluate(replace(table, questions=questions), policy, resources).summary
    assert summary["shares"]["reference"] > 0.3
    assert summary["alone"]["reference"]["n"] == 80
