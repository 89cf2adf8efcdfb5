"""The report's sections on shift, human agreement, the screen and subgroups."""

from scoring.cascade.records import Json
from scoring.measures import Estimate
from scoring.measures.fairness import SMALLEST_CELL
from scoring.studies.evaluate.validity import SMALLEST_SCREENED
from scoring.studies.reports.charts import Axis, bar_chart
from scoring.studies.reports.report import UNDEFINED, ReportTable, Section, decimal, percent, with_interval
from scoring.studies.reports.sections import agreement_cells

MAX_BARS = 30


def label_of(subsample: Json) -> str:
    return f"{subsample['item']} ({subsample['language']})"


def validity_sections(summary: Json) -> list[Section]:
    return [_shift(summary), _humans(summary), _screen(summary), _subgroups(summary)]


def _shift(summary: Json) -> Section:
    subsamples = summary["subsamples"]
    largest = sorted(subsamples, key=lambda figures: -abs(figures["shift"]["value"] or 0))[:MAX_BARS]
    chart = bar_chart(
        "Shift in the mean score" + (f": the {MAX_BARS} largest" if len(subsamples) > MAX_BARS else ""),
        {label_of(figures): Estimate(**figures["shift"]) for figures in largest},
        Axis("With the cascade minus with people alone, in score points"),
        note="Above 0 the cascade is the more lenient. Whiskers are 95% intervals. Missing codes are left out.",
    )
    rows = [
        (
            label_of(figures),
            decimal(figures["human_mean"]),
            with_interval(Estimate(**figures["shift"])),
            with_interval(Estimate(**figures["machine_shift"])),
        )
        for figures in subsamples
    ]
    header = ("Subsample", "Human mean", "Shift over all responses", "Shift over machine codes")
    return Section("Shift in mean score", [chart, ReportTable("Shift of each subsample", header, rows)])


def _humans(summary: Json) -> Section:
    title = "Human agreement"
    if not summary["human_human"]["n"]:
        return Section(title, ["No response was coded twice. A column score_2 gives the agreement of two people."])
    named = [(label_of(figures), figures) for figures in summary["subsamples"] if figures["human_human"]["n"]]
    rows = [
        (
            name,
            f"{figures['human_human']['n']:,}",
            *agreement_cells(figures["human_human"]),
            *agreement_cells(figures["machine"]),
            decimal(figures.get("prmse")),
        )
        for name, figures in [*named, ("All", summary)]
    ]
    header = ("Subsample", "Coded twice", "Human agreement", "Human QWK", "Machine agreement", "Machine QWK", "PRMSE")
    note = (
        "People are measured on all responses coded twice, training rows included; the machine on the easier test "
        f"responses that it coded. PRMSE compares those codes with true scores, and needs {SMALLEST_SCREENED} of them "
        "coded twice."
    )
    return Section(title, [ReportTable("Two people, and the machine", header, rows, note)])


def _screen(summary: Json) -> Section:
    title = "Machine-scorer screen"
    automated = [figures for figures in summary["subsamples"] if figures["machine"]["n"]]
    if not automated:
        return Section(title, ["The machine coded nothing, so there is nothing to screen."])
    rows, failed = [], 0
    for figures in automated:
        lines = figures["screen"].values()
        fails = any(line["passed"] is False for line in lines)
        failed += fails
        cells = [decimal(line["value"]) + {True: " ✓", False: " ✗", None: ""}[line["passed"]] for line in lines]
        result = "Fails" if fails else "Passes" if figures["screen"]["qwk"]["passed"] else UNDEFINED
        rows.append((label_of(figures), result, f"{figures['machine']['n']:,}", *cells))
    qwk, below, smd, subgroups = (f"{line['limit']:.2f}" for line in automated[0]["screen"].values())
    header = ("Subsample", "Result", "Machine codes", f"QWK ≥ {qwk}", f"Below human QWK ≤ {below}", f"|SMD| ≤ {smd}")
    note = (
        "The screen covers the machine's codes alone. Where nearly all of them are one code, QWK is low or undefined "
        f"even at high agreement. Only subgroups with {SMALLEST_SCREENED} machine codes in the subsample are screened. "
        "A criterion with a dash was not applied."
    )
    table = ReportTable("Each automated subsample", (*header, f"|Subgroup difference| ≤ {subgroups}"), rows, note, 2)
    return Section(title, [f"Automated subsamples that fail a criterion: {failed:,} of {len(automated):,}.", table])


def _subgroups(summary: Json) -> Section:
    if not summary["subgroups"]:
        return Section("Subgroups", ["The table has no subgroups. Keep a column such as gender to compare them."])
    header = ("Responses", "Effort reduction", "Machine agreement (95% interval)", "Difference")
    tables = [
        ReportTable(
            f"By {column}",
            (column, *header),
            [
                (
                    name,
                    f"{group['n']:,}" if group["n"] else f"under {SMALLEST_CELL}",
                    percent(group["effort_reduction"]),
                    with_interval(Estimate(**group["agreement"]), percent) if group["agreement"] else None,
                    decimal(group["difference"]),
                )
                for name, group in groups.items()
            ],
        )
        for column, groups in summary["subgroups"].items()
    ]
    introduction = (
        "The difference is the machine's standardised mean score minus the human's, within subsamples. Above 0 the "
        f"machine favours the subgroup more than people do. "
        f"Figures on fewer than {SMALLEST_CELL} responses are withheld."
    )
    return Section("Subgroups", [introduction, *tables])
