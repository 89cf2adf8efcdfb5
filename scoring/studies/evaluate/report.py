"""The evaluation's report, drawn from its summary alone, so that both give the same figures."""

from collections.abc import Callable

from scoring.cascade.classifiers.fine_tuning import wants_transformer
from scoring.cascade.records import Json, Policy, Source
from scoring.cascade.storage.resources import Resources
from scoring.studies.evaluate.validity_report import label_of, validity_sections
from scoring.studies.reports.charts import Axis, flow_chart, line_chart, scatter_chart, strip_chart
from scoring.studies.reports.report import Chart, Report, ReportTable, Section, decimal, percent
from scoring.studies.reports.sections import (
    SOURCE_NAMES,
    agreement_cells,
    breakdown_sections,
    floor_name,
    headlines,
    performance_table,
    policy_settings,
    with_total,
)


def evaluation_report(summary: Json, policy: Policy, seed: int, resources: Resources, *, own_split: bool) -> Report:
    subsamples, test_sets = len(summary["subsamples"]), summary["by_split"]
    lead = (
        f"The cascade learnt from {summary['trained_on']:,} coded responses under the {policy.name} policy. It was "
        f"then given {summary['n']:,} others, in {subsamples:,} subsample{'s' * (subsamples != 1)}, uncoded."
    )
    if summary["blank"]:
        lead += f" Blank responses ({summary['blank']:,}) are coded by rule and count in no figure."
    sections = [
        _effort(summary, policy),
        *breakdown_sections(summary),
        *([Section("By test set", [performance_table("test set", test_sets.items())])] if len(test_sets) > 1 else []),
        _components(summary),
        _subsamples(summary),
        *validity_sections(summary),
    ]
    settings = policy_settings(policy, seed) | {
        "Split": "the table's column split" if own_split else "80/20 in each subsample, by the seed",
    }
    if wants_transformer(policy) or (Source.SVM in policy.components and policy.name == "paper"):
        settings["Transformer model"] = resources.transformer_model
    if Source.SVM in policy.components and policy.name == "assured":
        settings["Sentence model"] = resources.sentence_model
    return Report("Evaluation", lead, headlines(summary), sections, settings, summary["warnings"])


def _effort(summary: Json, policy: Policy) -> Section:
    blocks: list[str | ReportTable | Chart] = []
    machine, humans = summary["machine"], summary["human_human"]
    if policy.name == "assured" and machine["n"]:
        blocks.append(_against_target(machine, policy.target))
    if humans["n"]:
        blocks.append(
            f"Two people agreed on {percent(humans['accuracy'])} of the {humans['n']:,} responses coded twice."
        )
    if summary["floors"]:
        blocks.append(_floors(summary["floors"], policy))
    if summary["curves"]:
        first = "FLM, then " if summary["components"]["flm"]["n"] else ""
        blocks.append(
            line_chart(
                "Effort against agreement: " + first + " or ".join(SOURCE_NAMES[name] for name in summary["curves"]),
                {SOURCE_NAMES[name]: points for name, points in summary["curves"].items()},
                Axis("Effort reduction", percent=True, low=0, high=1),
                Axis("Machine agreement", percent=True, high=1),
                rule=("Target", policy.target) if policy.name == "assured" else None,
                marks=[("This run", summary["effort_reduction"], machine["accuracy"])] if machine["n"] else [],
                note="A line lowers one threshold for all subsamples, on the test rows. The policy sets each "
                "subsample's own from its training rows. A point chosen from this chart would promise nothing.",
            )
        )
    if summary["n"]:
        coded = {SOURCE_NAMES[name]: step["coded"] for name, step in summary["flow"].items()}
        coded[SOURCE_NAMES["rater"]] = summary["n"] - machine["n"]
        blocks.append(flow_chart("The way that responses took through the components", coded, [*SOURCE_NAMES.values()]))
    header = ("Component", "Reached it", "Coded", "Not in use for the subsample", "Unlike the history")
    rows = [(SOURCE_NAMES[name], *(f"{count:,}" for count in step.values())) for name, step in summary["flow"].items()]
    blocks.append(ReportTable("Why components passed responses on", (*header, "No match, or unsure"), rows))
    return Section("Effort and agreement", blocks)


def _floors(floors: list[Json], policy: Policy) -> ReportTable:
    rows = [
        (
            floor_name(one["floor"]) + " (this run)" * (one["floor"] == policy.own_target),
            *map(percent, (one["effort_reduction"], one["net_effort_reduction"], one["machine"]["accuracy"])),
        )
        for one in floors
    ]
    note = f"In each row the subsamples of one language and domain together are promised {percent(policy.target)}."
    return ReportTable(
        "What each floor saves", ("Floor", "Effort reduction", "Net of audits", "Machine agreement"), rows, note
    )


def _against_target(machine: Json, target: float) -> str:
    if machine["accuracy_low"] >= target:
        return f"Machine agreement was above the target of {percent(target)}, and so was its whole interval."
    if machine["accuracy_high"] < target:
        return f"Machine agreement fell short of the target of {percent(target)}, by more than chance explains."
    side = "reached" if machine["accuracy"] >= target else "was below"
    return f"Machine agreement {side} the target of {percent(target)}, which lies inside its interval."


def _components(summary: Json) -> Section:
    used, alone = list(summary["flow"]), list(summary.get("alone", {}))
    rows = []
    for domain, figures in with_total(summary["by_domain"], summary):
        parts = [(SOURCE_NAMES[name], figures["components"][name]) for name in used]
        parts.append(("All machine codes", figures["machine"]))
        parts += [(f"{SOURCE_NAMES[name]} alone", found) for name, found in figures.get("alone", {}).items()]
        rows += [(domain, name, f"{found['n']:,}", *agreement_cells(found)) for name, found in parts]
    note = (
        "A component is measured on the responses that it coded. Later ones get the harder responses, so their "
        "figures do not compare. “Alone” is the classifier on every response of the subsamples that could train it."
    )
    header = ("Domain", "Component", "Responses", "Agreement", "QWK")
    blocks: list[str | ReportTable | Chart] = [
        ReportTable("Agreement of each component", header, rows, note, text_columns=2)
    ]
    if alone:
        note = "A point is a subsample."
        blocks += _scatter(summary, alone[0], None, f"{note} The cascade's figure counts its human codes as perfect.")
        for name in alone[1:]:
            blocks += _scatter(summary, name, alone[0], note)
    return Section("By component", blocks)


def _scatter(summary: Json, x: str, y: str | None, note: str) -> list[Chart]:
    """The QWK of classifier `y` alone, or without one of the whole cascade, against that of classifier `x` alone."""
    series: dict[str, list[tuple[str, float, float]]] = {}
    for figures in summary["subsamples"]:
        alone = {name: found["qwk"] for name, found in figures.get("alone", {}).items()}
        across, up = alone.get(x), alone.get(y) if y else figures["overall"]["qwk"]
        if across is not None and up is not None:
            series.setdefault(figures["domain"], []).append((label_of(figures), across, up))
    x_name, y_name = f"{SOURCE_NAMES[x]} alone", f"{SOURCE_NAMES[y]} alone" if y else "Cascade"
    axes = Axis(f"QWK: {x_name}", high=1), Axis(f"QWK: {y_name}", high=1)
    return [scatter_chart(f"{y_name} against {x_name}", series, *axes, note=note)] if series else []


def _subsamples(summary: Json) -> Section:
    def strips(name: str, axis: Axis, figure: Callable[[Json], float | None]) -> Chart:
        points: dict[str, list[tuple[str, float]]] = {domain: [] for domain in summary["by_domain"]}
        for figures in summary["subsamples"]:
            if (value := figure(figures)) is not None:
                points[figures["domain"]].append((label_of(figures), value))
        return strip_chart(f"{name} of each subsample", points, axis)

    rows = [
        (
            label_of(figures),
            figures["why"],
            f"{figures['trained_on']:,}",
            f"{figures['n']:,}",
            percent(figures["effort_reduction"]),
            percent(figures["machine"]["accuracy"]),
            decimal(figures["machine"]["qwk"]),
            decimal(figures["overall"]["qwk"]),
        )
        for figures in summary["subsamples"]
    ]
    header = ("Subsample", "What its training showed", "Trained on", "Tested on", "Effort reduction")
    blocks: list[ReportTable | Chart] = [
        strips("Effort reduction", Axis("Effort reduction", True, 0, 1), lambda f: f["effort_reduction"]),
        strips("Machine agreement", Axis("Machine agreement", True, high=1), lambda f: f["machine"]["accuracy"]),
        strips("Overall QWK", Axis("QWK, counting human codes as perfect", high=1), lambda f: f["overall"]["qwk"]),
        ReportTable(
            "Each subsample", (*header, "Machine agreement", "Machine QWK", "Overall QWK"), rows, text_columns=2
        ),
    ]
    return Section("By subsample", blocks)
