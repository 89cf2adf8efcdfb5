"""The evaluation's report, drawn from its summary alone, so that both give the same figures."""

from collections.abc import Callable

from scoring.cascade.records import Json, Policy, Source
from scoring.cascade.storage.resources import Resources
from scoring.studies.evaluate.flow_chart import flow_chart
from scoring.studies.evaluate.validity_report import label_of, validity_sections
from scoring.studies.reports.charts import Axis, line_chart, scatter_chart, strip_chart
from scoring.studies.reports.report import Chart, Report, Section, Table, decimal, percent
from scoring.studies.reports.sections import (
    SOURCE_NAMES,
    agreement_cells,
    breakdown_sections,
    headlines,
    performance_table,
    policy_settings,
)


def evaluation_report(summary: Json, policy: Policy, seed: int, resources: Resources, *, own_split: bool) -> Report:
    subsamples = len(summary["subsamples"])
    lead = (
        f"The cascade learnt from {summary['trained_on']:,} coded responses under the {policy.name} policy. It was "
        f"then given {summary['n']:,} others, in {subsamples:,} subsample{'s' * (subsamples != 1)}, uncoded."
    )
    if summary["blank"]:
        lead += f" Blank responses ({summary['blank']:,}) are coded by rule and count in no figure."
    sections = [
        _effort(summary, policy),
        *breakdown_sections(summary),
        *(
            [Section("By test set", [performance_table("test set", summary["by_split"])])]
            * (len(summary["by_split"]) > 1)
        ),
        _components(summary),
        _subsamples(summary),
        *validity_sections(summary),
    ]
    settings = policy_settings(policy, seed) | {
        "Split": "the table's column split" if own_split else "80/20 in each subsample, by the seed",
    }
    if Source.TRANSFORMER in policy.components or (Source.SVM in policy.components and policy.name == "paper"):
        settings["Transformer model"] = resources.transformer_model
    if Source.SVM in policy.components and policy.name == "assured":
        settings["Sentence model"] = resources.sentence_model
    return Report("Evaluation", lead, headlines(summary), sections, settings, summary["warnings"])


def _effort(summary: Json, policy: Policy) -> Section:
    blocks: list[str | Table | Chart] = []
    machine, humans = summary["machine"], summary["human_human"]
    if policy.name == "assured" and machine["n"]:
        blocks.append(_against_target(machine, policy.target))
    if humans["n"]:
        blocks.append(
            f"Two people agreed on {percent(humans['accuracy'])} of the {humans['n']:,} responses coded twice."
        )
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
        blocks.append(flow_chart(summary["flow"], summary["n"]))
    blocks.append(
        Table(
            "Why components passed responses on",
            (
                "Component",
                "Reached it",
                "Coded",
                "Not in use for the subsample",
                "Unlike the history",
                "No match, or unsure",
            ),
            [
                (SOURCE_NAMES[name], *(f"{count:,}" for count in step.values()))
                for name, step in summary["flow"].items()
            ],
        )
    )
    return Section("Effort and agreement", blocks)


def _against_target(machine: Json, target: float) -> str:
    if machine["accuracy_low"] >= target:
        return f"Machine agreement was above the target of {percent(target)}, and so was its whole interval."
    if machine["accuracy_high"] < target:
        return f"Machine agreement fell short of the target of {percent(target)}, by more than chance explains."
    side = "reached" if machine["accuracy"] >= target else "was below"
    return f"Machine agreement {side} the target of {percent(target)}, which lies inside its interval."


def _components(summary: Json) -> Section:
    used, alone = list(summary["flow"]), list(summary.get("alone", {}))
    domains = {**summary["by_domain"], **({"All": summary} if len(summary["by_domain"]) > 1 else {})}
    rows = []
    for domain, figures in domains.items():
        parts = [(SOURCE_NAMES[name], figures["components"][name]) for name in used]
        parts.append(("All machine codes", figures["machine"]))
        parts += [(f"{SOURCE_NAMES[name]} alone", found) for name, found in figures.get("alone", {}).items()]
        rows += [(domain, name, f"{found['n']:,}", *agreement_cells(found)) for name, found in parts]
    note = (
        "A component is measured on the responses that it coded. Later ones get the harder responses, so their "
        "figures do not compare. “Alone” is the classifier on every response of the subsamples that could train it."
    )
    header = ("Domain", "Component", "Responses", "Agreement", "QWK")
    blocks: list[str | Table | Chart] = [Table("Agreement of each component", header, rows, note, text_columns=2)]

    def alone_qwk(name: str) -> Callable[[Json], float | None]:
        return lambda figures: figures.get("alone", {}).get(name, {}).get("qwk")

    if alone:
        first = f"{SOURCE_NAMES[alone[0]]} alone"
        note = "A point is a subsample. The cascade's figure counts its human codes as perfect."
        blocks += _scatter(summary, (first, alone_qwk(alone[0])), ("Cascade", lambda f: f["overall"]["qwk"]), note)
        for name in alone[1:]:
            other = f"{SOURCE_NAMES[name]} alone"
            blocks += _scatter(
                summary, (other, alone_qwk(name)), (first, alone_qwk(alone[0])), "A point is a subsample."
            )
    return Section("By component", blocks)


def _scatter(
    summary: Json,
    x: tuple[str, Callable[[Json], float | None]],
    y: tuple[str, Callable[[Json], float | None]],
    note: str,
) -> list[Chart]:
    series: dict[str, list[tuple[str, float, float]]] = {}
    for figures in summary["subsamples"]:
        across, up = x[1](figures), y[1](figures)
        if across is not None and up is not None:
            series.setdefault(figures["domain"], []).append((label_of(figures), across, up))
    axes = Axis(f"QWK: {x[0]}", high=1), Axis(f"QWK: {y[0]}", high=1)
    return [scatter_chart(f"{y[0]} against {x[0]}", series, *axes, note=note)] if series else []


def _subsamples(summary: Json) -> Section:
    def strips(caption: str, axis: Axis, figure: Callable[[Json], float | None]) -> Chart:
        points: dict[str, list[tuple[str, float]]] = {domain: [] for domain in summary["by_domain"]}
        for figures in summary["subsamples"]:
            if (value := figure(figures)) is not None:
                points[figures["domain"]].append((label_of(figures), value))
        return strip_chart(caption, points, axis)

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
    return Section(
        "By subsample",
        [
            strips(
                "Effort reduction of each subsample",
                Axis("Effort reduction", True, 0, 1),
                lambda f: f["effort_reduction"],
            ),
            strips(
                "Machine agreement of each subsample",
                Axis("Machine agreement", True, high=1),
                lambda f: f["machine"]["accuracy"],
            ),
            strips(
                "Overall QWK of each subsample",
                Axis("QWK, counting human codes as perfect", high=1),
                lambda f: f["overall"]["qwk"],
            ),
            Table("Each subsample", (*header, "Machine agreement", "Machine QWK", "Overall QWK"), rows, text_columns=2),
        ],
    )
