"""The part of an assessment that a lead is looking at."""

from dataclasses import dataclass
from datetime import date, datetime, time
from typing import Any

from django.db.models import QuerySet
from django.utils import timezone

from scoring.cascade.languages import speaks
from scoring.models import Assessment, Batch, Item, Member, Purpose, Rating, Response, Role, Subsample


@dataclass(frozen=True)
class Selection:
    """Whatever is left empty does not narrow it."""

    assessment: Assessment
    languages: tuple[str, ...] | None = None
    item: Item | None = None
    batch: Batch | None = None
    since: date | None = None

    def subsamples(self) -> QuerySet[Subsample]:
        chosen = Subsample.objects.filter(item__assessment=self.assessment).defer(*Subsample.LARGE)
        if self.languages is not None:
            chosen = chosen.filter(language__in=self.languages)
        return chosen.filter(item=self.item) if self.item else chosen

    def lookups(self, path: str = "") -> dict[str, Any]:
        """The filter for responses, or for a table that reaches them by `path`."""
        batches = {f"{path}batch": self.batch} if self.batch else {}
        return {f"{path}subsample__in": self.subsamples().values("pk"), **batches}

    def responses(self) -> QuerySet[Response]:
        return Response.objects.visible().filter(**self.lookups())

    def ratings(self) -> QuerySet[Rating]:
        """Those that raters gave here."""
        return Rating.objects.filter(user__isnull=False, **self.lookups("response__")).exclude(
            purpose=Purpose.ADJUDICATION
        )

    def live_ratings(self) -> QuerySet[Rating]:
        """Those of the period that were not withdrawn."""
        return self.ratings().filter(withdrawn_at=None, **self.period("created_at"))

    def period(self, column: str) -> dict[str, datetime]:
        return {f"{column}__gte": timezone.make_aware(datetime.combine(self.since, time()))} if self.since else {}


def languages_of(assessment: Assessment) -> list[str]:
    return sorted(Subsample.objects.filter(item__assessment=assessment).values_list("language", flat=True).distinct())


def readable_languages(member: Member) -> tuple[str, ...] | None:
    """What a lead's review starts with: their own languages. None, meaning all, for anybody who names none."""
    if member.role != Role.LEAD or not member.languages:
        return None
    return tuple(tag for tag in languages_of(member.assessment) if speaks(member.languages, tag))
