"""Workers that die, run twice, or cannot read or write their models."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.faults.trial import Trial
from tests.waiting import wait_until

LEARNABLE = [
    ("q1", f"{text} {n}", code if n < 100 else "")
    for n in range(120)
    for text, code in (("the water evaporates", "1"), ("i do not know", "0"))
]
SVM = ("--policy", "assured", "--components", "svm")


@pytest.mark.parametrize(
    "point",
    ["scoring.services.learning.training:_fit", "scoring.services.coding.ledger:_update_responses"],
    ids=["training", "routing"],
)
@pytest.mark.both_databases
def test_work_finishes_after_kill_9_of_a_worker(installation, point):
    trial = Trial(installation)
    struck = trial.inject("kill", point)
    installation.serve()
    trial.finishes_with(flm=20)
    assert struck.exists()
    assert installation.python("print(CascadeVersion.objects.count(), Decision.objects.count())") == "1 23"


@pytest.mark.both_databases
def test_an_import_killed_before_it_opens_shows_nothing_and_then_lands_once(installation):
    trial = Trial(installation)
    file = installation.write([("q1", f"text {n}", "1") for n in range(12_000)], "large.csv")
    struck = trial.inject("kill", "scoring.services.imports.staging.loading:load")
    installation.python(f"""
from django.core.files import File
from scoring.services.imports import save_upload, start_import
from scoring.tables.reading.mapping import ColumnMap
assessment = Assessment.objects.get()
upload = save_upload(assessment, responses=File(open({str(file)!r}, "rb"), "large.csv"))
start_import(assessment, upload, mapping=ColumnMap(), actor=None)""")
    installation.serve()
    wait_until(struck.exists)
    assert trial.get("status/")["responses"] == 23
    trial.finishes_with(imported=12_003, flm=20)
    assert installation.python("print(Response.objects.count(), Batch.objects.count())") == "12023 2"


def test_score_takes_over_from_a_killed_score_at_once(installation):
    trial = Trial(installation)
    trial.inject("kill", "scoring.services.learning.training:_fit")
    assert installation.attempt("score", "-a", "trial").returncode == -9
    assert installation.run("score", "-a", "trial")["sources"]["flm"] == 20


def test_a_job_that_always_kills_its_worker_shows_an_error(installation):
    trial = Trial(installation)
    trial.inject("kill", "scoring.services.learning.training:_fit", always=True)
    installation.serve()
    [job] = trial.settled_jobs()
    assert job["state"] == "failed"
    assert "Given up after 3 attempts" in job["error"]
    assert trial.call("queue/next/", {})[0] == 200


@pytest.mark.both_databases
def test_two_workers_and_tasks_delivered_twice_race_raters_and_lose_no_code(installation):
    history = [("q1", "zero", "0"), ("q1", "one", "1")]
    trial = Trial(installation, history + [("q1", f"group {n % 20}", "") for n in range(200)])
    raters = [installation.add_user(f"rater{n}", "rater") for n in range(3)]
    installation.serve("--no-workers")
    installation.start("worker", "--queues", "quick,quick")
    trial.settled_jobs()
    disturbance = """
import time
from omethi_site.celery import app
from scoring.services.coding.rescoring import request_training
for _ in range(12):
    request_training(Subsample.objects.all())
    for pk in Job.objects.values_list("pk", flat=True):
        for _ in range(2):
            app.send_task("scoring.run_job", [pk], queue="quick")
    time.sleep(0.2)"""
    with ThreadPoolExecutor(4) as pool:
        disturbing = pool.submit(installation.python, disturbance)
        wait_until(lambda: trial.get("jobs/")["results"][-1]["id"] > 1)
        given = sum(pool.map(lambda token: len(trial.code_all(token, lambda text: "1")), raters))
        disturbing.result()
    trial.finishes_with(rater=given, flm=200 - given)
    assert 60 <= given < 120


def test_a_full_disk_fails_the_job_with_its_cause_and_a_retry_finishes(installation):
    trial = Trial(installation, LEARNABLE, *SVM)
    installation.serve("--no-workers")
    trial.inject("full", "os:fsync")
    installation.start("worker", "--queues", "quick")
    [job] = trial.settled_jobs()
    assert "No space left on device" in job["error"]
    assert not list((installation.home / "models").iterdir())
    assert trial.call(f"jobs/{job['id']}/retry/", {})[0] == 200
    assert trial.finishes_with(imported=200)["svm"] > 0


def test_a_corrupt_model_file_is_reported_and_trained_anew(installation):
    trial = Trial(installation, LEARNABLE, *SVM)
    coded = installation.run("score", "-a", "trial")["sources"]["svm"]
    for file in (installation.home / "models").iterdir():
        file.write_bytes(file.read_bytes()[:-9])
    installation.run("import", installation.write([("q1", "the water evaporates 500", "")], "more.csv"), "-a", "trial")
    installation.serve()
    assert trial.finishes_with(imported=200)["svm"] >= coded > 0
    assert "is damaged" in trial.get("jobs/")["results"][0]["result"]["warnings"][0]
