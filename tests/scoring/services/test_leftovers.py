"""A process that is killed runs no clean-up of its own."""

import os
import signal

import pytest
from django.core.management import call_command
from django.db import connections

from scoring.models import Assessment, Batch, Code, Item, Job, Response, Subsample
from scoring.services.archives import open_archive, write_archive
from scoring.services.imports import ImportRequest, import_responses
from scoring.services.imports.staging import loading
from scoring.services.leftovers import clear_leftovers

ROWS = [{"item": f"q{n % 2}", "language": "en", "text": f"text {n}", "code": "1"} for n in range(9)]


def everything(home):
    models = (Assessment, Item, Code, Subsample, Batch, Response, Job)
    return [list(model.objects.values_list("pk")) for model in models], list(home.glob("staging-*"))


def die(share, message):
    if message == "Stored 4 responses":
        os.kill(os.getpid(), signal.SIGKILL)


@pytest.mark.django_db(transaction=True)
@pytest.mark.filterwarnings("ignore:.*fork")
@pytest.mark.parametrize("work", ["trial", "new", "unarchive"])
def test_the_next_command_clears_what_a_killed_one_left(assessment, settings, monkeypatch, tmp_path, work):
    import_responses("trial", ImportRequest(rows=[row | {"item": "old"} for row in ROWS]))
    write_archive(assessment, tmp_path / "cycle.zip")
    before = everything(settings.OMETHI_HOME)
    monkeypatch.setattr(loading, "CHUNK", 2)
    monkeypatch.setattr("scoring.services.turns.LONGEST_TURN", 0)
    connections.close_all()
    if not (child := os.fork()):
        try:
            if work == "unarchive":
                open_archive(tmp_path / "cycle.zip", "next", progress=die)
            import_responses(work, ImportRequest(rows=ROWS), progress=die)
        finally:
            os._exit(1)
    assert os.WTERMSIG(os.waitpid(child, 0)[1]) == signal.SIGKILL
    assert Response.objects.count() == 13
    call_command("status", "-a", "trial")
    assert everything(settings.OMETHI_HOME) == before


def test_a_running_import_is_left_alone(assessment):
    assert import_responses("new", ImportRequest(rows=ROWS), progress=lambda *_: clear_leftovers()).added == 9
