import io
import json

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.core.management import CommandError, call_command
from django.urls import reverse

from scoring.models import CascadeVersion, Response
from scoring.services.assessments.settings import configure
from scoring.services.coding.ratings import record_rating
from scoring.services.studies.job import plans_of
from scoring.studies.plan import study
from tests.builders import add_responses, score

HISTORY = [("the sun", "1"), ("ice", "0")] * 40
PAGE = reverse("staffing_plan", args=["trial"])


@pytest.fixture(autouse=True)
def few_runs(monkeypatch):
    monkeypatch.setattr(study, "RUNS", 4)


def planned(*options):
    printed = io.StringIO()
    call_command("plan", "-a", "trial", "--json", *options, stdout=printed, stderr=io.StringIO())
    found = json.loads(printed.getvalue())
    return found, {(row["target"], row["floor"]): row for row in found["rows"]}


@pytest.mark.long
def test_the_plan_foretells_what_the_site_asks_for_and_needs_no_trained_version(assessment, rater):
    add_responses(assessment, HISTORY)
    _, untrained = planned("--responses", "200", "--seconds", "18")
    assert not CascadeVersion.objects.exists()
    score(assessment)
    _, rows = planned("--responses", "200", "--seconds", "18")
    row = rows[0.95, 0.95]
    assert row["hours"] == row["codes_owed"] / 200
    assert (row["effort_reduction"], row["parts"]["audits"]) == (1, untrained[0.95, 0.95]["codes_owed"])

    add_responses(assessment, [(text, "") for text, _ in HISTORY[:2] * 100])
    score(assessment)
    while waiting := Response.objects.filter(wanted__gt=0).first():
        record_rating(waiting.pk, user=rater, code=dict(HISTORY)[waiting.text])
        score(assessment)
    assert row["low"] <= rater.ratings.count() <= row["high"] < 100


@pytest.mark.long
def test_the_plan_counts_codes_that_the_live_version_has_yet_to_learn(assessment, rater):
    """They turn three held-out responses into errors, so a choice that trains again leaves the item to people."""
    odd = ["wind", "salt", "fog"]
    add_responses(assessment, HISTORY + [(text, "1") for text in odd])
    batch = add_responses(assessment, [(text, "") for text in odd * 5])
    score(assessment)
    assert planned("--responses", "200")[1][0.95, 0.9]["effort_reduction"] > 0.9
    for response in batch.responses.all():
        record_rating(response.pk, user=rater, code="0")
    foretold = planned("--responses", "200")[1][0.95, 0.9]
    assert foretold["parts"]["calibration"] + foretold["parts"]["deferred"] > 50


def test_blanks_cost_nothing_and_human_only_items_and_new_languages_are_counted(assessment):
    add_responses(assessment, HISTORY + [("", "")] * 20)
    add_responses(assessment, HISTORY, language="fr").tallies.get().subsample.item.subsamples.filter(
        language="fr"
    ).update(human_only=True)
    add_responses(assessment, [("Eis", "")], language="de")
    found, rows = planned("--responses", "200")
    languages = rows[0.95, 0.95]["by_language"]
    assert (languages["en"]["n"], languages["fr"]["codes_owed"]) == (160, 200)
    assert languages["de"]["parts"]["calibration"] >= 59
    assert sum(own["codes_owed"] for own in languages.values()) == rows[0.95, 0.95]["codes_owed"]
    assert len(found["warnings"]) == 2


@pytest.mark.parametrize(
    ("options", "cause"),
    [("--responses 50", "No item has the 20"), ("--responses 0", "1 to 100,000"), ("--responses 5 --seconds 0", "'0'")],
)
def test_a_plan_that_cannot_be_made_says_why(assessment, options, cause):
    with pytest.raises(CommandError, match=cause):
        planned(*options.split())


def test_the_page_warns_of_a_deadline_and_a_row_sets_the_promise(client, assessment, coordinator):
    add_responses(assessment, HISTORY)
    client.force_login(coordinator)
    for responses in (50, 2000):
        client.post(PAGE, {"data_from": "history", "responses": responses})
        score(assessment)
    [job] = plans_of(assessment)
    time = {"seconds": 3600, "hours_a_day": 1, "start": "2030-01-07", "deadline": "2030-01-08"}
    assert "the deadline cannot be met" in client.get(PAGE, time).text
    assert "the deadline cannot be met" in client.get(PAGE).text
    assert "Enter a number" in client.get(PAGE, time | {"seconds": "fast"}).text

    numbers = {(row["target"], row["floor"]): number for number, row in enumerate(job.result["rows"])}
    configure(assessment, actor=None, policy_name="paper")
    for promise, stored in (((0.93, 0.86), (0.93, 0.86)), ((0.9, 0), (0.9, 0)), ((0.97, 0.97), (0.97, None))):
        client.post(reverse("choose_row", args=["trial", job.pk]), {"row": numbers[promise]})
        assessment.refresh_from_db()
        assert (assessment.policy_name, assessment.target, assessment.floor) == ("assured", *stored)
    assert "Work it out again" not in client.get(PAGE).text
    configure(assessment, actor=None, double_code_share=0.1)
    assert "Work it out again" in client.get(PAGE).text


def test_a_rehearsal_starts_from_nothing_and_keeps_no_table(client, assessment, coordinator):
    table = "item,language,text,code\n" + "".join(f"q,en,{text},{code}\n" for text, code in HISTORY)
    client.force_login(coordinator)
    client.post(PAGE, {"data_from": "upload", "responses": 300, "table": SimpleUploadedFile("t.csv", table.encode())})
    score(assessment)
    [job] = plans_of(assessment)
    [row] = [row for row in job.result["rows"] if row["floor"] == 0.95]
    assert (row["parts"]["calibration"] >= 59, row["parts"]["audits"]) == (True, 0)
    assert not list(job.folder.rglob("*.csv"))
    assert "t.csv" in client.get(PAGE).text
