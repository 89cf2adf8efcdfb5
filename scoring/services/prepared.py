"""Queries whose SQL is built once. On a rater's path, building it took ten times as long as running it."""

from collections.abc import Callable
from copy import copy
from datetime import datetime
from functools import cache, wraps
from typing import Any, ParamSpec, TypeVar

from django.db import DEFAULT_DB_ALIAS, connections
from django.db.models import Expression, Field, QuerySet
from django.http import Http404

Arguments = ParamSpec("Arguments")
Row = TypeVar("Row")


class Slot(Expression):
    """Stands for an argument while the SQL is built."""

    def __init__(self, position: int) -> None:
        super().__init__(output_field=Field())
        self.position = position

    def as_sql(self, compiler: Any, connection: Any) -> tuple[str, tuple[Any, ...]]:
        return "%s", (self,)


def prepared(build: Callable[Arguments, QuerySet[Any, Row]]) -> Callable[Arguments, list[Row]]:
    """Turn a function that builds a query into one that returns its rows.

    `build` runs once, so it may only hand its positional arguments (ids, strings and times) to filters, and must get
    the present time as one of them.
    """

    @cache
    def compiled(count: int) -> tuple[Any, ...]:
        query = build(*map(Slot, range(count)))  # type: ignore[call-arg, arg-type]
        compiler = query.query.get_compiler(DEFAULT_DB_ALIAS)
        return query, compiler, *compiler.as_sql()

    @wraps(build)
    def rows(*arguments: Arguments.args, **_: Arguments.kwargs) -> list[Row]:
        query, compiler, sql, parameters = compiled(len(arguments))
        query, compiler = query.all(), copy(compiler)
        compiler.connection = connections[DEFAULT_DB_ALIAS]
        adapt = compiler.connection.ops.adapt_datetimefield_value
        values = [adapt(value) if isinstance(value, datetime) else value for value in arguments]
        compiler.as_sql = lambda: (sql, [values[one.position] if isinstance(one, Slot) else one for one in parameters])
        query.query.get_compiler = lambda *_, **__: compiler
        return list(query)

    return rows


def only(rows: list[Row]) -> Row:
    """The one row that an id gives, or a 404."""
    if not rows:
        raise Http404
    return rows[0]
