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
from scoring.models import Activity, Invitation, Job, Worker
from scoring.services.bulk import insert_rows
from scoring.services.consistent import consistent_read

SNAPSHOT = "snapshot"
CHUNK = 2000
MADE_BY_MIGRATING = ("auth", "contenttypes")
SIGNING_IN = ("axes", "sessions")


def write_snapshot(path: Path, progress: Progress) -> None:
    """The database at one moment. Writers carry on meanwhile."""
    if connection.vendor == "sqlite":
        with connection.cursor() as cursor:
            cursor.execute("VACUUM INTO %s", [str(path)])
        return
    with opened_snapshot(path), consistent_read(progress) as report, transaction.atomic(using=SNAPSHOT):
        for model in _each_table(report):
            _save_table(model)


@contextmanager
def opened_snapshot(path: Path) -> Iterator[None]:
    """Meanwhile it is the database `SNAPSHOT`. One from an earlier release is migrated first."""
    own = {"ENGINE": "django.db.backends.sqlite3", "NAME": str(path), "OPTIONS": {}}
    connections.settings[SNAPSHOT] = connections.settings[DEFAULT_DB_ALIAS] | own
    try:
        loader = MigrationLoader(connections[SNAPSHOT])
        if set(loader.applied_migrations) - set(loader.disk_migrations):
            raise OmethiError(_("This backup comes from a later release. Upgrade Omethi, then restore it."))
        if set(loader.disk_migrations) - set(loader.applied_migrations):
            call_command("migrate", database=SNAPSHOT, verbosity=0, interactive=False, skip_checks=True)
        yield
    finally:
        connections[SNAPSHOT].close()
        del connections[SNAPSHOT], connections.settings[SNAPSHOT]


def load_snapshot(progress: Progress) -> None:
    """Fill the database, which has no assessment or account, from the opened snapshot: whole or not at all."""
    for model in apps.get_models():
        if model is Worker or model._meta.app_label in SIGNING_IN:
            model._base_manager.using(SNAPSHOT).all().delete()
    if connection.vendor == "sqlite":
        progress(0.5, "Copying the database")
        connection.ensure_connection()
        connections[SNAPSHOT].connection.backup(connection.connection)
        return
    with transaction.atomic(), connection.cursor() as cursor:
        for leftover in (Invitation, Activity, Job):
            leftover.objects.all().delete()
        for model in _each_table(progress):
            _load_table(model)
            for statement in connection.ops.sequence_reset_sql(no_style(), [model]):
                cursor.execute(statement)


def _each_table(progress: Progress) -> Iterator[type[Model]]:
    """Whatever is installed, as Django's own dump takes it."""
    installed, left_out = apps.get_models(include_auto_created=True), (*MADE_BY_MIGRATING, *SIGNING_IN)
    models = [model for model in installed if model is not Worker and model._meta.app_label not in left_out]
    for position, model in enumerate(models):
        progress(position / len(models), f"Copying {model._meta.verbose_name_plural}")
        yield model


def _save_table(model: type[Model]) -> None:
    """Not `bulk_create`, which would stamp each row with the time of the copy."""
    database, fields = connections[SNAPSHOT], model._meta.concrete_fields
    rows = model._base_manager.order_by("pk").values_list(*(field.attname for field in fields)).iterator(CHUNK)
    while chunk := list(islice(rows, CHUNK)):
        prepared = [
            [f.get_db_prep_save(value, database) for f, value in zip(fields, row, strict=True)] for row in chunk
        ]
        insert_rows(model, [str(field.column) for field in fields], prepared, using=SNAPSHOT)


def _load_table(model: type[Model]) -> None:
    """PostgreSQL reads SQLite's own values: 0 and 1 for truth, JSON as text, and times in its connection's UTC."""
    columns = [str(field.column) for field in model._meta.concrete_fields]
    with connections[SNAPSHOT].cursor() as cursor:
        cursor.execute(f"SELECT {', '.join(map(connection.ops.quote_name, columns))} FROM {model._meta.db_table}")
        while rows := cursor.fetchmany(10 * CHUNK):
            insert_rows(model, columns, rows)
