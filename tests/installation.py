"""A whole installation in real processes, driven as a user or a program would."""

import csv
import json
import os
import signal
import subprocess
import sys
import urllib.error
import urllib.request
from contextlib import suppress
from pathlib import Path

from tests.builders import PASSWORD
from tests.forks import run_forked
from tests.waiting import free_port, wait_until

COMMAND = [sys.executable, "-P", "-c", "from omethi_site.cli import main; main()"]


class Installation:
    def __init__(self, folder, **environment):
        folder.mkdir(exist_ok=True)
        self.folder = folder
        self.home = folder / "home"
        self.port = free_port()
        self.url = f"http://127.0.0.1:{self.port}"
        self.log = folder / "serve.log"
        own = ("OMETHI_", "CELERY_", "DATABASE_", "DJANGO_ALLOW_")
        inherited = {name: value for name, value in os.environ.items() if not name.startswith(own)}
        self.environment = {**inherited, "OMETHI_HOME": str(self.home), "OMP_NUM_THREADS": "1", **environment}
        self.processes = []

    def attempt(self, *arguments, stdin=""):
        return run_forked(list(map(str, arguments)), environment=self.environment, folder=self.folder, stdin=stdin)

    def run(self, *arguments, stdin=""):
        done = self.attempt(*arguments, "--json", stdin=stdin)
        assert done.returncode == 0, done.stderr
        return json.loads(done.stdout)

    def start(self, *arguments):
        with self.log.open("a") as log:
            command = [*COMMAND, *map(str, arguments)]
            process = subprocess.Popen(command, env=self.environment, cwd=self.folder, stdout=log, stderr=log)
        self.processes.append(process)
        return process

    def serve(self, *options):
        server = self.start("serve", "--port", self.port, *options)

        def healthy():
            assert server.poll() is None, self.log.read_text()
            with suppress(OSError):
                return self.call("/healthz")[0] == 200

        wait_until(healthy)
        return server

    def call(self, path, token=None, body=None):
        headers = {"Content-Type": "application/json"} | ({"Authorization": f"Token {token}"} if token else {})
        request = urllib.request.Request(self.url + path, None if body is None else json.dumps(body).encode(), headers)
        try:
            with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(request, timeout=60) as reply:
                content = reply.read()
                return reply.status, json.loads(content) if content.startswith(b"{") else None
        except urllib.error.HTTPError as error:
            return error.code, None

    def write(self, rows, name="responses.csv"):
        """A file of (item, text, code) rows in English."""
        with (self.folder / name).open("w", encoding="utf-8", newline="") as file:
            writer = csv.writer(file)
            writer.writerow(["response_id", "item", "language", "text", "code"])
            writer.writerows([f"{name}-{n}", item, "en", text, code] for n, (item, text, code) in enumerate(rows))
        return self.folder / name

    def add_user(self, name, role, key="trial"):
        """Returns the API token."""
        joining = ["-a", key, "--role", role, "--language", "en", "--password-stdin"]
        return self.run("adduser", name, *joining, stdin=f"{PASSWORD}\n")["token"]

    def export(self, key="trial", *options):
        self.run("export", "-a", key, "--out", "export.jsonl", *options)
        with (self.folder / "export.jsonl").open(encoding="utf-8") as file:
            return [json.loads(line) for line in file]

    def python(self, code):
        """Run code inside the installation, and return what it prints."""
        prelude = f"import sys; sys.path.append({str(Path(__file__).parents[1])!r}); from scoring.models import *"
        done = self.attempt("shell", "--no-imports", "-c", f"{prelude}\n{code}")
        assert done.returncode == 0, done.stderr
        return done.stdout.strip()

    def stop(self):
        for process in self.processes:
            process.send_signal(signal.SIGKILL)
            process.wait()
