import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.urls import reverse

from scoring.models import Decision, Job, Response
from scoring.services.jobs.runner import run_pending
from scoring.services.studies import job as studies
from tests.builders import PASSWORD, add_responses, score

HISTORY = [("the sun", "1"), ("ice", "0")] * 30
FORM = {
    "data_from": "history",
    "policy": "paper",
    "target": 95,
    "assurance": 90,
    "audit": 0,
    "components": "flm",
    "seed": 0,
}
TABLE = "item,language,text,code\n" + "".join(f"<b>q</b>,en,{text},{code}\n" for text, code in HISTORY)


@pytest.fixture
def start(client, coordinator):
    client.force_login(coordinator)

    def start(study="evaluate", **fields):
        return client.post(reverse("studies", args=["trial"]) + f"?study={study}", FORM | fields)

    return start


def upload(content=TABLE, **more):
    files = {"table": content, **more}
    return {"data_from": "upload"} | {n: SimpleUploadedFile(f"{n}.csv", text.encode()) for n, text in files.items()}


def finished(assessment):
    score(assessment)
    return assessment.jobs.get(kind="study")


def fetch(client, job, name, key="trial"):
    return client.get(reverse("study_file", args=[key, job.pk, name]))


@pytest.mark.parametrize("study", ["evaluate", "simulate"])
@pytest.mark.long
def test_a_study_of_the_history_gives_figures_and_files_and_changes_nothing(client, assessment, start, study):
    add_responses(assessment, HISTORY)
    score(assessment)
    decisions = Decision.objects.count()
    page = start(study).url
    assert "Cancel" in client.get(page).text
    job = finished(assessment)
    assert "Machine agreement" in client.get(page).text
    assert "100.0%" in client.get(reverse("studies", args=["trial"])).text
    assert b"the sun" in fetch(client, job, "predictions").getvalue()
    assert fetch(client, job, "summary").status_code == 200
    assert fetch(client, job, "uploads").status_code == 404
    assert Decision.objects.count() == decisions


def test_an_upload_is_studied_but_neither_imported_nor_kept(client, assessment, start):
    start(**upload())
    job = finished(assessment)
    report = fetch(client, job, "report")
    assert b"&lt;b&gt;q&lt;/b&gt;" in report.getvalue()
    assert report["Content-Security-Policy"].startswith("default-src 'none'")
    assert not Response.objects.exists()
    assert not list(job.folder.rglob("table.csv"))
    assert studies.run(job, lambda share, message: None) == job.result


@pytest.mark.parametrize(
    ("study", "fields", "message"),
    [
        ("evaluate", lambda: {"data_from": "upload"}, "Choose a file."),
        ("evaluate", lambda: upload(TABLE + ",en,no item,1\n"), "table.csv"),
        ("evaluate", lambda: upload() | {"target": 100}, "99.99"),
        ("evaluate", dict, "valid choice"),
        ("compare", lambda: upload() | {"techniques": "hybrid"}, "needs an items file"),
    ],
)
def test_a_bad_request_shows_on_the_form_and_leaves_nothing(settings, start, study, fields, message):
    assert message in start(study, **fields()).text
    assert not Job.objects.exists()
    assert not list(settings.OMETHI_HOME.rglob("*.csv"))


def test_a_study_that_cannot_run_says_why(client, assessment, start):
    page = start(**upload("item,language,text,code,split\nq,en,sun,1,test\n")).url
    run_pending(assessment)
    assert "nothing to learn from" in client.get(page).text


def test_a_measured_technique_can_be_picked_from_a_comparison(client, assessment, start, tiny_models):
    page = start("compare", techniques="sbert", **upload(items="item,reference_answer\n<b>q</b>,the sun")).url
    pick = reverse("study_technique", args=["trial", finished(assessment).pk])
    assert "sbert (best here)" in client.get(page).text
    for technique, chosen in [("bert", "hybrid"), ("sbert", "sbert")]:
        client.post(pick, {"technique": technique})
        assessment.refresh_from_db()
        assert assessment.reference_technique == chosen


def test_only_an_ended_study_can_be_deleted_and_its_files_go(client, assessment, start):
    start(**upload())
    delete = reverse("study_delete", args=["trial", Job.objects.get().pk])
    client.post(delete)
    job = finished(assessment)
    client.post(delete)
    assert not Job.objects.exists()
    assert not job.folder.exists()


def test_a_study_belongs_to_its_assessments_coordinators(client, assessment, start, lead, outsider):
    start(**upload())
    job = finished(assessment)
    for user, key, status in [(lead, "trial", 403), (outsider, "trial", 404), (outsider, "other", 404)]:
        client.force_login(user)
        assert fetch(client, job, "predictions", key).status_code == status


@pytest.mark.django_db(transaction=True)
def test_a_coordinator_starts_a_study_and_opens_its_report(live_server, browser_page, assessment, coordinator):
    add_responses(assessment, HISTORY)
    page = browser_page
    page.goto(live_server.url + reverse("studies", args=["trial"]))
    page.fill("[name=username]", "coordinator")
    page.fill("[name=password]", PASSWORD)
    page.keyboard.press("Enter")
    page.get_by_role("button", name="Start the study").click()
    page.get_by_role("button", name="Cancel").wait_for()
    score(assessment)
    page.get_by_role("link", name="Open the report").click()
    page.get_by_role("heading", name="Effort and agreement").wait_for()


def test_only_batches_with_a_random_sample_are_offered_and_a_share_is_no_percentage(client, assessment, start):
    history, uncoded = add_responses(assessment, HISTORY), add_responses(assessment, [("fog", "")])
    refused = start(target=0.95)
    assert "90 rather than 0.9" in refused.text
    assert list(refused.context["form"].batches) == [str(history.pk)]
    assert "Select a valid choice" in start(data_from=uncoded.pk).text
