"""The folder that holds one installation's data."""

import os
import secrets
import stat
from contextlib import suppress
from pathlib import Path

from filelock import FileLock
from platformdirs import user_data_path

PRIVATE_FOLDERS = ("checkpoints", "jobs", "models", "uploads", "uploads/incoming", "vectors")


def open_home() -> Path:
    """Return the home folder. A new one is readable by its owner alone, since it holds students' responses."""
    home = Path(os.environ.get("OMETHI_HOME") or user_data_path("omethi")).expanduser().resolve()
    home.mkdir(mode=0o700, parents=True, exist_ok=True)
    # One that existed may be open to others, and may hold more than Omethi's own.
    for name in PRIVATE_FOLDERS:
        (home / name).mkdir(mode=0o700, exist_ok=True)
        _close_to_others(home / name)
    return home


def private_file(path: Path) -> Path:
    """SQLite gives its log files the mode of the database."""
    if not path.exists():
        path.touch(mode=0o600)
    for file in path.parent.glob(f"{path.name}*"):
        _close_to_others(file)
    return path


def _close_to_others(path: Path) -> None:
    with suppress(FileNotFoundError, PermissionError):  # A log file has just gone, or it is a colleague's.
        if (mode := path.stat().st_mode) & stat.S_IRWXO:
            path.chmod(mode & ~stat.S_IRWXO)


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
