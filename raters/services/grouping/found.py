"""The responses of a theme or a search, with equal ones in one row."""

from collections import defaultdict
from collections.abc import Collection, Iterable
from typing import Any, NamedTuple

from django.db.models import Count, Max, Min, Q, QuerySet

from scoring.cascade.records import HUMAN_SOURCES
from scoring.models import Response


class EqualResponses(NamedTuple):
    """The same text with the same context, named by the id of the first."""

    first: int
    text: str
    context: str
    size: int
    codes: list[tuple[str, str, int]]
    """Each with its source and its number of responses."""
    exemplars: int
    waiting: int
    first_waiting: int | None


def distinct_texts(found: QuerySet[Response]) -> QuerySet[Any]:
    """The most typical first. `rows_of` describes one page of them."""
    grouped = found.values_list("text", "context").alias(typical=Max("meaning__typicality"))
    return grouped.annotate(first=Min("pk"), size=Count("pk")).order_by("-typical", "first")


def rows_of(found: QuerySet[Response], texts: Iterable[tuple[str, str, int, int]]) -> list[EqualResponses]:
    texts = list(texts)
    shown = found.filter(text__in={text for text, *_rest in texts}).values_list("text", "context", "code", "source")
    counted = shown.annotate(size=Count("pk"), marked=Count("pk", filter=Q(exemplar__retired=False)), first=Min("pk"))
    codes, exemplars = defaultdict(list), defaultdict[tuple[str, str], int](int)
    waiting: dict[tuple[str, str], tuple[int, int | None]] = defaultdict(lambda: (0, None))
    for text, context, code, source, size, marked, first in counted.order_by("-size", "code", "source"):
        exemplars[text, context] += marked
        if code:
            codes[text, context].append((code, source, size))
        else:
            waiting[text, context] = (waiting[text, context][0] + size, first)
    return [
        EqualResponses(
            first, text, context, size, codes[text, context], exemplars[text, context], *waiting[text, context]
        )
        for text, context, first, size in texts
    ]


def equal_to(found: QuerySet[Response], ids: Collection[int]) -> list[int]:
    """The ids that these rows stand for. Those that people have not coded come first."""
    chosen = set(found.filter(pk__in=ids).values_list("text", "context"))
    rows = found.filter(text__in={text for text, _context in chosen}).values_list("pk", "source", "text", "context")
    equal = [(source in HUMAN_SOURCES, pk) for pk, source, text, context in rows if (text, context) in chosen]
    return [pk for _coded, pk in sorted(equal)]
