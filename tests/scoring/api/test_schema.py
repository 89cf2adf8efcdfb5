"""The schema, the reference page and the manual's example."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest
import schemathesis
from django.core.management import call_command
from hypothesis import HealthCheck, Phase, given, settings
from rest_framework.throttling import UserRateThrottle
from schemathesis import GenerationMode

from omethi_site.wsgi import application
from scoring.services.accounts.tokens import issue_token
from tests.builders import add_responses, score

EXAMPLES = int(os.environ.get("FUZZ_EXAMPLES", 10))


def test_the_schema_is_valid_and_complete(tmp_path):
    call_command("spectacular", "--validate", "--fail-on-warn", "--file", tmp_path / "schema.yaml")
    assert "/api/v1/assignments/{id}/code/" in (tmp_path / "schema.yaml").read_text()


@pytest.mark.django_db(transaction=True)
@pytest.mark.parametrize("mode", list(GenerationMode))
def test_no_generated_request_gives_a_server_error(api, assessment, coordinator, mode, monkeypatch):
    monkeypatch.setitem(UserRateThrottle.THROTTLE_RATES, "user", None)
    batch = add_responses(assessment, [("sun", "1")] * 3 + [("moon", "")] * 3)
    score(assessment)
    lease = api.post("/api/v1/assessments/trial/queue/next/").json()
    ids = {"assignments": lease["id"], "imports": batch.pk, "responses": batch.responses.first().pk}
    ids |= dict.fromkeys(["jobs", "exports"], api.post("/api/v1/assessments/trial/exports/").json()["id"])
    headers = {"Authorization": f"Token {issue_token(coordinator, name='fuzz', actor=None)}"}
    schema = schemathesis.openapi.from_wsgi("/api/v1/schema/", application)
    statuses = set()

    @settings(
        max_examples=EXAMPLES,
        derandomize=True,
        deadline=None,
        database=None,
        phases=[Phase.generate],
        suppress_health_check=list(HealthCheck),
    )
    def probe(case):
        known = {"key": "trial", "id": next((pk for name, pk in ids.items() if name in case.path), 0)}
        case.path_parameters = {name: known[name] for name in case.path_parameters or {}}
        reply = case.call(headers=headers)
        assert reply.status_code < 500, case.as_curl_command()
        statuses.add(reply.status_code)

    for operation in (found.ok() for found in schema.get_all_operations()):
        if mode == GenerationMode.POSITIVE or operation.body or operation.query:
            given(operation.as_strategy(generation_mode=mode))(probe)()
    assert {200, 400} <= statuses


def test_the_reference_draws_without_the_network(browser_page, live_server, client, coordinator):
    client.force_login(coordinator)
    cookie = {"name": "sessionid", "value": client.cookies["sessionid"].value, "url": live_server.url}
    browser_page.context.add_cookies([cookie])
    asked = []
    browser_page.on("request", lambda request: asked.append(request.url))
    browser_page.goto(f"{live_server.url}/api/")
    browser_page.get_by_text("/queue/next/").click()
    browser_page.get_by_text("Try it out").wait_for()
    assert all(url.startswith((live_server.url, "data:")) for url in asked)


def test_the_manuals_client_gets_a_code(installation):
    installation.run("import", installation.write([("q1", "it evaporates", "1")] * 3), "-a", "trial")
    installation.run("configure", "-a", "trial", "--policy", "paper", "--components", "flm", "--audit", "0")
    environment = {"OMETHI_URL": installation.url, "OMETHI_TOKEN": installation.add_user("platform", "coordinator")}
    installation.serve()
    [example] = re.findall(r"```python\n(.*?)```", (Path(__file__).parents[3] / "docs/api.md").read_text(), re.DOTALL)
    assert subprocess.check_output([sys.executable, "-c", example], env=environment, text=True, timeout=90) == "1 flm\n"
