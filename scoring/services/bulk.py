"""Plain SQL, for bulk work and a rater's path: there the ORM would spend most of the time building statements."""

from collections.abc import Mapping, Sequence
from datetime import UTC, datetime
from functools import cache
from typing import Any

from django.db import DEFAULT_DB_ALIAS, connection, connections
from django.db.models import Model

Rows = Sequence[Sequence[Any]]


def select_rows(sql: str, **parameters: Any) -> list[tuple[Any, ...]]:
    adapted = {name: connection.ops.adapt_unknown_value(value) for name, value in parameters.items()}
    with connection.cursor() as cursor:
        cursor.execute(sql, adapted)
        return cursor.fetchall()


def select_objects(models: Mapping[str, type[Model]], sql: str, **parameters: Any) -> list[tuple[Any, ...]]:
    """Each row has an object for each table alias, and then any further columns, with which `sql` may begin."""
    fields = [_fields(model) for model in models.values()]
    columns = ", ".join(f'{alias}."{field.column}"' for alias, own in zip(models, fields, strict=True) for field in own)
    found = []
    for row in select_rows(f"SELECT {columns} {sql}", **parameters):
        values = iter(row)
        objects = [
            model.from_db(DEFAULT_DB_ALIAS, [f.attname for f in own], [_loaded(f, next(values)) for f in own])
            for model, own in zip(models.values(), fields, strict=True)
        ]
        found.append((*objects, *values))
    return found


@cache
def _fields(model: type[Model]) -> list[Any]:
    return [field for field in model._meta.concrete_fields if field.name not in getattr(model, "LARGE", ())]


def _loaded(field: Any, value: Any) -> Any:
    if field.get_internal_type() == "JSONField":
        return field.from_db_value(value, None, connection)
    return in_utc(value) if isinstance(value, datetime) else value


def in_utc(time: datetime | None) -> datetime | None:
    """SQLite gives times without their zone."""
    return time and time.replace(tzinfo=time.tzinfo or UTC)


def insert_rows(model: type[Model], columns: Sequence[str], rows: Rows, using: str = DEFAULT_DB_ALIAS) -> None:
    """The values are as the database takes them."""
    database = connections[using]
    table = f"{model._meta.db_table} ({', '.join(map(database.ops.quote_name, columns))})"
    with database.cursor() as cursor:
        if database.vendor == "postgresql":
            with database.wrap_database_errors, cursor.cursor.copy(f"COPY {table} FROM STDIN") as copy:
                for row in rows:
                    copy.write_row(row)
        else:
            cursor.executemany(f"INSERT INTO {table} VALUES ({', '.join(['%s'] * len(columns))})", rows)


def update_rows(model: type[Model], columns: Sequence[str], rows: Rows) -> None:
    """Each row holds the columns' values, and then its id."""
    table, names = model._meta.db_table, [connection.ops.quote_name(column) for column in columns]
    with connection.cursor() as cursor:
        # PostgreSQL would plan and run one statement for each row.
        if connection.vendor == "postgresql" and len(rows) > 1:
            types = {field.column: field.cast_db_type(connection) for field in model._meta.concrete_fields}
            arrays = ", ".join(f"%s::{types[column]}[]" for column in (*columns, "id"))
            cursor.execute(
                f"UPDATE {table} SET {', '.join(f'{name} = new.{name}' for name in names)}"
                f" FROM unnest({arrays}) AS new({', '.join(names)}, id) WHERE {table}.id = new.id",
                [list(values) for values in zip(*rows, strict=True)],
            )
        else:
            cursor.executemany(f"UPDATE {table} SET {', '.join(f'{name} = %s' for name in names)} WHERE id = %s", rows)


def save_fields(row: Model, names: Sequence[str]) -> None:
    fields: list[Any] = [row._meta.get_field(name) for name in names]
    values = [field.get_db_prep_save(getattr(row, field.attname), connection) for field in fields]
    update_rows(type(row), [field.column for field in fields], [(*values, row.pk)])


def add_to_rows(model: type[Model], key: Sequence[str], counters: Sequence[str], rows: Rows) -> None:
    """Each row holds a unique key's values, and then the amounts to add to its counters or to start them with."""
    table, quote = model._meta.db_table, connection.ops.quote_name
    sums = ", ".join(f"{name} = {table}.{name} + excluded.{name}" for name in map(quote, counters))
    with connection.cursor() as cursor:
        cursor.executemany(
            f"INSERT INTO {table} ({', '.join(map(quote, [*key, *counters]))})"
            f" VALUES ({', '.join(['%s'] * (len(key) + len(counters)))})"
            f" ON CONFLICT ({', '.join(map(quote, key))}) DO UPDATE SET {sums}",
            rows,
        )
