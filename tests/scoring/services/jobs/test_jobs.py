"""Claiming, cancelling and giving up on jobs, and training that goes wrong."""

import queue
import subprocess
import sys
import threading
from datetime import timedelta

import pytest
from django.utils import timezone

from scoring.errors import OmethiError
from scoring.models import Job, Response, Subsample
from scoring.services import upkeep
from scoring.services.assessments.settings import configure
from scoring.services.coding.tallies import counts
from scoring.services.jobs import queue as jobs
from scoring.services.jobs import runner as job_runner
from scoring.services.jobs.processes import process_name
from scoring.services.learning.cascades import resources
from scoring.services.learning.trying import try_text
from tests.builders import add_responses, score

pytestmark = pytest.mark.matching_only

HISTORY = [(f"{text} {n}", code) for n in range(60) for text, code in (("the water evaporates", "1"), ("zzz", "0"))]
NEW = [(f"the water evaporates {n}", "") for n in range(100, 120)]


@pytest.fixture
def job(assessment):
    add_responses(assessment, [("sun", "1")] * 3 + [("sun", "")])
    return Job.objects.get()


def handled_by(monkeypatch, handler):
    monkeypatch.setattr("scoring.services.learning.training.run", handler)


def test_a_task_delivered_twice_runs_once(job):
    assert [job_runner.run_job(job.pk), job_runner.run_job(job.pk)] == [True, False]
    assert Subsample.objects.get().versions.count() == 1


def test_two_jobs_on_one_target_never_run_together(job):
    Job.objects.create(kind=job.kind, target=job.target, state="running", process=process_name())
    assert not job_runner.run_job(job.pk)


def test_a_dead_process_loses_its_job_at_once(assessment, job):
    process = subprocess.Popen([sys.executable, "-c", "input()"], stdin=subprocess.PIPE)
    Job.objects.update(state="running", process=process_name(process.pid), attempts=1, beat_at=timezone.now())
    job_runner.reclaim_abandoned()
    assert Job.objects.get().state == "running"
    process.kill()
    process.communicate()
    score(assessment)
    assert counts(assessment).machine == 1


def test_a_silent_process_on_another_machine_loses_its_job(job):
    Job.objects.update(state="running", process="elsewhere 1 1", beat_at=timezone.now() - timedelta(minutes=3))
    job_runner.reclaim_abandoned()
    assert Job.objects.get().state == "queued"


def test_a_job_that_always_crashes_is_given_up_with_its_error(assessment, job, monkeypatch):
    with monkeypatch.context() as patch:
        handled_by(patch, lambda job, progress: 1 / 0)
        job_runner.run_pending()
    job.refresh_from_db()
    assert (job.state, job.attempts) == ("failed", 3)
    assert "division by zero" in job.error
    jobs.retry(job, actor=None)
    score(assessment)
    assert counts(assessment).machine == 1


def test_a_running_job_stops_when_cancelled(job, monkeypatch):
    def handler(job, progress):
        jobs.cancel(job, actor=None)
        progress(0.5, "Half way")

    monkeypatch.setattr(job_runner, "REPORT_SECONDS", 0)
    handled_by(monkeypatch, handler)
    job_runner.run_pending()
    assert Job.objects.get().state == "cancelled"


@pytest.mark.parametrize("state", ["failed", "cancelled"])
def test_scoring_that_stopped_starts_again_after_a_rest(assessment, job, state):
    Job.objects.update(state=state, finished_at=timezone.now())
    upkeep.sweep()
    assert Job.objects.get().state == state
    Job.objects.update(finished_at=timezone.now() - upkeep.SCORING_REST)
    upkeep.sweep()
    score(assessment)
    assert counts(assessment).machine == 1


def test_only_an_ended_job_can_be_retried(job):
    with pytest.raises(OmethiError, match="failed or was cancelled"):
        jobs.retry(job, actor=None)


def test_an_idle_worker_is_sent_the_most_urgent_job_only(job, coordinator):
    urgent = try_text(Subsample.objects.get(), text="sun", actor=coordinator)
    jobs.send_due()
    assert not Job.objects.exclude(sent_at=None).exists()
    upkeep.report_alive("quick")
    jobs.send_due()
    assert list(Job.objects.exclude(sent_at=None)) == [urgent]


def test_nobody_waits_for_a_broker_that_does_not_answer(job, monkeypatch):
    answers, sent = threading.Event(), queue.Queue()
    monkeypatch.setattr(jobs, "_send", lambda *message: sent.put(answers.wait(20) and message))
    upkeep.report_alive("quick")
    jobs.send_due()
    answers.set()
    assert sent.get(timeout=20) == (job.pk, "quick")


def test_trying_a_text_explains_its_code(assessment, job):
    score(assessment)
    tried = try_text(Subsample.objects.get(), text="SUN!", actor=None)
    score(assessment)
    tried.refresh_from_db()
    assert (tried.result["code"], tried.result["source"]) == ("1", "flm")
    assert "3 human-coded" in tried.result["explanation"][0]


def test_cheap_components_publish_first_and_the_transformer_joins_later(assessment, tiny_models):
    configure(assessment, actor=None, components=["flm", "transformer", "svm"])
    add_responses(assessment, HISTORY + NEW)
    job_runner.run_pending(kinds=(Job.Kind.SCORE,))
    assert Subsample.objects.get().live_version.number == 1
    assert Job.objects.get(state="queued", kind="fine_tune").queue == "slow"
    score(assessment)
    subsample = Subsample.objects.get()
    assert subsample.live_version.number == 2
    assert subsample.transformer_part["trained_on"] == len(HISTORY)


def test_the_switch_stops_fine_tuning(assessment, tiny_models):
    configure(assessment, actor=None, components=["flm", "transformer"])
    add_responses(assessment, HISTORY + NEW)
    job_runner.run_pending(kinds=(Job.Kind.SCORE,))
    configure(assessment, actor=None, fine_tuning=False)
    score(assessment)
    assert Subsample.objects.get().transformer_part is None


def test_a_model_that_cannot_be_loaded_is_named_and_the_rest_carries_on(assessment, settings, tmp_path):
    settings.OMETHI_MODELS = {"transformer_model": str(tmp_path / "absent")}
    configure(assessment, actor=None, components=["flm", "transformer", "svm"])
    add_responses(assessment, [*HISTORY, *NEW, *[("sun", "1")] * 3, ("sun", "")])
    job_runner.run_pending()
    assert "absent" in Job.objects.get(kind="fine_tune", state="failed").error
    assert "absent" in " ".join(Job.objects.get(kind="score").result["warnings"])
    assert counts(assessment).sources["flm"] == 1


def test_a_corrupt_model_file_is_reported_and_replaced(assessment, tiny_models):
    configure(assessment, actor=None, components=["svm"])
    add_responses(assessment, HISTORY)
    score(assessment)
    for name in upkeep.model_files_in_use():
        resources().store.path(name).write_bytes(b"damaged")
    batch = add_responses(assessment, NEW)
    score(assessment)
    assert "is damaged" in Job.objects.get(kind="score").result["warnings"][0]
    assert Response.objects.filter(batch=batch, source="svm").exists()


@pytest.mark.parametrize("codes", ["1" * 80, "1" * 79 + "0"], ids=["one class", "a class with one example"])
@pytest.mark.parametrize("policy", ["paper", "assured"])
def test_lopsided_history_trains_without_failing(assessment, tiny_models, codes, policy):
    configure(assessment, actor=None, policy_name=policy, components=["flm", "transformer", "svm"])
    add_responses(assessment, [(f"answer {n}", code) for n, code in enumerate(codes)] + NEW)
    score(assessment)
    notes = Subsample.objects.get().live_version.evidence["components"]
    assert all(note["why"] for note in notes)
    assert counts(assessment).sources["transformer"] == 0
