"""The Python interface is what the architecture page says, and needs no Django."""

import re
import subprocess
import sys
from importlib import import_module
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
PAGE = (ROOT / "docs/architecture.md").read_text()


@pytest.mark.parametrize("package", ["scoring.cascade", "scoring.measures"])
def test_the_page_lists_exactly_the_public_names(package):
    table = PAGE.split(f"| from `{package}` | is |")[1].split("\n\n")[0]
    listed = [name for cell in re.findall(r"^\| (.*?) \|", table, re.MULTILINE) for name in re.findall(r"\w+", cell)]
    assert sorted(listed) == sorted(import_module(package).__all__)


def test_the_example_runs_without_django(tmp_path):
    [example] = re.findall(r"```python\n(.*?)```", PAGE, re.DOTALL)
    prelude = f"import sys; sys.path.insert(0, {str(ROOT)!r}); sys.modules['django'] = None; import scoring.measures\n"
    ran = subprocess.run([sys.executable, "-c", prelude + example], cwd=tmp_path, capture_output=True, text=True)
    assert ran.returncode == 0, ran.stderr
