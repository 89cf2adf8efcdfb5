"""Lets several spellings of a subgroup's value count as one. The stored values stay as they came."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass

from django.db import transaction
from django.db.models import Count
from django.utils.translation import gettext as _

from scoring.errors import OmethiError
from scoring.models import Assessment, Response, Spelling, User
from scoring.services.activity import log


@dataclass(frozen=True)
class Spellings:
    meant: Mapping[tuple[str, str], str]
    """By column and value."""

    def apply(self, subgroups: dict[str, str] | None) -> dict[str, str]:
        if not (subgroups and self.meant):
            return subgroups or {}
        return {column: self.meant.get((column, value), value) for column, value in subgroups.items()}


def spellings_of(assessment: Assessment) -> Spellings:
    return Spellings({(one.column, one.value): one.counts_as for one in assessment.spellings.all()})


def values_of(assessment: Assessment, column: str) -> Counter[str]:
    """As they are stored, each with its number of responses."""
    rows = Response.objects.visible().filter(batch__assessment=assessment, subgroups__isnull=False)
    values: Counter[str] = Counter()
    for subgroups, count in rows.values_list("subgroups").annotate(Count("pk")):
        if value := subgroups.get(column):
            values[value] += count
    return values


@transaction.atomic
def map_spellings(assessment: Assessment, column: str, counts_as: Mapping[str, str], *, actor: User | None) -> None:
    """An empty target lets a value count as itself again. Values that are not named stay as they are."""
    stored = assessment.spellings.filter(column=column)
    before = dict(stored.values_list("value", "counts_as"))
    mapped = {value: meant for value, meant in {**before, **counts_as}.items() if meant and meant != value}
    for value, meant in mapped.items():
        if meant in mapped:
            message = _("“%(value)s” cannot count as “%(meant)s”, which itself counts as “%(last)s”.")
            raise OmethiError(message % {"value": value, "meant": meant, "last": mapped[meant]})
    if mapped != before:
        stored.delete()
        Spelling.objects.bulk_create(
            Spelling(assessment=assessment, column=column, value=value, counts_as=meant)
            for value, meant in mapped.items()
        )
        log(assessment, actor, "spellings.mapped", f"Subgroup {column}: {len(mapped)} values count as others.")


def forget_unused_spellings(assessment: Assessment) -> None:
    """A stray value may be something that an erased student wrote."""
    for column in set(assessment.spellings.values_list("column", flat=True)):
        used = values_of(assessment, column)
        for spelling in assessment.spellings.filter(column=column):
            if spelling.value not in used:
                spelling.delete()
