import csv
import json
from io import StringIO

import pytest
from django.core.management import CommandError, call_command

ANSWERS = [("the sun", "1"), ("ice", "0"), ("=heat", "1"), ("a plant", "0")]


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    rows = [f"r{n},q1,{ANSWERS[n % 4][0]},{ANSWERS[n % 4][1]},{'fm'[n % 3 == 0]}" for n in range(160)]
    (tmp_path / "in.csv").write_text("\n".join(["response_id,item,Wortlaut,code,Gender", *rows]))
    (tmp_path / "items.csv").write_text("item,domain,reference_answer\nq1,Science,the heat of the sun")
    return tmp_path


def run(study, *options):
    out = StringIO()
    table = ("in.csv", "--items", "items.csv", "--language", "eng", "--column", "text=Wortlaut")
    call_command(study, *table, "--json", *options, stdout=out, stderr=StringIO())
    return json.loads(out.getvalue())


def read(path):
    return list(csv.DictReader(path.read_text(encoding="utf-8-sig").splitlines()))


@pytest.mark.parametrize(("study", "rows"), [("evaluate", 32), ("simulate", 160)])
def test_a_study_writes_json_predictions_and_a_report_without_a_database(folder, study, rows):
    cascade = ("--policy", "paper", "--components", "flm", "--audit", "0")
    summary = run(study, *cascade, "--predictions", "p.csv", "--report", "r.html")
    predictions = read(folder / "p.csv")
    assert summary["n"] == len(predictions) == rows
    assert summary["effort_reduction"] == sum(row["source"] == "flm" for row in predictions) / rows > 0.9
    for part in ("by_domain", "by_language", "by_item"):
        assert [figures["machine"]["qwk"] for figures in summary[part].values()] == [1]
    assert not any(row["text"].startswith("=") for row in predictions)
    assert "Science" in (folder / "r.html").read_text()


def test_evaluate_finds_the_usual_subgroups_by_itself(folder):
    assert list(run("evaluate", "--components", "flm")["subgroups"]["Gender"]) == ["f", "m"]


def test_compare_writes_a_prediction_for_each_test_row(folder, tiny_models):
    summary = run("compare", "--techniques", "hybrid", "--predictions", "p.csv")
    assert summary["best"] == "hybrid"
    assert [row["technique"] for row in read(folder / "p.csv")] == ["hybrid"] * 32


@pytest.mark.parametrize(
    ("study", "options", "message"),
    [
        ("evaluate", ["--target", "95"], "cannot be 95"),
        ("evaluate", ["--target", "nan"], "cannot be nan"),
        ("evaluate", ["--components", "flm,llm"], "no component 'llm'"),
        ("evaluate", ["--components", ","], "at least one"),
        ("evaluate", ["--seed", "-1"], "cannot be -1"),
        ("evaluate", ["--column", "text"], "takes ROLE=HEADER"),
        ("evaluate", ["--keep", "school"], "school"),
        ("evaluate", ["--predictions", "p.docx"], "must end in"),
        ("evaluate", ["--predictions", "in.csv"], "a file that the command reads"),
        ("evaluate", ["--report", "absent/r.html"], "cannot be written"),
        ("simulate", ["--audit", "5"], "cannot be 5"),
        ("compare", ["--techniques", "magic"], "no technique 'magic'"),
    ],
)
def test_bad_options_are_refused_before_any_work(folder, settings, study, options, message):
    with pytest.raises(CommandError, match=message):
        run(study, *options)
    assert not (settings.OMETHI_HOME / "checkpoints").exists()
