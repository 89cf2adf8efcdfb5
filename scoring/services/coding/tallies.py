"""Counts and effort figures, read from the tallies alone."""

from collections import Counter, defaultdict
from dataclasses import dataclass, field
from typing import Any

from django.db import transaction
from django.db.models import Case, Count, Exists, F, OuterRef, Q, QuerySet, Sum, When
from django.db.models.functions import Greatest
from django.utils import timezone

from scoring.cascade.records import COMPONENTS, HUMAN_SOURCES, Json, Source
from scoring.models import Assessment, Batch, EffortSnapshot, Subsample, Tally
from scoring.services.bulk import select_rows


@dataclass
class Counts:
    responses: int = 0
    sources: Counter[str] = field(default_factory=Counter)
    reasons: Counter[str] = field(default_factory=Counter)
    """Why the responses of open batches wait."""
    deferred: int = 0
    """Responses without a code."""
    backlog: int = 0
    """The codes that people owe in open batches: a response that waits for two raters counts twice."""
    waiting: int = 0
    """The responses that they are owed on."""
    arrived: int = 0
    """Non-blank responses that came without a code."""
    uncoded_arrivals: int = 0
    """Those of them that still have none, and do not wait for their audit."""
    machine: int = 0
    audited: int = 0
    second_codings: int = 0

    @property
    def effort_reduction(self) -> float | None:
        """An audited response counts while the machine codes that it was drawn from stand."""
        return (self.machine + self.audited) / self.arrived if self.arrived else None

    @property
    def net_effort_reduction(self) -> float | None:
        return (self.machine - self.second_codings) / self.arrived if self.arrived else None

    def add(self, cell: dict[str, Any]) -> None:
        count, source, reason = cell["total"], cell["source"], cell["reason"]
        is_open = cell["batch__state"] == Batch.State.OPEN
        # An audit that was closed without a code saved nobody any work.
        audits = cell["audits"] if source or is_open else 0
        self.responses += count
        if source:
            self.sources[source] += count
        else:
            self.deferred += count
        if reason and is_open:
            self.reasons[reason] += count
            self.waiting += count
            self.backlog += cell["owed"]
        if not cell["imported"] and source != Source.BLANK:
            self.arrived += count
            self.uncoded_arrivals += (count - audits) * (not source)
            self.machine += count * (source in COMPONENTS)
            self.audited += audits * (source not in COMPONENTS)
            self.second_codings += cell["seconds"]


def _cells(assessment: Assessment, batch: Batch | None, *by: str) -> QuerySet[Tally, dict[str, Any]]:
    tallies = Tally.objects.filter(batch__assessment=assessment, count__gt=0)
    machine = Tally.objects.filter(
        subsample=OuterRef("subsample"), batch=OuterRef("batch"), source__in=COMPONENTS, count__gt=0
    )
    audits = Case(When(Q(audited__gt=0) & Exists(machine), then="audited"), default=0)
    return (
        (tallies.filter(batch=batch) if batch else tallies)
        .values(*by, "batch__state", "imported", "source", "reason")
        .annotate(total=Sum("count"), audits=Sum(audits), seconds=Sum("second_codings"), owed=Sum("codes_owed"))
    )


def counts(assessment: Assessment, batch: Batch | None = None) -> Counts:
    total = Counts()
    for cell in _cells(assessment, batch):
        total.add(cell)
    return total


def counts_by(assessment: Assessment, lookup: str, batch: Batch | None = None) -> dict[Any, Counts]:
    """Counts for each value of a lookup on Tally, such as `subsample_id` or `subsample__language`."""
    groups: dict[Any, Counts] = defaultdict(Counts)
    for cell in _cells(assessment, batch, lookup):
        groups[cell[lookup]].add(cell)
    return dict(groups)


def waiting_by_reason(subsample_id: int) -> Counter[str]:
    sql = """SELECT t.reason, SUM(t.count) FROM scoring_tally t JOIN scoring_batch b ON b.id = t.batch_id
        WHERE t.subsample_id = %(subsample)s AND b.state = 'open' AND t.reason != '' GROUP BY t.reason"""
    return Counter(dict(select_rows(sql, subsample=subsample_id)))


def human_codes(subsamples: QuerySet[Subsample]) -> dict[int, int]:
    """How many each has, by its id."""
    coded = Tally.objects.filter(subsample__in=subsamples, source__in=HUMAN_SOURCES)
    coded = coded.exclude(batch__state=Batch.State.LOADING).order_by("subsample")
    return dict(coded.values_list("subsample").annotate(Sum("count")))


def status(assessment: Assessment) -> Json:
    total = counts(assessment)
    return {
        "assessment": assessment.key,
        "responses": total.responses,
        "deferred": total.deferred,
        "codes_owed": total.backlog,
        "sources": {source.value: total.sources[source] for source in Source},
        "reasons": dict(total.reasons),
        "effort_reduction": total.effort_reduction,
        "net_effort_reduction": total.net_effort_reduction,
    }


def count_responses(batch: Batch) -> list[Tally]:
    """The batch's tallies as its responses give them, unsaved."""
    cells = batch.responses.values("subsample_id", "imported", "source", "reason").annotate(
        count=Count("pk"),
        audited=Count("pk", filter=Q(audited=True)),
        second_codings=Sum(Greatest(F("codings") - 1, 0)),
        codes_owed=Sum(Greatest(F("raters_needed") - F("codings"), 1), filter=~Q(reason=""), default=0),
    )
    return [Tally(batch=batch, **cell) for cell in cells]


@transaction.atomic
def recount(batch: Batch) -> None:
    """Rebuild the batch's tallies after responses were deleted. The caller holds its subsamples' locks."""
    batch.tallies.all().delete()
    Tally.objects.bulk_create(count_responses(batch))


def take_snapshot(assessment: Assessment) -> None:
    total = counts(assessment)
    figures = {
        "effort_reduction": total.effort_reduction,
        "net_effort_reduction": total.net_effort_reduction,
        "backlog": total.backlog,
    }
    if total.arrived and assessment.snapshots.values(*figures).last() != figures:
        hour = timezone.now().replace(minute=0, second=0, microsecond=0)
        EffortSnapshot.objects.update_or_create(assessment=assessment, hour=hour, defaults=figures)
