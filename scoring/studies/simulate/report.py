"""The report of a simulation: how the queue shrank, and what people were asked to code."""

from collections import Counter
from collections.abc import Mapping, Sequence

import numpy as np

from scoring.cascade.records import Json, Policy, Reason
from scoring.studies.outcomes import Outcome
from scoring.studies.reports.charts import Axis, line_chart
from scoring.studies.reports.report import Chart, Report, ReportTable, Section, percent
from scoring.studies.reports.sections import breakdown_sections, headlines, policy_settings

SECONDS_PER_CODE = 10
TIMELINE_POINTS = 200

REASONS = {
    Reason.CALIBRATION: "Calibration: the random sample behind the promise",
    Reason.UNTRAINED: "Untrained: no classifier was allowed to code yet",
    Reason.UNCERTAIN: "Uncertain: no component was sure enough",
    Reason.AUDIT: "Audit: a blind check of a machine code",
    Reason.PAUSED: "Paused: the audit fell below the target",
}


def timeline(backlogs: Sequence[Sequence[int]]) -> list[Json]:
    """Codes given against codes still needed, when raters give one code to each subsample in turn."""
    rounds = max(map(len, backlogs), default=1) - 1
    return [
        {
            "given": sum(min(turn, len(backlog) - 1) for backlog in backlogs),
            "needed": sum(backlog[min(turn, len(backlog) - 1)] for backlog in backlogs),
        }
        for turn in np.unique(np.linspace(0, rounds, TIMELINE_POINTS).round()).astype(int).tolist()
    ]


def simulation_report(
    summary: Json, runs: Mapping[tuple[str, str], Json], outcomes: Sequence[Outcome], policy: Policy, seed: int
) -> Report:
    return Report(
        title="Simulation from no history",
        lead=(
            f"All {summary['n']:,} non-blank responses arrived uncoded, and the table's codes stood in for the raters. "
            f"People gave {summary['human_codes']:,} codes before nothing was left waiting."
        ),
        headlines=headlines(summary),
        sections=[
            Section("Codes needed over time", [_chart(summary), _reasons(outcomes, summary["human_codes"])]),
            *breakdown_sections(summary),
            Section("How each subsample ended", [_endings(runs)]),
        ],
        settings=policy_settings(policy, seed),
        warnings=summary["warnings"],
    )


def _chart(summary: Json) -> Chart:
    hours = SECONDS_PER_CODE / 3600
    series = {
        "With the cascade": [(point["given"] * hours, point["needed"]) for point in summary["timeline"]],
        "People alone": [(0, summary["n"]), (summary["n"] * hours, 0)],
    }
    return line_chart(
        "Responses that still need a human code",
        series,
        Axis("Rater hours", low=0),
        Axis("Codes needed", low=0),
        note=(
            f"Time assumes {SECONDS_PER_CODE} seconds a code, and none for training. The line drops when a component "
            "starts to code, and rises when a new version hands responses back."
        ),
    )


def _reasons(outcomes: Sequence[Outcome], total: int) -> ReportTable:
    counts = Counter(Reason.AUDIT if outcome.audited else outcome.verdict.reason for outcome in outcomes)
    rows = [(why, f"{counts[key]:,}", percent(counts[key] / total)) for key, why in REASONS.items() if counts[key]]
    return ReportTable("Why people coded", ("Reason", "Codes", "Share"), rows)


def _endings(runs: Mapping[tuple[str, str], Json]) -> ReportTable:
    paused = "The audit fell below the target, so automation paused and people coded the rest."
    rows = [
        (item, language, paused if run["paused"] else run["summary"], run["versions"], f"{len(run['backlog']) - 1:,}")
        for (item, language), run in runs.items()
    ]
    header = ("Item", "Language", "Last version", "Versions", "Human codes")
    return ReportTable("The last cascade version of each subsample", header, rows, text_columns=3)
