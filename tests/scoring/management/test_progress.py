import io
import sys

import pytest
from django.core.management import CommandError, call_command

from scoring.errors import OmethiError
from scoring.management.base import OmethiCommand

SHOW_CURSOR = "\x1b[?25h"


class Terminal(io.StringIO):
    def isatty(self):
        return True


class Working(OmethiCommand):
    needs_database = False

    def run(self, **options):
        self._reported -= 2
        self.progress(0.5, "Item [/b]")
        if not options["json"]:
            raise OmethiError("Stopped.")
        self.say("Done.")
        return {"n": 1}


@pytest.fixture(autouse=True)
def terminal_type(monkeypatch):
    monkeypatch.setenv("TERM", "xterm")


def test_a_terminal_gets_a_bar_that_ends_before_the_next_line(monkeypatch):
    monkeypatch.setattr(sys, "stderr", terminal := Terminal())
    call_command(Working(), "--json", stdout=(out := io.StringIO()))
    bar, after = terminal.getvalue().split(SHOW_CURSOR)
    assert all(part in bar for part in ("━", "50%", "Item [/b]"))
    assert after.endswith("Done.\n")
    assert out.getvalue() == '{"n": 1}\n'


def test_a_failure_gives_the_cursor_back(monkeypatch):
    monkeypatch.setattr(sys, "stderr", terminal := Terminal())
    with pytest.raises(CommandError, match="Stopped"):
        call_command(Working())
    assert SHOW_CURSOR in terminal.getvalue()


def test_a_file_gets_plain_lines_even_where_colour_is_forced(monkeypatch, capsys):
    monkeypatch.setenv("FORCE_COLOR", "1")
    call_command(Working(), "--json")
    assert capsys.readouterr().err == " 50%  Item [/b]\nDone.\n"
