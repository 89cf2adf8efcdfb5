"""The web process, the database and the broker going down, and backups taken while people code."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.conftest import needs_program
from tests.faults.trial import API, MATCHED, Trial
from tests.installation import Installation
from tests.servers import Postgres, Redis, empty_database
from tests.waiting import wait_until

UNIQUE = [("q1", "zero", "0"), ("q1", "one", "1")] + [("q1", f"answer {n}", "") for n in range(60)]


@pytest.mark.parametrize(
    ("point", "stored"),
    [("scoring.services.coding.ratings:add_rating", 0), ("raters.services.queue.coding:give_code", 1)],
    ids=["before the commit", "before the answer"],
)
def test_a_code_counts_once_after_kill_9_of_the_web_process(installation, point, stored):
    trial = Trial(installation, UNIQUE)
    trial.inject("kill", point)
    server = installation.serve("--no-workers")
    route = f"/api/v1/assignments/{trial.call('queue/next/', {})[1]['id']}/code/"
    with pytest.raises(ConnectionError):
        installation.call(route, trial.token, {"code": "1"})
    server.wait()
    installation.serve()
    assert trial.get("status/")["sources"]["rater"] == stored
    assert installation.call(route, trial.token, {"code": "1"})[0] == 200
    trial.finishes_with(rater=1)


@pytest.fixture
def postgres():
    needs_program("initdb")
    with Postgres() as server:
        yield server


def test_work_goes_on_after_the_broker_and_the_database_crash(tmp_path, postgres, request):
    needs_program("redis-server")
    with Redis() as redis:
        installation = Installation(tmp_path, DATABASE_URL=postgres.url, CELERY_BROKER_URL=redis.url)
        request.addfinalizer(installation.stop)
        trial = Trial(installation, [*MATCHED, ("q1", "moon", "")])
        installation.serve()
        trial.finishes_with(flm=20)

        redis.crash()
        posted = {"item": "q1", "language": "en", "text": "sun"}
        assert trial.call("responses/", [posted | {"response_id": "a"}])[0] == 201
        redis.start()
        trial.finishes_with(flm=21)

        assert trial.code_all(trial.token, lambda text: "1") == ["moon"]
        postgres.crash()
        assert installation.call("/healthz")[0] == 503
        postgres.start()
        wait_until(lambda: installation.call("/healthz")[0] == 200)
        assert installation.call(f"{API}/responses/", trial.token, [posted | {"response_id": "b"}])[0] == 201
        trial.finishes_with(flm=22, rater=1)


def test_a_backup_taken_while_raters_code_restores_to_the_same_exports(installation, tmp_path, postgres):
    trial = Trial(installation, UNIQUE + MATCHED)
    installation.serve()
    trial.settled_jobs()
    with ThreadPoolExecutor() as pool:
        backup = pool.submit(installation.run, "backup", "during.zip")
        given = trial.code_all(trial.token, lambda text: "1")
        backup.result()
    trial.finishes_with(rater=len(given), flm=20)
    installation.run("backup", "after.zip")
    assert "already holds data" in installation.attempt("restore", "after.zip").stderr

    early = Installation(tmp_path / "early")
    assert "no Omethi backup" in early.attempt("restore", installation.folder / "responses.csv").stderr
    early.run("restore", installation.folder / "during.zip")
    early.python("from tests.invariants import assert_consistent; assert_consistent()")

    with empty_database(postgres.url) as url:
        moved = Installation(tmp_path / "moved", DATABASE_URL=url)
        moved.run("restore", installation.folder / "after.zip")
        for layout in ("long", "ratings"):
            assert moved.export("trial", "--layout", layout) == installation.export("trial", "--layout", layout)
        assert moved.run("import", moved.write([("q1", "sun", "")], "more.csv"), "-a", "trial")["added"] == 1
