"""What every page does alike: paging, binding a form, and showing a service's refusal."""

import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Any, TypeVar

from django.contrib import messages
from django.core.paginator import Page, Paginator
from django.db.models import Model, Q
from django.forms import BaseForm
from django.http import HttpRequest, QueryDict

from scoring.errors import OmethiError

Row = TypeVar("Row", bound=Model)


def page_of(request: HttpRequest, rows: Any, size: int = 50) -> Page:
    return Paginator(rows, size).get_page(request.GET.get("page"))


def natural(name: str) -> list[Any]:
    """A sort key that puts q2 before q10."""
    return [int(part) if place % 2 else part for place, part in enumerate(re.split(r"(\d+)", name.casefold()))]


def search_term(request: HttpRequest) -> str:
    """PostgreSQL refuses a NUL, and SQLite a very long pattern."""
    return request.GET.get("q", "").replace("\0", "").strip()[:200]


def containing(field: str, words: str) -> Q:
    """In either case. SQLite's LIKE folds the case of ASCII letters alone."""
    if words.isascii() or words.lower() == words.upper():
        return Q(**{f"{field}__icontains": words})
    return Q(**{f"{field}__iregex": re.escape(words)})


def ids_in(values: Iterable[str]) -> list[int]:
    """Those that a database can take for an id."""
    return [int(value) for value in values if value.isdecimal() and len(value) < 19]


def row_with_id(rows: Iterable[Row], pk: str | None) -> Row | None:
    return next((row for row in rows if str(row.pk) == pk), None)


def posted(request: HttpRequest, action: str = "") -> QueryDict | None:
    """What to bind a form to. Where a page has several, each names the `action` of its button."""
    if action and request.POST.get("action") != action:
        return None
    return request.POST if request.method == "POST" else None


@contextmanager
def refusals(place: HttpRequest | BaseForm) -> Iterator[None]:
    """End the block at an `OmethiError`, and show its message on the form or above the next page."""
    try:
        yield
    except OmethiError as error:
        if isinstance(place, BaseForm):
            place.add_error(None, str(error))
        else:
            messages.error(place, str(error))
