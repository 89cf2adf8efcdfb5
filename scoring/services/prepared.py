"""Queries whose SQL is built once. On a rater's path, building it took ten times as long as running it."""

from collections.abc import Callable, Sequence
from datetime import datetime
from functools import wraps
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


class Statement:
    """A query that is compiled once for one connection. Django's own code still runs it and makes its objects."""

    def __init__(self, query: Any) -> None:
        self.query = query
        self.compiler = compiler = query.query.get_compiler(DEFAULT_DB_ALIAS)
        self.sql, self.parameters = compiler.as_sql()
        converters = compiler.get_converters([column for column, *_ in compiler.select])
        compiler.get_converters = lambda _: converters
        query.query.get_compiler = lambda *_, **__: compiler

    def rows(self, arguments: Sequence[Any]) -> list[Any]:
        adapt = self.compiler.connection.ops.adapt_datetimefield_value
        values = [adapt(value) if isinstance(value, datetime) else value for value in arguments]
        parameters = [values[one.position] if isinstance(one, Slot) else one for one in self.parameters]
        self.compiler.as_sql = lambda: (self.sql, parameters)
        return list(self.query._iterable_class(self.query))


def prepared(build: Callable[Arguments, QuerySet[Any, Row]]) -> Callable[Arguments, list[Row]]:
    """Turn a function that builds a query into one that returns its rows.

    `build` runs once a thread, so it may only hand its positional arguments (ids, strings and times) to filters, and
    must get the present time as one of them.
    """

    @wraps(build)
    def rows(*arguments: Arguments.args, **_: Arguments.kwargs) -> list[Row]:
        statements = vars(connections[DEFAULT_DB_ALIAS]).setdefault("statements", {})
        if build not in statements:
            slots = map(Slot, range(len(arguments)))
            statements[build] = Statement(build(*slots))  # type: ignore[call-arg, arg-type]
        return statements[build].rows(arguments)

    return rows


def only(rows: list[Row]) -> Row:
    """The one row that an id gives, or a 404."""
    if not rows:
        raise Http404
    return rows[0]
