"""A throwaway installation for the benchmarks of the site, and large files made from real texts."""

import json
import os
import random
import re
import socket
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from http.client import HTTPConnection
from pathlib import Path
from statistics import median
from typing import Any

from benchmarks.files import read_rows, write_csv
from benchmarks.isolation import Cost, peak_gigabytes, seconds_of

OMETHI = str(Path(sys.executable).with_name("omethi"))
KEY = "scale"
FLM_ONLY = ("configure", "-a", KEY, "--policy", "paper", "--components", "flm")
SUBSAMPLE_SIZE = 2270
COLUMNS = ("response_id", "person_id", "item", "language", "text", "code")
LANGUAGES = ("ar-JO", "de", "en", "es", "fi", "he", "id", "kk", "ko", "pt-BR", "zh-TW")


def joined(one: list[str], other: list[str]) -> str:
    """A new response from the first half of one's words and the second half of another's."""
    return " ".join(one[: len(one) // 2] + other[len(other) // 2 :])


def write_responses(data: Path, path: Path, size: int, subsamples: int | None = None, *, prefix: str = "r") -> Path:
    """Each subsample is one item of the data set under one of eleven language tags. A fifth is uncoded.

    A text joins two of the item's responses with one code, since an import would take repeated rows for copies.
    """
    items: dict[str, list[tuple[list[str], str]]] = {}
    by_code: dict[tuple[str, str], list[list[str]]] = {}
    for row in read_rows(data):
        items.setdefault(row["item"], []).append((row["text"].split(), row["score"]))
        by_code.setdefault((row["item"], row["score"]), []).append(row["text"].split())
    names, chance, parts = list(items), random.Random(prefix), subsamples or max(size // SUBSAMPLE_SIZE, 1)

    def rows() -> Iterator[list[str]]:
        for subsample in range(parts):
            item, place = divmod(subsample, len(LANGUAGES))
            name, count = names[item % len(names)], size // parts + (subsample < size % parts)
            for n, (words, code) in enumerate(chance.choices(items[name], k=count)):
                person, text = f"{prefix}{place}-{n}", joined(words, chance.choice(by_code[name, code]))
                yield [f"{person}-{item}", person, f"item{item}", LANGUAGES[place], text, code if n % 5 else ""]

    return write_csv(path, COLUMNS, rows())


class Site:
    """It uses DATABASE_URL and CELERY_BROKER_URL if they are set; that database must be empty."""

    def __init__(self, folder: Path) -> None:
        self.environment = os.environ | {"OMETHI_HOME": str(folder)}
        with socket.socket() as probe:
            probe.bind(("127.0.0.1", 0))
            self.port = probe.getsockname()[1]

    def start(self, *arguments: object) -> subprocess.Popen[bytes]:
        command = [OMETHI, *map(str, arguments)]
        return subprocess.Popen(command, env=self.environment, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)

    def run(self, *arguments: object) -> Cost:
        started = time.perf_counter()
        _, status, usage = os.wait4(self.start(*arguments).pid, 0)
        if status:
            raise RuntimeError(f"omethi {arguments[0]} failed")
        return Cost(time.perf_counter() - started, peak_gigabytes(usage))

    def python(self, code: str) -> Any:
        """Run code inside the installation, and return the JSON that it prints."""
        return json.loads(subprocess.check_output([OMETHI, "shell", "--verbosity=0", "-c", code], env=self.environment))

    def add_members(self, role: str, count: int) -> list[dict[str, str]]:
        """The headers with which each new member is signed in, on the pages and in the API."""
        return self.python(f"""
import json
from django.test import Client
from scoring.services.accounts.members import create_user, set_member
from scoring.services.accounts.tokens import issue_token
headers = []
for n in range({count}):
    user, client = create_user(f"{role}{{n}}", actor=None), Client()
    set_member(Assessment.objects.get(key={KEY!r}), user, role={role!r}, languages={LANGUAGES!r}, actor=None)
    client.force_login(user, "django.contrib.auth.backends.ModelBackend")
    token = issue_token(user, name="benchmark", actor=None)
    headers.append(dict(Authorization=f"Token {{token}}", Cookie=f"sessionid={{client.session.session_key}}"))
print(json.dumps(headers))""")

    def request(self, path: str, headers: dict[str, str], body: object = None) -> tuple[int, bytes]:
        connection = HTTPConnection("127.0.0.1", self.port, timeout=120)
        try:
            content = None if body is None else json.dumps(body)
            connection.request(
                "POST" if content else "GET", path, content, headers | {"Content-Type": "application/json"}
            )
            reply = connection.getresponse()
            return reply.status, reply.read()
        finally:
            connection.close()

    def api(self, route: str, headers: dict[str, str], body: object = None, *, expect: int = 200) -> Any:
        """The reply of one of the assessment's REST routes."""
        status, reply = self.request(f"/api/v1/assessments/{KEY}/{route}", headers, body)
        if status != expect:
            raise RuntimeError(f"{route} answered {status}")
        return json.loads(reply)

    def page_seconds(self, path: str, headers: dict[str, str], times: int = 7) -> float:
        """The median time for a page and the panels that it loads at once."""

        def load() -> None:
            paths = [path]
            for next_path in paths:
                status, page = self.request(next_path, headers)
                if status != 200:
                    raise RuntimeError(f"{next_path} answered {status}")
                if next_path == path:
                    paths += re.findall(r'hx-get="([^"]+)"[^>]*hx-trigger="load', page.decode())

        return median(seconds_of(load) for _ in range(times))

    @contextmanager
    def serving(self, *options: str) -> Iterator[None]:
        server = self.start("serve", "--port", self.port, *options)
        try:
            for _ in range(600):
                with suppress(OSError):
                    if self.request("/healthz", {})[0] == 200:
                        break
                time.sleep(0.1)
            yield
        finally:
            server.terminate()
            server.wait()


def site_with(file: Path) -> Site:
    """FLM has coded what it can of the file, with no audit."""
    site = Site(file.with_name(f"home-{file.stem}"))
    site.run("import", file, "-a", KEY, "--confirm")
    site.run(*FLM_ONLY, "--audit", "0")
    site.run("score", "-a", KEY)
    return site
