"""An installation with a small assessment, for faults to strike."""

import os
from pathlib import Path

from tests.waiting import wait_until

API = "/api/v1/assessments/trial"
MATCHED = [("q1", "sun", "1")] * 3 + [("q1", "Sun!", "")] * 20


class Trial:
    def __init__(self, installation, rows=MATCHED, *settings):
        self.installation = installation
        # Without an encoder the SVM works on n-grams alone, and torch is never loaded.
        installation.environment["OMETHI_SENTENCE_MODEL"] = str(installation.folder / "absent")
        installation.run("import", installation.write(rows), "-a", "trial")
        settings = settings or ("--policy", "paper", "--components", "flm")
        installation.run("configure", "-a", "trial", "--audit", "0", *settings)
        self.token = installation.add_user("coordinator", "coordinator")

    def inject(self, kind, target, *, always=False):
        """Processes that start from now on meet the fault. Returns the file that shows that it has struck."""
        marker = self.installation.folder / ("nowhere/struck" if always else "struck")
        folders = [Path(__file__).parent / "injection", Path(__file__).parents[2]]
        self.installation.environment["PYTHONPATH"] = os.pathsep.join(map(str, folders))
        self.installation.environment["FAULT"] = f"{kind} {target.replace(':', ' ')} {marker}"
        return marker

    def call(self, route, body=None):
        return self.installation.call(f"{API}/{route}", self.token, body)

    def get(self, route):
        status, content = self.call(route)
        assert status == 200
        return content

    def settled_jobs(self):
        def settled():
            jobs = self.get("jobs/")["results"]
            return all(job["state"] not in ("queued", "running") for job in jobs) and jobs

        return wait_until(settled, pause=0.3)

    def finishes_with(self, **sources):
        assert [job["error"] for job in self.settled_jobs() if job["state"] != "done"] == []
        counted = self.get("status/")["sources"]
        assert {source: counted[source] for source in sources} == sources
        self.installation.python("from tests.invariants import assert_consistent; assert_consistent()")
        return counted

    def code_all(self, token, code_of):
        """Code until the queue is empty, and return the texts whose codes the server acknowledged."""
        acknowledged = []
        while (reply := self.installation.call(f"{API}/queue/next/", token, {}))[0] == 200:
            body = {"code": code_of(reply[1]["text"])}
            assert self.installation.call(f"/api/v1/assignments/{reply[1]['id']}/code/", token, body)[0] == 200
            acknowledged.append(reply[1]["text"])
        assert reply[0] == 204
        return acknowledged
