"""How far closed batches have changed since their closing."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import groupby
from operator import attrgetter

from django.db.models import QuerySet

from scoring.models import Amendment, Batch


@dataclass(frozen=True)
class AmendmentCounts:
    made: int
    changed: int
    """The responses whose code differs from the one at closing."""


def by_response(amendments: QuerySet[Amendment]) -> Iterator[list[Amendment]]:
    """Each response's, oldest first."""
    return (list(own) for _, own in groupby(amendments.order_by("response_id", "id"), attrgetter("response_id")))


def amendment_counts(batch: Batch) -> AmendmentCounts:
    rows = batch.amendments.defer("reason", "replaced")
    changed = sum(own[0].old_code != own[-1].code for own in by_response(rows))
    return AmendmentCounts(batch.amendments.count(), changed)
