"""The settings of a site behind a TLS proxy."""

import re
import urllib.request
from pathlib import Path


def test_djangos_deployment_checks_pass_and_the_proxys_scheme_is_believed(installation):
    installation.environment["OMETHI_URL"] = "https://localhost"
    checked = installation.attempt("check", "--deploy", "--fail-level", "WARNING")
    assert checked.returncode == 0, checked.stderr
    installation.serve("--no-workers")
    request = urllib.request.Request(f"{installation.url}/login/", headers={"X-Forwarded-Proto": "https"})
    with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(request) as reply:
        assert "Secure" in reply.headers["Set-Cookie"]
        assert reply.headers["Strict-Transport-Security"] == "max-age=31536000"


def test_compose_passes_on_every_variable_that_the_site_reads():
    root = Path(__file__).parents[2]
    read = set(re.findall(r'env\.\w+\("(\w+)"', source := (root / "omethi_site/settings.py").read_text()))
    read |= {f"OMETHI_{name.upper()}" for name in re.findall(r'"(\w+_model)",', source)}
    passed_on = re.findall(r"^ +([A-Z_]+):", (root / "deploy/compose.yaml").read_text(), re.MULTILINE)
    assert len(read) > 12
    assert read | {"OMETHI_VECTORS"} <= set(passed_on)
