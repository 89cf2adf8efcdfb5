"""The parts of a report that `evaluate` and `simulate` share, drawn from their summary."""

from collections.abc import Iterable, Mapping

from scoring.cascade.languages import language_name
from scoring.cascade.records import Json, Policy
from scoring.studies.reports.charts import share_chart
from scoring.studies.reports.report import Chart, Headline, ReportTable, Section, decimal, percent, with_error

SOURCE_NAMES = {"flm": "FLM", "transformer": "Transformer", "svm": "SVM", "reference": "Reference", "rater": "Raters"}
AGREEMENT_COLUMNS = ("Machine agreement", "Machine QWK", "Overall agreement", "Overall QWK")
MEANS_NOTE = (
    "Machine figures cover the machine's codes alone. Overall figures add the deferred responses and count their "
    "human codes as perfect. Each is a mean over subsamples, weighted by size, ± its standard error. "
    "Agreement is also the micro-averaged F1."
)


def headlines(summary: Json) -> list[Headline]:
    machine, overall = summary["machine"], summary["overall"]
    interval = f"95% interval {percent(machine['accuracy_low'])} to {percent(machine['accuracy_high'])}"
    return [
        Headline(
            "Effort reduction",
            percent(summary["effort_reduction"]),
            f"{machine['n']:,} of {summary['n']:,} responses; {percent(summary['net_effort_reduction'])} net of audits",
        ),
        Headline("Machine agreement", percent(machine["accuracy"]), interval if machine["n"] else "No machine codes"),
        Headline("Machine QWK", decimal(machine["qwk"]), "Agreement on its scores beyond chance: 1 is perfect"),
        Headline(
            "Overall agreement",
            percent(overall["accuracy"]),
            f"QWK {decimal(overall['qwk'])}; counts human codes as perfect",
        ),
    ]


def floor_name(floor: float) -> str:
    return f"{percent(floor)} for each subsample" if floor else "None: the target holds only over each pool"


def policy_settings(policy: Policy, seed: int) -> dict[str, str]:
    promise = {
        "Target": percent(policy.target),
        "Floor": floor_name(policy.own_target),
        "Assurance": percent(policy.assurance),
    }
    return {
        "Policy": policy.name,
        "Components": ", ".join(policy.components),
        **(promise if policy.name == "assured" else {}),
        "Agreement": "on the score" if policy.agree_on_score else "on the code",
        "Audit rate": "As the verdict needs" if policy.audit_rate is None else percent(policy.audit_rate),
        "Seed": str(seed),
    }


def breakdown_sections(summary: Json) -> list[Section]:
    """Agreement, effort and the components' shares, by domain, language and item."""
    languages = {f"{language_name(tag)} ({tag})": figures for tag, figures in summary["by_language"].items()}
    return [
        Section(f"By {kind}", [performance_table(kind, with_total(groups, summary)), _shares(kind, groups, summary)])
        for kind, groups in (("domain", summary["by_domain"]), ("language", languages), ("item", summary["by_item"]))
    ]


def with_total(groups: Mapping[str, Json], total: Json) -> list[tuple[str, Json]]:
    return [*groups.items(), ("All", total)] if len(groups) > 1 else list(groups.items())


def performance_table(kind: str, groups: Iterable[tuple[str, Json]]) -> ReportTable:
    return ReportTable(
        f"Agreement and effort reduction by {kind}",
        (kind.capitalize(), "Responses", "Effort reduction", *AGREEMENT_COLUMNS),
        [
            (
                name,
                f"{figures['n']:,}",
                with_error(figures["effort_reduction"], figures["effort_reduction_se"], percent),
                *agreement_cells(figures["machine"]),
                *agreement_cells(figures["overall"]),
            )
            for name, figures in groups
        ],
        MEANS_NOTE if kind == "domain" else "",
    )


def agreement_cells(figures: Json) -> tuple[str, str]:
    accuracy = with_error(figures["accuracy"], figures["accuracy_se"], percent)
    return accuracy, with_error(figures["qwk"], figures["qwk_se"])


def _shares(kind: str, groups: Mapping[str, Json], total: Json) -> Chart | ReportTable:
    caption = f"Who coded, by {kind}"
    if kind == "item":
        rows = {name: [figures["shares"][source] for source in SOURCE_NAMES] for name, figures in groups.items()}
        return share_chart(caption, rows, list(SOURCE_NAMES.values()))
    named = with_total(groups, total)
    cells = [(name, *(percent(figures["shares"][source]) for source in SOURCE_NAMES)) for name, figures in named]
    return ReportTable(caption, (kind.capitalize(), *SOURCE_NAMES.values()), cells)
