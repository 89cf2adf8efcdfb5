"""Lays out the summary of a comparison as a report."""

from collections.abc import Mapping

from scoring.cascade.records import Json
from scoring.cascade.reference.graders import TECHNIQUES, Task
from scoring.measures import Estimate
from scoring.studies.reports.charts import Axis, bar_chart
from scoring.studies.reports.report import (
    UNDEFINED,
    Chart,
    Headline,
    Report,
    ReportTable,
    Section,
    decimal,
    with_interval,
)

BASELINE = "baseline"
GROUPS = {
    "unseen_answers": ("Unseen answers", "New responses to items that have training rows."),
    "unseen_questions": ("Unseen questions", "Responses to items without a single training row."),
}
TABLES = {
    Task.CLASSIFICATION: {
        "Agreement": {"accuracy": "Accuracy", "qwk": "QWK", "mcc": "MCC"},
        "Precision and recall": {"precision": "Precision", "recall": "Recall", "f1": "F1"},
        "Error rates": {
            "specificity": "Specificity",
            "false_positive_rate": "False positive rate",
            "false_negative_rate": "False negative rate",
        },
    },
    Task.REGRESSION: {
        "Error, in score points": {"rmse": "RMSE", "mse": "MSE", "mae": "MAE"},
        "Association": {"pearson": "Pearson's r", "r2": "R²"},
    },
}
MAIN_MEASURE = {Task.CLASSIFICATION: ("accuracy", "Accuracy", "higher"), Task.REGRESSION: ("rmse", "RMSE", "lower")}
BASELINES = {Task.CLASSIFICATION: "commonest code", Task.REGRESSION: "mean score"}
NOTES = {
    "Agreement": "QWK leaves out missing codes, and is undefined if the codes have no order.",
    "Precision and recall": "Each code against the rest, then the plain mean over the codes.",
    "Error rates": "Each code against the rest, then the plain mean over the codes.",
}


def compare_report(summary: Json) -> Report:
    task, best = Task(summary["task"]), summary["best"]
    measure, label, _ = MAIN_MEASURE[task]
    results = {name: result for name, result in summary["techniques"].items() if not result["error"]}
    rows = results | {f"Baseline: {BASELINES[task]}": summary[BASELINE]}
    groups = [group for group in GROUPS if summary["n_by_group"][group]]
    headlines = [Headline("Best technique", best, f"of {len(results)}, on {summary['n']:,} test responses")]
    for group in groups:
        own, baseline = (result[group][measure]["value"] for result in (results[best], summary[BASELINE]))
        headlines.append(
            Headline(f"{label}, {GROUPS[group][0].lower()}", decimal(own), f"baseline {decimal(baseline)}")
        )
    sections = [_group_section(group, summary["n_by_group"][group], task, rows) for group in groups]
    if sets := list(summary[BASELINE]["by_split"]):
        cells = [[name, *(_cell(row["by_split"][one], measure) for one in sets)] for name, row in rows.items()]
        sections.append(Section("By test set", [ReportTable(label, ["Technique", *sets], cells)]))
    return Report(
        title="Comparison of techniques",
        lead=(
            f"Each technique learned from the same {summary['n_train']:,} coded responses and their reference answers. "
            "Figures are on the test rows, with 95% intervals: where two overlap widely, their order may be chance."
        ),
        headlines=headlines,
        sections=[*sections, _techniques_section(results)],
        settings={"Task": task.value, "Techniques": ", ".join(summary["techniques"]), "Seed": str(summary["seed"])},
        warnings=summary["warnings"],
    )


def _group_section(group: str, size: int, task: Task, rows: Mapping[str, Json]) -> Section:
    title, meaning = GROUPS[group]
    measure, label, better = MAIN_MEASURE[task]
    bars = {name: Estimate(**row[group][measure]) for name, row in rows.items()}
    blocks: list[str | ReportTable | Chart] = [
        f"{meaning} Test rows: {size:,}.",
        bar_chart(f"{label} on {title.lower()}; {better} is better", bars, Axis(label)),
    ]
    for caption, columns in TABLES[task].items():
        cells = [[name, *(_cell(row[group], column) for column in columns)] for name, row in rows.items()]
        blocks.append(ReportTable(caption, ["Technique", *columns.values()], cells, NOTES.get(caption, "")))
    return Section(title, blocks)


def _techniques_section(results: Mapping[str, Json]) -> Section:
    cells = [
        [name, TECHNIQUES[name].description, ", ".join(result["encoders"]) or UNDEFINED, f"{result['seconds']:,.1f}"]
        for name, result in results.items()
    ]
    note = "Training and prediction. Vectors that an earlier technique or run left in the cache cost no time."
    return Section(
        "Techniques", [ReportTable("Time taken", ["Technique", "Reads", "Encoders", "Seconds"], cells, note, 3)]
    )


def _cell(measures: Json, name: str) -> str:
    return with_interval(Estimate(**measures[name]))
