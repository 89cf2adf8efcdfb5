"""Copies the database to and from an SQLite file, so that one backup format serves either kind of database."""

from collections.abc import Iterator
from contextlib import contextmanager
from itertools import islice
from pathlib import Path

from django.apps import apps
from django.core.management import call_command
from django.core.management.color import no_style
from django.db import DEFAULT_DB_ALIAS, connection, connections, transaction
from django.db.migrations.loader import MigrationLoader
from django.db.models import Model
from django.utils.translation import gettext as _

from scoring.cascade.records import Progress
from scoring.errors import OmethiError
from scoring.models import Worker
from scoring.services.bulk import insert_rows
from scoring.services.consistent import consistent_read

SNAPSHOT = "snapshot"
CHUNK = 2000


def write_snapshot(path: Path, progress: Progress) -> None:
    """The database at one moment. Writers carry on meanwhile."""
    if connection.vendor == "sqlite":
        with connection.cursor() as cursor:
            cursor.execute("VACUUM INTO %s", [str(path)])
    else:
        with _opened(path), consistent_read(progress) as report:
            _copy(DEFAULT_DB_ALIAS, SNAPSHOT, report)


def load_snapshot(path: Path, progress: Progress) -> None:
    """Fill the empty database, whole or not at all. A snapshot from an earlier release is migrated first."""
    with _opened(path):
        _copy(SNAPSHOT, DEFAULT_DB_ALIAS, progress)


@contextmanager
def _opened(path: Path) -> Iterator[None]:
    own = {"ENGINE": "django.db.backends.sqlite3", "NAME": str(path), "OPTIONS": {}}
    connections.settings[SNAPSHOT] = connections.settings[DEFAULT_DB_ALIAS] | own
    try:
        loader = MigrationLoader(connections[SNAPSHOT])
        if set(loader.applied_migrations) - set(loader.disk_migrations):
            raise OmethiError(_("This backup comes from a later release. Upgrade Omethi, then restore it."))
        call_command("migrate", database=SNAPSHOT, verbosity=0, interactive=False, skip_checks=True)
        yield
    finally:
        connections[SNAPSHOT].close()
        del connections[SNAPSHOT], connections.settings[SNAPSHOT]


def _copy(source: str, target: str, progress: Progress) -> None:
    ours = (apps.get_app_config(label).get_models(include_auto_created=True) for label in ("scoring", "raters"))
    models = [model for of_app in ours for model in of_app if model is not Worker]
    with transaction.atomic(using=target), connections[target].cursor() as cursor:
        for position, model in enumerate(models):
            progress(position / len(models), f"Copying {model._meta.verbose_name_plural}")
            _copy_table(model, source, target)
        for statement in connections[target].ops.sequence_reset_sql(no_style(), models):
            cursor.execute(statement)


def _copy_table(model: type[Model], source: str, target: str) -> None:
    """Not `bulk_create`, which would stamp each row with the time of the copy."""
    database = connections[target]
    fields = model._meta.concrete_fields
    rows = model._base_manager.using(source).order_by("pk").values_list(*(f.attname for f in fields)).iterator(CHUNK)
    while chunk := list(islice(rows, CHUNK)):
        prepared = [
            [f.get_db_prep_save(value, database) for f, value in zip(fields, row, strict=True)] for row in chunk
        ]
        insert_rows(model, [str(field.column) for field in fields], prepared, using=target)
