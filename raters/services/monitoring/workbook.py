"""Every table of a batch's quality report, rater monitoring and item statistics, as the sheets of one workbook."""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import asdict
from datetime import date
from typing import Any

from raters.services.monitoring import anchors, tables
from raters.services.monitoring.report import QualityReport, quality_report
from raters.services.selection import Selection
from scoring.cascade.records import Source
from scoring.measures import Estimate
from scoring.measures.intervals import UNDEFINED
from scoring.measures.reliability.agreement import Agreement, pairs_of
from scoring.models import Batch, Subsample
from scoring.models.assessments import SETTINGS
from scoring.services.figures.audit import AuditFigures
from scoring.tables.writing.xlsx import Cell, Sheet

Row = dict[str, Any]


def sheets_of(batch: Batch) -> list[Sheet]:
    report = quality_report(batch)
    found = {**_report(report), **_scores(report), **_monitoring(report)}
    return [_sheet(name, rows) for name, rows in found.items()]


def _sheet(name: str, rows: Iterable[Row]) -> Sheet:
    flat = [dict(_cells(row)) for row in rows]
    header = list(dict.fromkeys(column for row in flat for column in row))
    return Sheet(name, header, [[row.get(column) for column in header] for row in flat])


def _cells(row: Row) -> Iterator[tuple[str, Cell]]:
    """An estimate takes three columns."""
    for name, value in row.items():
        if isinstance(value, Estimate):
            yield from {name: value.value, f"{name}_low": value.low, f"{name}_high": value.high}.items()
        elif isinstance(value, list):
            yield name, ", ".join(value)
        else:
            yield name, value.isoformat() if isinstance(value, date) else value


def _where(subsample: Subsample) -> Row:
    return {"item": subsample.item.key, "language": subsample.language}


def _audit(figures: AuditFigures | None) -> Row:
    if figures is None:
        return {"audits": None, "agreement": UNDEFINED, "shift": UNDEFINED}
    return {"audits": figures.agreement.n, "agreement": figures.agreement, "shift": figures.shift}


def _agreement(figures: Agreement) -> Row:
    names = ("exact", "kappa", "qwk", "alpha")
    return {"coded_twice": figures.exact.n} | {name: getattr(figures, name) for name in names}


def _report(report: QualityReport) -> dict[str, Iterable[Row]]:
    batch, total = report.batch, report.counts
    summary = {
        "assessment": batch.assessment.name, "batch": batch.name, "file": batch.file_name,
        "fingerprint": batch.file_hash, "imported": batch.created_at, "closed": batch.closed_at,
        "responses": total.responses, "arrived": total.arrived, "without_code": total.deferred,
        "effort_reduction": total.effort_reduction, "net_effort_reduction": total.net_effort_reduction,
        "seconds_saved": report.seconds_saved, **_audit(report.audit), "discarded_audits": report.discarded_audits,
        "all_codes_agreement": report.overall.agreement, "all_codes_shift": report.overall.shift,
        **{f"coding_{name}": value for name, value in report.coding.items()}, **_agreement(report.raters),
        "amendments": report.amendments.made, "changed_since_closing": report.amendments.changed,
        "weighted": report.weighting.used, "without_weight": report.weighting.left_out,
        **{name: getattr(batch.settings, name) for name in SETTINGS},
    }  # fmt: skip
    return {
        "Summary": ({"figure": name, "value": value} for name, value in _cells(summary)),
        "Concerns": (one.to_json() for one in report.concerns),
        "Setting changes": ({"time": one.created_at, "change": one.summary} for one in report.policy_changes),
        "Sources": (
            {"source": source.value, "responses": total.sources[source], **_audit(report.audit_by_source.get(source))}
            for source in Source
        ),
        "Verdicts": (
            {"language": one.language, "domain": one.domain, "verdict": one.state, "machine_codes": one.total}
            | {"calibrated": one.calibrated_total, **asdict(one.sample)}
            for one in report.verdicts
        ),
        "Refutations": (
            _where(one.first.subsample)
            | {name: getattr(one.first, name) for name in ("whole_pool", "audits", "agreed", "target")}
            | {"returned": one.returned, "time": one.first.created_at}
            for one in report.refutations
        ),
        "Audit": (
            _where(line.subsample)
            | {name: getattr(line.counts, name) for name in ("responses", "effort_reduction", "net_effort_reduction")}
            | {**_audit(line.audit), "verdict": line.verdict}
            for line in report.lines
        ),
        "Reliability": (
            {**_where(line.subsample), **_agreement(line.raters), "threshold": line.raters_against_threshold}
            for line in report.lines
        ),
        "Fairness": (
            {"subgroup": one.column or "language", "group": group.name or f"({one.folded} other values)"}
            | {"responses": group.machine_share.n, "mean": group.mean, "corrected_mean": group.corrected}
            | {"machine_share": group.machine_share, **_audit(group.audit)}
            for one in report.fairness
            for group in one.groups
        ),
        "Versions": (_where(line.subsample) | asdict(version) for line in report.lines for version in line.versions),
    }


def _scores(report: QualityReport) -> dict[str, Iterable[Row]]:
    statistics, frequencies = [], []
    for one in report.statistics:
        trend, place = report.trends.get(one.place.pk), one.place
        for name, part in one.parts.items():
            where = {"item": place.item, "language": place.language, "coded_by": name}
            row: Row = {"codes": part.coded, "mean": part.mean and part.mean.value, "item_rest": part.item_rest}
            row |= {"change": trend.changes[name] if trend else UNDEFINED, "against": trend and trend.against}
            whole: Row = {
                "corrected_mean": one.corrected,
                "omission_rate": one.omission_rate,
                "without_code": one.uncoded,
            }
            whole |= {"corrected_change": trend.corrected if trend else UNDEFINED, "shifted": trend and trend.shifted}
            whole["change_weighted"] = trend and trend.weighting.used
            statistics.append(where | row | (whole if name == "all" else {}))
            frequencies += [
                where | {"code": code, "score": place.score(code), "count": count, "share": count / part.coded}
                for code in place.codes
                if (count := part.codes[code])
            ]
    pools = (
        {"language": pool.language, "domain": pool.domain, "scores": pool.mean.n if pool.mean else 0}
        | {"mean": pool.mean and pool.mean.value, "corrected_mean": pool.corrected}
        for pool in report.pools
    )
    return {"Pools": pools, "Item statistics": statistics, "Code frequencies": frequencies}


def _monitoring(report: QualityReport) -> dict[str, Iterable[Row]]:
    selection = Selection(report.batch.assessment, batch=report.batch)
    seen, subsamples = report.seen, {line.subsample.pk: line.subsample for line in report.lines}
    raters, parts = tables.rater_rows(selection, seen), seen.by_rater()
    by_name = [(row.user.username, parts[row.user.pk]) for row in raters]
    pairs = Counter(
        (kind, subsamples[one.subsample].item.key, *pair)
        for kind, compared in (("raters", seen.sample), ("audit", seen.audits))
        for one in compared
        for pair in pairs_of(one.codes, False)
    )
    return {
        "Raters": (
            {"rater": row.user.username, "codes": row.pace.codes, "seconds": row.pace.seconds, **_agreement(row.peers)}
            | {"severity": row.peers.severity, "machine_agreement": row.machine_agreement}
            | {"machine_severity": row.machine_severity, "checks": row.checks, "read_behind": row.read_behind}
            | {"stands_out": row.standout and str(row.standout.trait), "paused": row.paused}
            for row in raters
        ),
        "Raters by subsample": (
            {"rater": name, **_where(row.subsample), **_agreement(row.agreement), "severity": row.agreement.severity}
            for name, part in by_name
            for row in tables.subsample_rows(selection, part, tables.weakest_first(part))
        ),
        "Raters by day": (
            {"rater": name, "day": one.day, "coded_twice": one.exact.n, "exact": one.exact, "severity": one.severity}
            for name, part in [("", seen), *by_name]
            for one in tables.days(part)
        ),
        "Pairs of codes": (
            dict(zip(("between", "item", "code", "other_code", "count"), (*key, count), strict=True))
            for key, count in sorted(pairs.items())
        ),
        "Anchors": (
            {"by": by, "name": name, "anchors": one.agreement.n, "answers": one.answers}
            | {"agreement": one.agreement, "shift": one.shift}
            for by in ("item", "language", "rater", "day")
            for name, one in anchors.drift_by(report.anchor_answers, by)
        ),
    }
