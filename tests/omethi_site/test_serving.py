"""`omethi serve` and its workers, as real processes."""

import re
import select
import signal
import sqlite3
import subprocess
import sys
from contextlib import ExitStack, closing
from http.client import HTTPConnection

import psutil

from omethi_site.threads import READERS, WRITERS
from tests.installation import Installation
from tests.waiting import is_alive, wait_until


def test_workers_score_what_waits_and_ctrl_c_stops_everything(installation):
    installation.run("import", installation.write([("q1", "sun", "1")] * 3 + [("q1", "Sun", "")]), "-a", "trial")
    installation.run("configure", "-a", "trial", "--policy", "paper", "--components", "flm", "--audit", "0")
    server = installation.serve()
    workers = psutil.Process(server.pid).children()
    assert len(workers) == 2
    wait_until(lambda: installation.run("status", "-a", "trial")["sources"]["flm"] == 1)

    second = installation.attempt("serve", "--port", installation.port)
    assert "Choose another --host or --port" in second.stderr

    server.send_signal(signal.SIGINT)
    assert server.wait(30) == 0
    assert not any(map(is_alive, workers))
    assert "Traceback" not in installation.log.read_text()


def test_an_empty_home_offers_a_link_and_workers_die_with_a_killed_launcher(tmp_path, request):
    installation = Installation(tmp_path)
    request.addfinalizer(installation.stop)
    server = installation.serve()
    [link] = re.findall(r"one-time link:\s+(\S+)", installation.log.read_text())
    assert installation.call(link.removeprefix(installation.url))[0] == 200
    assert (installation.home.stat().st_mode & 0o077) == 0
    workers = psutil.Process(server.pid).children()
    server.kill()
    assert wait_until(lambda: workers and not any(map(is_alive, workers)), 30)


def test_a_page_is_served_while_more_writers_wait_than_there_are_threads(installation):
    installation.run("import", installation.write([("q1", "sun", "")]), "-a", "trial")
    token = installation.add_user("rita", "rater")
    installation.serve("--no-workers")
    with closing(sqlite3.connect(installation.home / "omethi.sqlite3")) as database, ExitStack() as writers:
        database.execute("BEGIN IMMEDIATE")
        for _ in range(2 * (READERS + WRITERS)):
            writer = writers.enter_context(closing(HTTPConnection("127.0.0.1", installation.port)))
            writer.request("POST", "/api/v1/assessments/trial/queue/next/", None, {"Authorization": f"Token {token}"})
        assert installation.call("/login/")[0] == 200
        assert not select.select([writer.sock], [], [], 0)[0]
        database.rollback()
        assert writer.getresponse().status in (200, 204)


def test_the_web_process_loads_neither_torch_nor_scikit_learn(installation):
    script = """
import sys, omethi_site.wsgi
from django.urls import get_resolver
get_resolver().url_patterns
print(*{"torch", "sklearn", "transformers"} & set(sys.modules))"""
    environment = installation.environment
    assert subprocess.check_output([sys.executable, "-c", script], env=environment, text=True).strip() == ""


def test_help_lists_our_commands_and_not_djangos(tmp_path):
    installation = Installation(tmp_path)
    listing = installation.attempt("--help").stdout
    assert "evaluate" in listing
    assert "makemigrations" not in listing
    assert not installation.home.exists()
