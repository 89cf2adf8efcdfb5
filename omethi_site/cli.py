"""The `omethi` command."""

import os
import sys
from importlib.metadata import version

COMMANDS = {
    "serve": "start the site and its workers",
    "worker": "start workers alone",
    "import": "load responses and items from a file",
    "configure": "choose an assessment's policy",
    "score": "train what is stale and route what waits",
    "status": "count an assessment's responses by source",
    "close": "make a batch's codes final",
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
        print("usage: omethi COMMAND [options]\n")
        print(*(f"  {name:<10} {purpose}" for name, purpose in COMMANDS.items()), sep="\n")
        print("\n`omethi COMMAND --help` lists a command's options.")
        return
    if first == ["--version"]:
        print(version("omethi"))
        return

    from django.core.management import execute_from_command_line

    from omethi_site.home import open_home

    try:
        open_home()
    except OSError as error:
        sys.exit(f"The data folder {error.filename} cannot be used: {error.strerror}. Set OMETHI_HOME to another.")
    os.environ["DJANGO_SETTINGS_MODULE"] = "omethi_site.settings"
    execute_from_command_line(["omethi", *sys.argv[1:]])
