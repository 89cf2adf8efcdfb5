"""Everything that an assessment's overview shows, gathered once."""

from dataclasses import dataclass
from functools import partial

from django.core.cache import cache

from scoring.cascade.routing.verdicts import VerdictState
from scoring.models import Assessment, Batch, Subsample
from scoring.services.coding.tallies import Counts, counts, counts_by
from scoring.services.figures import audit, pace
from scoring.services.figures.attention import Notice, notices, subsamples_of
from scoring.services.figures.audit import AuditFigures
from scoring.services.figures.pace import Forecast
from scoring.services.figures.refutations import FailedAudit, refutations_of
from scoring.services.figures.trends import shifted_in
from scoring.services.verdicts.pools import BatchVerdict, verdicts_of

LARGE = 50_000
KEPT_SECONDS = 60
"""In a large assessment, the figures that read audits and ratings may be this old. Counts are always current."""


@dataclass(frozen=True)
class Measured:
    audit: AuditFigures
    by_language: dict[str, AuditFigures]
    by_component: dict[str, AuditFigures]
    by_subsample: dict[int, AuditFigures]
    by_batch: dict[int, AuditFigures]
    pace: float | None
    forecast: Forecast
    shifted: set[int]
    """The ids of the subsamples whose mean score has shifted in an open batch."""


@dataclass(frozen=True)
class BatchRow:
    batch: Batch
    counts: Counts
    audit: AuditFigures | None
    verdicts: list[BatchVerdict]
    refutations: list[FailedAudit]

    @property
    def finished(self) -> bool:
        confirmed = all(verdict.state == VerdictState.CONFIRMED for verdict in self.verdicts)
        coded = self.counts.arrived > 0 and not self.counts.backlog
        return self.batch.state == Batch.State.OPEN and coded and confirmed


@dataclass(frozen=True)
class Overview:
    assessment: Assessment
    counts: Counts
    subsamples: list[Subsample]
    by_subsample: dict[int, Counts]
    measured: Measured

    @property
    def large(self) -> bool:
        return self.counts.responses > LARGE

    @property
    def seconds_saved(self) -> float | None:
        return pace.seconds_saved(self.counts, self.measured.pace)

    @property
    def seconds_left(self) -> float | None:
        return self.measured.pace and self.measured.pace * self.counts.backlog

    def notices(self) -> list[Notice]:
        shifted = [one for one in self.subsamples if one.pk in self.measured.shifted]
        return notices(self.assessment, self.subsamples, self.by_subsample, self.measured.forecast.late, shifted)

    def batches(self) -> list[BatchRow]:
        sizes, refutations = counts_by(self.assessment, "batch_id"), refutations_of(self.assessment)
        return [
            BatchRow(
                batch,
                sizes.get(batch.pk, Counts()),
                self.measured.by_batch.get(batch.pk),
                verdicts_of(batch) if batch.closed_at or sizes.get(batch.pk, Counts()).machine else [],
                [failed for failed in refutations if failed.first.batch_id == batch.pk],
            )
            for batch in self.assessment.batches.visible().defer("mapping").reverse()
        ]


def overview(assessment: Assessment) -> Overview:
    total, subsamples = counts(assessment), subsamples_of(assessment)
    by_subsample = counts_by(assessment, "subsample_id")
    measure = partial(_measure, assessment, subsamples, by_subsample)
    kept = cache.get_or_set(f"measured:{assessment.pk}", measure, KEPT_SECONDS) if total.responses > LARGE else None
    return Overview(assessment, total, subsamples, by_subsample, kept or measure())


def _measure(assessment: Assessment, subsamples: list[Subsample], by_subsample: dict[int, Counts]) -> Measured:
    cells = audit.audit_cells(assessment)
    return Measured(
        audit=audit.summarise(cells),
        by_language=audit.summarise_by(cells, lambda cell: cell.language),
        by_component=audit.summarise_by(cells, lambda cell: cell.source),
        by_subsample=audit.summarise_by(cells, lambda cell: cell.subsample_id),
        by_batch=audit.summarise_by(cells, lambda cell: cell.batch_id),
        pace=pace.seconds_per_code(assessment),
        forecast=pace.forecast(assessment, subsamples, {pk: one.backlog for pk, one in by_subsample.items()}),
        shifted=shifted_in(assessment),
    )
