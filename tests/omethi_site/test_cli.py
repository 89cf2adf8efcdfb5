"""The `omethi` command as a process."""

import json
import os
import subprocess
import sys

import pytest

from omethi_site.cli import COMMANDS


@pytest.fixture
def omethi(tmp_path, request):
    def run(*arguments):
        environment = {**os.environ, "OMETHI_HOME": str(tmp_path / "home"), "DATABASE_URL": ""}
        command = [sys.executable, request.config.rootpath / "manage.py", *arguments]
        return subprocess.run(command, cwd=tmp_path, env=environment, capture_output=True, text=True)

    return run


def test_the_help_lists_every_command_of_ours(request):
    modules = (request.config.rootpath / "scoring/management/commands").glob("[a-z]*.py")
    assert {module.stem for module in modules} == set(COMMANDS)


def test_a_mistyped_command_gets_our_help(omethi):
    done = omethi("improt")
    assert (done.returncode, done.stdout) == (1, "")
    assert "Did you mean import?" in done.stderr
    assert "unarchive" in done.stderr


def test_a_refusal_is_one_json_object_too(omethi, tmp_path):
    (tmp_path / "in.csv").write_text("item,language,text\nq1,en,a\n,en,b\n")
    done = omethi("import", "in.csv", "-a", "trial", "--json")
    assert (done.returncode, [problem["row"] for problem in json.loads(done.stdout)["problems"]]) == (1, [3])
    assert "in.csv, row 3: the item is empty" in done.stderr
    done = omethi("import", "in.csv", "-a", "trial", "--dry", "--json")
    assert (done.returncode, "unrecognized arguments: --dry" in json.loads(done.stdout)["error"]) == (2, True)
