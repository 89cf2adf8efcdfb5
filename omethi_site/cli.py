"""The `omethi` command."""

import atexit
import gc
import os
import sys
from difflib import get_close_matches
from importlib.metadata import version

COMMANDS = {
    "serve": "start the site and its workers",
    "worker": "start workers alone",
    "import": "load responses and items from a file",
    "configure": "choose an assessment's policy",
    "plan": "set targets and floors against the raters' hours",
    "score": "train what is stale and route what waits",
    "status": "count an assessment's responses by source",
    "close": "make a batch's codes final",
    "remove": "take back a batch that was imported by mistake",
    "export": "write codes and scores to a file",
    "adduser": "create an account or give it a role",
    "evaluate": "measure the cascade on a coded table",
    "simulate": "replay a coded table as if none of it were coded",
    "compare": "compare techniques that grade against a reference answer",
    "archive": "save an assessment's items, history and cascades for the next cycle",
    "unarchive": "start an assessment from such an archive",
    "backup": "save the whole installation to one file",
    "restore": "fill an empty installation from a backup",
}


def main() -> None:
    """Answer for help and version at once, and hand everything else to Django."""
    first = sys.argv[1:2]
    if first in ([], ["-h"], ["--help"]) or sys.argv[1:] == ["help"]:
        print(_help())
        return
    if first == ["--version"]:
        print(version("omethi"))
        return

    atexit.register(gc.freeze)  # Or the last collection walks all loaded code, for a fifth of a short command's time.

    import django
    from django.core.exceptions import ImproperlyConfigured
    from django.core.management import execute_from_command_line, get_commands

    from omethi_site.home import open_home

    try:
        open_home()
    except OSError as error:
        sys.exit(
            f"Error: the data folder {error.filename} cannot be used: {error.strerror}. Set OMETHI_HOME to another."
        )
    os.environ["DJANGO_SETTINGS_MODULE"] = "omethi_site.settings"
    try:
        django.setup()
    except (ImproperlyConfigured, KeyError, ValueError) as error:
        sys.exit(f"Error: Omethi cannot start. Check DATABASE_URL and the OMETHI_ variables. {error}")
    arguments = [sys.argv[2], "--help"] if first == ["help"] else sys.argv[1:]
    if arguments[0] not in get_commands():
        meant = "".join(f" Did you mean {name}?" for name in get_close_matches(arguments[0], COMMANDS, n=1))
        sys.exit(f"Error: {arguments[0]!r} is not a command.{meant}\n\n{_help()}")
    execute_from_command_line(["omethi", *arguments])


def _help() -> str:
    commands = "\n".join(f"  {name:<10} {purpose}" for name, purpose in COMMANDS.items())
    return f"usage: omethi COMMAND [options]\n\n{commands}\n\n`omethi COMMAND --help` lists a command's options."
