"""What every page does alike: paging, binding a form, and showing a service's refusal."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from django.contrib import messages
from django.core.paginator import Page, Paginator
from django.forms import BaseForm
from django.http import HttpRequest, QueryDict

from scoring.errors import OmethiError


def page_of(request: HttpRequest, rows: Any, size: int = 50) -> Page:
    return Paginator(rows, size).get_page(request.GET.get("page"))


def natural(name: str) -> list[Any]:
    """A sort key that puts q2 before q10."""
    return [int(part) if place % 2 else part for place, part in enumerate(re.split(r"(\d+)", name.casefold()))]


def search_term(request: HttpRequest) -> str:
    """PostgreSQL refuses a NUL, and SQLite a very long pattern."""
    return request.GET.get("q", "").replace("\0", "").strip()[:200]


def posted(request: HttpRequest) -> QueryDict | None:
    """What to bind a form to."""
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
