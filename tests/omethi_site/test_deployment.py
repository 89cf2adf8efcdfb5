"""The settings of a site behind a TLS proxy."""

import urllib.request


def test_djangos_deployment_checks_pass_and_the_proxys_scheme_is_believed(installation):
    installation.environment["OMETHI_URL"] = "https://localhost"
    checked = installation.attempt("check", "--deploy", "--fail-level", "WARNING")
    assert checked.returncode == 0, checked.stderr
    installation.serve("--no-workers")
    request = urllib.request.Request(f"{installation.url}/login/", headers={"X-Forwarded-Proto": "https"})
    with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(request) as reply:
        assert "Secure" in reply.headers["Set-Cookie"]
        assert reply.headers["Strict-Transport-Security"] == "max-age=31536000"
