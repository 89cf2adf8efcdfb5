import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.urls import reverse

from scoring.models import Assessment, Job
from scoring.services.assessments.settings import configure
from scoring.services.coding.ratings import record_rating
from scoring.services.upkeep import report_alive
from tests.builders import add_responses, score


@pytest.mark.matching_only
def test_the_overview_shows_effort_flow_and_backlog(as_coordinator, subsample):
    page = as_coordinator.get("assessment")
    flows = {link["target"]: link["value"] for link in page.context["flow"]["links"]}
    assert flows == {"machine": 4, "flm": 4, "people": 2, "deferred": 2}
    assert f'<a href="{reverse("subsample", args=["trial", subsample.pk])}">2</a>' in page.text
    assert "66.7%" in page.text
    assert "The audit is switched off" in page.text


@pytest.mark.matching_only
def test_the_flows_machine_share_is_the_effort_reduction(as_coordinator, assessment, history, rater):
    configure(assessment, actor=None, audit_rate=0.001, audit_minimum=2, target=0.5, assurance=0.5)
    batch = add_responses(assessment, [("it is wet", "")] * 7 + [("no idea", "")])
    score(assessment)
    record_rating(batch.responses.filter(audited=True)[0].pk, user=rater, code="1")
    page = as_coordinator.get("assessment")
    flows = {link["target"]: link["value"] for link in page.context["flow"]["links"]}
    assert flows == {"machine": 7, "flm": 5, "audited": 2, "people": 1, "deferred": 1}
    assert page.context["counts"].effort_reduction == 7 / 8


@pytest.mark.matching_only
def test_the_overview_is_sent_again_only_when_it_has_changed(as_coordinator, delivery, rater):
    seen = as_coordinator.get("assessment").context["seen"]
    assert as_coordinator.get("assessment", seen=seen).status_code == 204
    record_rating(delivery.responses.get(text="no idea").pk, user=rater, code="0")
    assert as_coordinator.get("assessment", seen=seen).context["counts"].backlog == 1


def test_more_subsamples_cost_the_overview_no_more_queries(as_coordinator, assessment, delivery):
    def queries():
        with CaptureQueriesContext(connection) as captured:
            as_coordinator.get("assessment")
        return len(captured)

    add_responses(assessment, [("text", "")], item="one")
    before = queries()
    for number in range(5):
        add_responses(assessment, [("text", "")], item=f"item{number}")
    assert queries() == before


def test_a_failed_job_needs_attention_until_a_later_one_takes_its_place(as_coordinator, assessment, delivery):
    Job.objects.create(assessment=assessment, kind="score", target="subsample:1", state="failed")
    assert "1 job failed" in as_coordinator.get("assessment").text
    Job.objects.create(assessment=assessment, kind="score", target="subsample:1", state="done")
    assert "job failed" not in as_coordinator.get("assessment").text


def test_home_depends_on_the_role(client, rater, coordinator, outsider, admin):
    def assessments(user):
        client.force_login(user)
        return [one.assessment.key for one in client.get("/").context["managed"]]

    assert (assessments(coordinator), assessments(admin)) == (["trial"], ["other", "trial"])
    client.force_login(rater)
    assert client.get("/").url == reverse("coding", args=["trial"])
    assert client.post(reverse("new_assessment"), {"name": "Mine"}).status_code == 403


def test_a_new_assessment_opens_on_its_first_steps(as_coordinator, coordinator):
    page = as_coordinator.client.post(reverse("new_assessment"), {"name": "Prüfung 2031"}, follow=True)
    assert "Three steps" in page.text
    assert Assessment.objects.get(key="prufung-2031").members.get().user == coordinator


@pytest.mark.parametrize("data", [{"name": "Trial"}, {"name": "考试"}, {"name": "A", "key": "a/b"}, {"name": ""}])
def test_a_new_assessment_needs_a_free_and_plain_key(as_coordinator, data):
    assert as_coordinator.client.post(reverse("new_assessment"), data).context["form"].errors
    assert Assessment.objects.count() == 1


def test_the_jobs_page_warns_while_no_worker_is_alive(as_coordinator):
    assert "omethi worker --queues quick,slow" in as_coordinator.get("jobs").text
    report_alive("quick")
    report_alive("slow")
    assert "No worker" not in as_coordinator.get("jobs").text


def test_a_job_is_cancelled_and_retried(as_coordinator, history):
    job = Job.objects.get()
    for name, state in (("job_cancel", "cancelled"), ("job_retry", "queued")):
        page = as_coordinator.client.post(reverse(name, args=[job.pk]), headers={"HX-Request": "true"})
        assert page.context["job"].state == Job.objects.get().state == state


def test_a_jobs_file_is_for_its_assessments_coordinators(client, assessment, coordinator, lead, outsider):
    job = Job.objects.create(assessment=assessment, kind="export", state="done", result={"file": "long.csv"})
    job.folder.mkdir(parents=True)
    (job.folder / "long.csv").write_text("codes")

    def download(user):
        client.force_login(user)
        return client.get(reverse("job_download", args=[job.pk]))

    assert (download(lead).status_code, download(outsider).status_code) == (403, 404)
    assert download(coordinator).getvalue() == b"codes"
    assert assessment.activities.get(action="job.download").user == coordinator


def test_the_overview_names_the_next_step_from_history_to_export(as_coordinator, assessment, history, rater):
    assert "Plan the cycle, and choose the promise" in as_coordinator.get("assessment").text
    batch = add_responses(assessment, [("no idea", "")])
    score(assessment)
    assert as_coordinator.get("assessment").context["finished"] is None
    record_rating(batch.responses.get().pk, user=rater, code="0")
    score(assessment)
    assert "Close the batch, then export it" in as_coordinator.get("assessment").text
    page = as_coordinator.post("close_batch", batch.pk)
    assert page.context["finished"] is None
    assert f"{reverse('exports', args=['trial'])}?batch={batch.pk}" in page.text
