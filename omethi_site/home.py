"""The folder that holds one installation's data."""

import os
import secrets
from pathlib import Path

from filelock import FileLock
from platformdirs import user_data_path


def open_home() -> Path:
    """Return the home folder. A new one is readable by its owner alone, since it holds students' responses."""
    home = Path(os.environ.get("OMETHI_HOME") or user_data_path("omethi")).expanduser().resolve()
    home.mkdir(mode=0o700, parents=True, exist_ok=True)
    return home


def secret_key(home: Path) -> str:
    """Return the home's key, which the first process to ask creates."""
    path = home / "secret_key"
    if not path.exists():
        with FileLock(home / "secret_key.lock"):
            if not path.exists():
                draft = path.with_suffix(".new")
                draft.touch(mode=0o600)
                draft.write_text(secrets.token_urlsafe(64))
                draft.replace(path)
    return path.read_text().strip()


def migrate_home(home: Path) -> None:
    """Bring the database up to date, one process at a time."""
    from django.core.management import call_command
    from django.db import connection
    from django.db.migrations.executor import MigrationExecutor

    with FileLock(home / "migrate.lock"):
        executor = MigrationExecutor(connection)
        if executor.migration_plan(executor.loader.graph.leaf_nodes()):
            call_command("migrate", verbosity=0, interactive=False, skip_checks=True)
