"""Writes rows in plain SQL, where the ORM would spend most of the time building objects and statements."""

from collections.abc import Mapping, Sequence
from typing import Any

from django.db import DEFAULT_DB_ALIAS, connection, connections
from django.db.models import Model

Rows = Sequence[Sequence[Any]]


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


def add_to_row(model: type[Model], key: Mapping[str, Any], amounts: Mapping[str, int]) -> None:
    """Add the amounts to the row with this unique key, or start it with them."""
    table, quote = model._meta.db_table, connection.ops.quote_name
    row = {**key, **amounts}
    sums = ", ".join(f"{name} = {table}.{name} + excluded.{name}" for name in map(quote, amounts))
    with connection.cursor() as cursor:
        cursor.execute(
            f"INSERT INTO {table} ({', '.join(map(quote, row))}) VALUES ({', '.join(['%s'] * len(row))})"
            f" ON CONFLICT ({', '.join(map(quote, key))}) DO UPDATE SET {sums}",
            list(row.values()),
        )
