"""Gathers what a technical report has to say about the coding of one batch."""

from collections import Counter
from dataclasses import dataclass
from datetime import datetime

from django.db.models import Count, Max, Min
from django.utils import timezone

from raters.services.monitoring.anchors import AnchorAnswer, Drift, anchor_answers, drift_by
from raters.services.monitoring.observations import Observations, observe
from raters.services.monitoring.tables import against_threshold, grouped
from raters.services.selection import Selection
from scoring.cascade.records import COMPONENTS
from scoring.measures import Estimate
from scoring.measures.intervals import UNDEFINED
from scoring.measures.reliability.agreement import Agreement
from scoring.measures.reliability.standouts import standouts
from scoring.models import Activity, Batch, CascadeVersion, Subsample
from scoring.services.coding.tallies import Counts, counts, counts_by
from scoring.services.figures.amendments import AmendmentCounts, amendment_counts
from scoring.services.figures.audit import AuditFigures, audit_cells, summarise, summarise_by
from scoring.services.figures.fairness import Comparison, comparisons
from scoring.services.figures.item_statistics import ItemStatistics, item_statistics
from scoring.services.figures.pace import seconds_per_code, seconds_saved
from scoring.services.figures.refutations import FailedAudit, refutations_of
from scoring.services.figures.scores import PoolMean, Weighting, pool_means, weighting_of
from scoring.services.figures.trends import Trend, trends
from scoring.services.verdicts.closing import Concern, closing_concerns
from scoring.services.verdicts.pools import BatchVerdict, states_by_subsample, verdicts_of


@dataclass(frozen=True)
class Version:
    """A cascade version that gave codes which stand in the batch."""

    number: int
    codes: int
    trained_on: int
    created_at: datetime
    policy: str
    summary: str


@dataclass(frozen=True)
class SubsampleReport:
    subsample: Subsample
    counts: Counts
    audit: AuditFigures
    verdict: str | None
    raters: Agreement
    raters_against_threshold: str
    versions: list[Version]


@dataclass(frozen=True)
class QualityReport:
    batch: Batch
    counts: Counts
    seconds_saved: float | None
    audit: AuditFigures
    verdicts: list[BatchVerdict]
    refutations: list[FailedAudit]
    discarded_audits: int
    audit_by_source: dict[str, AuditFigures]
    overall: AuditFigures
    """Over all codes given here, counting those of people as right."""
    unaudited: int
    """Machine codes in subsamples without a coded audit, of which the audit figures say nothing."""
    seen: Observations
    raters: Agreement
    coding: dict[str, int | datetime | None]
    standouts: int
    anchor_answers: list[AnchorAnswer]
    anchors: list[tuple[str, Drift]]
    fairness: list[Comparison]
    lines: list[SubsampleReport]
    concerns: list[Concern]
    policy_changes: list[Activity]
    amendments: AmendmentCounts
    weighting: Weighting
    pools: list[PoolMean]
    statistics: list[ItemStatistics]
    trends: dict[int, Trend]


def quality_report(batch: Batch) -> QualityReport:
    assessment, threshold = batch.assessment, batch.settings.rater_threshold
    selection = Selection(assessment, batch=batch)
    total, by_subsample = counts(assessment, batch), counts_by(assessment, "subsample_id", batch)
    cells, seen, versions = audit_cells(assessment, batch=batch), observe(selection), _versions(batch)
    audited = summarise_by(cells, lambda cell: cell.subsample_id)
    doubled = grouped(seen.sample, "subsample")
    subsamples = selection.subsamples().filter(pk__in=batch.tallies.filter(count__gt=0).values("subsample"))
    lines, states = [], states_by_subsample(batch)
    for subsample in subsamples.select_related("item").order_by("item__key", "language"):
        raters = seen.agreement(doubled.get(subsample.pk, ()))
        lines.append(
            SubsampleReport(
                subsample=subsample,
                counts=by_subsample[subsample.pk],
                audit=audited.get(subsample.pk, AuditFigures()),
                verdict=states.get(subsample.pk),
                raters=raters,
                raters_against_threshold=against_threshold(raters.exact, threshold),
                versions=versions.get(subsample.pk, []),
            )
        )
    audit, answers = summarise(cells), _anchor_answers(batch, lines)
    while_open = (batch.created_at, batch.closed_at or timezone.now())
    changes = assessment.activities.filter(action="policy.changed", created_at__range=while_open)
    changed = trends(batch)
    return QualityReport(
        batch=batch,
        counts=total,
        seconds_saved=seconds_saved(total, seconds_per_code(assessment, batch)),
        audit=audit,
        verdicts=verdicts_of(batch),
        refutations=refutations_of(batch),
        discarded_audits=batch.audits.filter(discarded=True).count(),
        audit_by_source=summarise_by(cells, lambda cell: cell.source),
        overall=_with_people_right(audit, total),
        unaudited=sum(line.counts.machine for line in lines if not line.audit.agreement.n),
        seen=seen,
        raters=seen.agreement(seen.sample),
        coding=selection.live_ratings().aggregate(
            raters=Count("user", distinct=True), codes=Count("pk"), first=Min("created_at"), last=Max("created_at")
        ),
        standouts=len({one.rater for one in standouts(seen.sample + seen.audits, seen.scales)}),
        anchor_answers=answers,
        anchors=drift_by(answers, "item"),
        fairness=comparisons(assessment, batch),
        lines=lines,
        concerns=_concerns(batch, lines, changed),
        policy_changes=list(changes.order_by("pk")),
        amendments=amendment_counts(batch),
        weighting=weighting_of([batch]),
        pools=pool_means(batch),
        statistics=item_statistics(batch),
        trends=changed,
    )


def _with_people_right(audit: AuditFigures, total: Counts) -> AuditFigures:
    """Errors and shifts come from the machine's share of the codes alone."""
    coded = max(total.arrived - total.deferred, total.machine)
    if not total.machine:
        return AuditFigures()
    part = total.machine / coded

    def diluted(estimate: Estimate, perfect: float) -> Estimate:
        if estimate.value is None:
            return UNDEFINED
        value, low, high = (
            None if figure is None else part * figure + (1 - part) * perfect
            for figure in (estimate.value, estimate.low, estimate.high)
        )
        return Estimate(value, low, high, coded)

    return AuditFigures(diluted(audit.agreement, 1), diluted(audit.shift, 0))


def _versions(batch: Batch) -> dict[int, list[Version]]:
    coded = batch.responses.filter(source__in=COMPONENTS, version__isnull=False)
    given = Counter(dict(coded.values_list("version_id").annotate(Count("pk"))))
    rows = CascadeVersion.objects.filter(pk__in=coded.values("version_id")).values_list(
        "pk", "subsample_id", "number", "trained_on", "created_at", "manifest__policy", "evidence__summary"
    )
    found: dict[int, list[Version]] = {}
    for pk, subsample, number, trained_on, created_at, policy, summary in rows:
        found.setdefault(subsample, []).append(Version(number, given[pk], trained_on, created_at, policy, summary))
    return found


def _anchor_answers(batch: Batch, lines: list[SubsampleReport]) -> list[AnchorAnswer]:
    """Anchors belong to no batch's work, so these are the answers on its subsamples while it was open."""
    first, last = (timezone.localdate(moment) for moment in (batch.created_at, batch.closed_at))
    own = {(line.subsample.item.key, line.subsample.language) for line in lines}
    answers = anchor_answers(Selection(batch.assessment, since=first))
    return [one for one in answers if (one.item, one.language) in own and one.day <= last]


def _concerns(batch: Batch, lines: list[SubsampleReport], changed: dict[int, Trend]) -> list[Concern]:
    """Those of closing, with `uncoded`, `disputed`, `unreliable` and `shifted`."""
    closed = batch.state == Batch.State.CLOSED
    found = closing_concerns(batch)
    disputed = dict(batch.responses.filter(disputed=True).values_list("subsample_id").annotate(Count("pk")))
    for line in lines:
        more = {
            "uncoded": line.counts.deferred * closed,
            "disputed": disputed.get(line.subsample.pk, 0),
            "unreliable": line.raters.exact.n * (line.raters_against_threshold in ("below", "doubtful")),
            "shifted": line.counts.responses * (line.subsample.pk in changed and changed[line.subsample.pk].shifted),
        }
        found += [Concern(line.subsample, kind, count) for kind, count in more.items() if count]
    return found
