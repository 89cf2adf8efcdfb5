from dataclasses import replace

import pytest

from scoring.cascade import Answer, Policy, Resources, Source
from scoring.studies.reports.rendering import render_report
from scoring.studies.simulate.replay import Replay
from scoring.studies.simulate.study import simulate
from scoring.studies.simulate.subsample import SubsampleReplay
from scoring.tables.reading.coded import CodedRow, CodedTable
from tests.scoring.cascade import small_items
from tests.scoring.cascade.coded_responses import QUESTION, examples
from tests.tiny_models import build_tiny_model

CHEAP = Policy(components=(Source.FLM, Source.SVM), audit_rate=0)
MATCHING = Policy("paper", components=(Source.FLM,), audit_rate=0)


@pytest.fixture
def resources(tmp_path):
    """Without an encoder, the SVM reads n-grams."""
    return Resources(tmp_path, sentence_model=str(tmp_path / "none"))


@pytest.fixture
def tiny_resources(tmp_path):
    model = build_tiny_model(tmp_path / "tiny")
    return Resources(tmp_path, model, model)


def table_of(pairs):
    rows = [CodedRow(f"r{n}", "", "puddle", "en", Answer(text), code) for n, (text, code) in enumerate(pairs)]
    return CodedTable(rows, {("puddle", "en"): QUESTION}, {})


def synthetic(count, noise=0.0):
    return table_of((example.answer.text, example.code) for example in examples(count, noise=noise))


def machine_codes(result):
    rows = [dict(zip(result.prediction_header, row, strict=True)) for row in result.predictions]
    return {row["response_id"]: row["code"] for row in rows if row["source"] in ("flm", "svm")}


def test_three_codes_release_a_group_and_the_queue_shrinks_faster_than_people_code(resources):
    table = table_of([("sun", "1")] * 20 + [("dog", "0")] * 10 + [("wind", "1"), (" ", "9")])
    summary = simulate(table, MATCHING, resources).summary
    assert (summary["n"], summary["blank"], summary["human_codes"]) == (31, 1, 7)
    assert [point["needed"] for point in summary["timeline"]] == [31, 30, 29, 11, 10, 9, 1, 0]


def test_the_result_follows_from_the_seed_and_the_codes_that_were_asked_for(resources):
    table = synthetic(250)
    result = simulate(table, CHEAP, resources, seed=1)
    coded = machine_codes(result)
    assert result.summary["effort_reduction"] > 0.4
    assert result.summary["machine"]["accuracy"] > 0.95
    spoiled = replace(table, rows=[replace(row, code="9") if row.response_id in coded else row for row in table.rows])
    assert machine_codes(simulate(spoiled, CHEAP, resources, seed=1)) == coded
    assert machine_codes(simulate(table, CHEAP, resources, seed=2)) != coded
    assert not list(resources.folder.rglob("*.safetensors"))


def test_a_noisy_item_stays_with_people(resources):
    assert simulate(synthetic(250, noise=0.2), CHEAP, resources).summary["effort_reduction"] == 0


def test_audits_are_charged_to_net_effort_reduction(resources):
    summary = simulate(table_of([("sun", "1")] * 203), replace(MATCHING, audit_rate=0.1), resources).summary
    assert summary["effort_reduction"] == 200 / 203
    assert 10 < summary["human_codes"] - 3 < 35
    assert summary["net_effort_reduction"] == pytest.approx(1 - summary["human_codes"] / 203)


def test_a_batch_that_flm_releases_live_still_gets_the_audits_of_its_verdict(resources):
    summary = simulate(table_of([("sun", "1")] * 40), replace(MATCHING, audit_rate=None), resources).summary
    assert summary["human_codes"] == 3 + 19


def test_failing_audits_pause_automation_and_people_code_the_rest(resources):
    texts = [Answer(f"{n % 20} metres") for n in range(400)]
    policy = replace(MATCHING, audit_rate=0.2)
    replay = SubsampleReplay(QUESTION, texts, [n / 400 for n in range(400)], policy, resources)
    Replay([replay], policy, resources).run(lambda _, id_: "0" if replay.cases[id_].audited else "1")
    assert replay.paused
    assert all(case.vote for case in replay.cases)


def test_without_a_floor_the_reference_grader_codes_an_exam_whose_items_are_too_small_alone(tiny_resources):
    items = [small_items.item(number, 24) for number in range(8)]
    rows = [CodedRow(f"r{e.id}", "", q.item, "en", e.answer, e.code) for q, examples in items for e in examples]
    table = CodedTable(rows, {(question.item, "en"): question for question, _ in items}, {})
    policy = Policy(target=0.9, audit_rate=0)
    assert simulate(table, policy, tiny_resources).summary["effort_reduction"] < 0.01
    summary = simulate(table, replace(policy, floor=0), tiny_resources).summary
    assert summary["shares"]["reference"] > 0.25
    assert summary["machine"]["accuracy"] >= 0.9


def test_the_report_plots_codes_needed_against_time(resources):
    page = render_report(simulate(synthetic(100), MATCHING, resources).report)
    assert all(words in page for words in ("Codes needed", "Rater hours", "People alone", "<svg"))


def test_a_table_of_blanks_has_undefined_figures(resources):
    result = simulate(table_of([("", "9")]), CHEAP, resources)
    assert result.summary["effort_reduction"] is None
    assert render_report(result.report)
