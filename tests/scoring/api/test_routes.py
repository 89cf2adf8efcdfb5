"""The coordinators' REST routes."""

import json

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from rest_framework.throttling import UserRateThrottle

from scoring.models import Assessment, Audit, Response, User
from scoring.services.assessments.settings import configure
from scoring.services.exports import ExportRequest, export
from scoring.services.jobs.runner import run_job
from tests.builders import add_responses, score
from tests.invariants import assert_consistent

ROOT = "/api/v1/assessments/trial/"


def posted(number, text="Sun!", **more):
    return {"response_id": f"new{number}", "item": "q1", "language": "eng", "text": text, **more}


def post(api, route, body):
    return api.post(ROOT + route, body, format="json")


@pytest.fixture
def history(assessment):
    batch = add_responses(assessment, [("sun", "1")] * 3)
    score(assessment)
    return batch


@pytest.mark.matching_only
def test_a_platform_posts_twice_and_polls_for_the_code(api, assessment, history):
    body = {"responses": [posted(1, person_id="007", subgroups={"gender": "f"}), posted(2, " moon ")]}
    first, again = post(api, "responses/", body), post(api, "responses/", body)
    assert (first.status_code, first.data["added"]) == (201, 2)
    assert (again.status_code, again.data["added"], again.data["unchanged"]) == (200, 0, 2)
    score(assessment)
    [coded] = api.get(ROOT + "responses/?response_id=new1").json()["results"]
    assert [coded[key] for key in ("code", "score", "source", "final", "person_id")] == ["1", 1.0, "flm", False, "007"]
    [waiting] = api.get(ROOT + "responses/?waiting=true&language=eng").json()["results"]
    assert (waiting["text"], waiting["score"]) == (" moon ", None)
    assert Response.objects.get(external_id="new1").subgroups == {"gender": "f"}


@pytest.mark.matching_only
def test_small_posts_share_a_batch_and_so_its_minimum_of_audits(api, assessment, history):
    configure(assessment, actor=None, audit_rate=0.0001, audit_minimum=2, target=0.5, assurance=0.5)
    batches = set()
    for number in range(5):
        batches.add(post(api, "responses/", [posted(number)]).data["batch"])
        score(assessment)
    assert batches == {assessment.batches.get(name="API").pk}
    assert 2 <= Audit.objects.count() < 5
    assert_consistent()


def test_a_post_after_closing_starts_a_new_batch(api, assessment, history):
    first = post(api, "responses/", [posted(1)]).data["batch"]
    assert post(api, f"imports/{first}/close/", {}).json()["concerns"][0]["kind"] == "waiting"
    assert post(api, f"imports/{first}/close/", {"force": True}).json()["state"] == "closed"
    assert post(api, "responses/", [posted(2)]).data["batch"] != first
    assert [row["response_id"] for row in api.get(ROOT + "responses/?waiting=true").json()["results"]] == ["new2"]


def test_final_is_for_codes_in_closed_batches_as_in_an_export(api, assessment, history):
    batch = post(api, "responses/", [posted(1), posted(2) | {"code": "1"}]).data["batch"]
    post(api, f"imports/{batch}/close/", {"force": True})
    assert [row["response_id"] for row in api.get(ROOT + "responses/?final=true").json()["results"]] == ["new2"]


def test_bad_rows_are_reported_together_and_nothing_lands(api, history):
    post(api, "responses/", [posted(1)])
    refusal = post(api, "responses/", [posted(2), posted(3, code="7x"), posted(1, "another text")])
    assert refusal.status_code == 400
    assert sorted((p["row"], p["conflict"]) for p in refusal.json()["problems"]) == [(2, False), (3, True)]
    assert Response.objects.count() == 4


def test_pages_hold_at_most_a_thousand_and_lead_to_every_row(api, assessment):
    add_responses(assessment, [(f"text {number}", "") for number in range(1100)])
    first = api.get(ROOT + "responses/?page_size=5000").json()
    second = api.get(first["next"]).json()
    assert (len(first["results"]), len(second["results"]), second["next"]) == (1000, 100, None)


def test_a_file_goes_in_and_an_export_comes_out(api, assessment):
    file = SimpleUploadedFile("a.csv", b"item;Antwort;code\nq1;NA;0\nq1;=1+1;1\n")
    job = api.post(ROOT + "imports/", {"file": file, "language": "de", "column": ["text=Antwort"]}).json()
    score(assessment)
    assert api.get(f"{ROOT}jobs/{job['id']}/").json()["result"]["added"] == 2
    assert api.get(ROOT + "imports/").json()["results"][0]["responses"] == 2
    assert [code["code"] for code in api.get(ROOT + "items/").json()["results"][0]["codes"]] == ["0", "1"]

    job = post(api, "exports/", {"format": "jsonl"}).json()
    assert api.get(f"{ROOT}exports/{job['id']}/file/").status_code == 404
    score(assessment)
    lines = api.get(f"{ROOT}exports/{job['id']}/file/", HTTP_ACCEPT="text/csv").getvalue().splitlines()
    assert [json.loads(line)["text"] for line in lines] == ["NA", "=1+1"]


def test_a_job_can_be_cancelled_and_retried(api, history):
    job = post(api, "exports/", {}).json()["id"]
    assert post(api, f"jobs/{job}/cancel/", {}).json()["state"] == "cancelled"
    assert post(api, f"jobs/{job}/retry/", {}).json()["state"] == "queued"


def test_an_untouched_batch_can_be_removed(api, assessment, history):
    assert api.delete(f"{ROOT}imports/{history.pk}/").status_code == 202
    score(assessment)
    assert api.get(ROOT + "status/").json()["responses"] == 0


def test_settings_are_checked_as_the_command_checks_them(api):
    assert api.patch(ROOT, {"target": 0.9, "audit": 0.1}, format="json").json()["audit"] == 0.1
    assert "below 1" in api.patch(ROOT, {"target": 95}, format="json").json()["detail"]
    assert Assessment.objects.get().target == 0.9


def test_nothing_of_another_assessment_shows(api, outsider):
    theirs = add_responses(Assessment.objects.get(key="other"), [("secret", "1")])
    assert api.get(ROOT + "responses/").json()["results"] == []
    assert api.get(f"{ROOT}responses/{theirs.responses.get().pk}/").status_code == 404
    assert api.get(f"{ROOT}imports/{theirs.pk}/").status_code == 404
    assert api.get("/api/v1/assessments/").json()["results"] == [{"key": "trial", "name": "Trial"}]


def test_a_revoked_token_stops_working(api, client, coordinator):
    client.force_login(coordinator)
    client.post(f"/tokens/{coordinator.tokens.get().pk}/revoke/")
    assert api.get(ROOT).status_code == 401
    secret = client.post("/tokens/", {"name": "<b>platform"}).context["secret"]
    assert api.get(ROOT, HTTP_AUTHORIZATION=f"Token {secret}").status_code == 200
    page = client.get("/tokens/").text
    assert secret not in page
    assert "&lt;b&gt;platform" in page


def test_a_deactivated_accounts_token_stops_working(api):
    User.objects.update(is_active=False)
    assert api.get(ROOT).status_code == 401


def test_the_rate_limit_spares_the_raters_routes(api, monkeypatch):
    monkeypatch.setitem(UserRateThrottle.THROTTLE_RATES, "user", "2/minute")
    assert [api.get(ROOT).status_code for _ in range(3)] == [200, 200, 429]
    assert post(api, "queue/next/", {}).status_code == 204


def test_a_posted_machine_code_or_subgroup_never_becomes_history(api, assessment):
    post(api, "responses/", [posted(1, code="1", source="svm"), posted(2, score=0), posted(3, code=1, sampled=False)])
    stored = Response.objects.order_by("id").values_list("code", "source", "in_sample")
    assert list(stored) == [("1", "svm", False), ("0", "imported", True), ("1", "imported", False)]
    refusal = post(api, "responses/", [posted(4, subgroups={"Score": "1"})])
    assert (refusal.status_code, "cannot be called Score" in refusal.text) == (400, True)


def test_a_later_posts_subgroup_reaches_the_export(api, assessment, tmp_path):
    post(api, "responses/", [posted(1)])
    post(api, "responses/", [posted(2, language="de-AT", subgroups={"gender": "f"})])
    export(assessment, tmp_path / "out.jsonl", ExportRequest(languages=("de",)))
    assert json.loads((tmp_path / "out.jsonl").read_text())["gender"] == "f"
    assert len(api.get(ROOT + "responses/?language=de").json()["results"]) == 1


def test_an_upload_takes_the_commands_options(api, assessment):
    file = SimpleUploadedFile("a.csv", b"person_id,Why,Points\ns1,heat,5\ns2,,\n")
    options = {"language": "en", "answer": "Why=q1", "codes": "Points=q1", "missing": "5=invalid", "empty": "omitted"}
    assert api.post(ROOT + "imports/", {"file": file, **options}).status_code == 202
    score(assessment)
    codes = api.get(ROOT + "items/").json()["results"][0]["codes"]
    assert [code["missing"] for code in codes] == ["invalid", "omitted"]


def test_an_upload_stops_at_its_questions_until_they_are_confirmed(api):
    def send(**options):
        file = SimpleUploadedFile("a.csv", b"item,language,text,code\nq1,en,heat,1\nq1,en,lol,8\n")
        job = api.post(ROOT + "imports/", {"file": file, **options}).json()["id"]
        run_job(job)
        return api.get(f"{ROOT}jobs/{job}/").json()

    stopped = send()
    assert (stopped["state"], stopped["result"]["questions"][0]["option"]) == ("failed", "--missing 8=invalid")
    assert api.get(f"{ROOT}jobs/{stopped['id']}/problems/").json()["questions"][0]["samples"] == ["row 3: lol"]
    assert send(confirm=True)["result"]["added"] == 2


def test_every_bad_row_of_an_upload_can_be_fetched(api, assessment):
    file = SimpleUploadedFile("a.csv", b"item,language,text\n" + b",en,x\n" * 30)
    job = api.post(ROOT + "imports/", {"file": file}).json()["id"]
    run_job(job)
    problems = api.get(f"{ROOT}jobs/{job}/problems/").json()["problems"]
    assert [problem["row"] for problem in problems] == list(range(2, 32))
    assert "item is empty" in problems[0]["message"]
