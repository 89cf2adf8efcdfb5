"""Effort reduction at machine agreement for exact matching and both policies, on one coded data set."""

import argparse
import tempfile
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path

from scoring.cascade import Policy, Resources, Source, Verdict, build_pool
from scoring.cascade.records import Json
from scoring.studies.evaluate.study import evaluate
from scoring.studies.outcomes import Outcome, is_blank
from scoring.studies.reports.report import percent
from scoring.studies.simulate.study import simulate
from scoring.studies.subsamples import by_subsample, split_rows
from scoring.studies.summary import summarise
from scoring.tables.reading.coded import CodedTable, read_coded_table

FEWEST_ALIKE = 5
SEED = 1
CHEAP = (Source.FLM, Source.SVM)
WHOLE = (Source.FLM, Source.TRANSFORMER, Source.SVM)


def exact_matching(table: CodedTable, resources: Resources) -> Json:
    """Codes a response if at least five training responses have the very same text, and all have one code."""
    train, test = split_rows(table, SEED)
    pools = {key: build_pool((row.answer.text, row.code) for row in rows) for key, rows in by_subsample(train).items()}
    outcomes = []
    for row in test:
        if not is_blank(row):
            votes = pools.get((row.item, row.language), {}).get(row.answer.text, {})
            alike = len(votes) == 1 and sum(votes.values()) >= FEWEST_ALIKE
            outcomes.append(Outcome(row, Verdict(next(iter(votes)), Source.FLM) if alike else Verdict()))
    return summarise(table, outcomes, Policy())


def from_history(policy: Policy, table: CodedTable, resources: Resources) -> Json:
    return evaluate(table, policy, resources, seed=SEED).summary


def from_nothing(table: CodedTable, resources: Resources) -> Json:
    return simulate(table, Policy(components=CHEAP, audit_rate=0), resources, seed=SEED).summary


METHODS: dict[str, Callable[[CodedTable, Resources], Json]] = {
    "exact": exact_matching,
    "paper-flm": partial(from_history, Policy("paper", (Source.FLM,))),
    "paper-svm": partial(from_history, Policy("paper", CHEAP)),
    "paper": partial(from_history, Policy("paper", WHOLE)),
    "assured": partial(from_history, Policy("assured", CHEAP)),
    "assured-transformer": partial(from_history, Policy("assured", WHOLE)),
    "from-nothing": from_nothing,
}


def line(figures: Json) -> str:
    machine, shares = figures["machine"], figures["shares"]
    parts = ", ".join(f"{source} {percent(shares[source])}" for source in WHOLE if shares[source])
    return (
        f"{percent(figures['effort_reduction'])} at {percent(machine['accuracy'])} "
        f"({machine['n']} of {figures['n']}; overall {percent(figures['overall']['accuracy'])}; {parts or 'no codes'})"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="a folder with responses.csv")
    parser.add_argument("methods", nargs="+", choices=METHODS)
    parser.add_argument("--items", help="comma-separated; all by default")
    parser.add_argument("--each", action="store_true", help="also print each subsample")
    parser.add_argument("--no-encoder", action="store_true", help="the assured SVM reads n-grams alone")
    options = parser.parse_args()
    table = read_coded_table(options.data / "responses.csv")
    if options.items:
        table = replace(table, rows=[row for row in table.rows if row.item in options.items.split(",")])
    for method in options.methods:
        with tempfile.TemporaryDirectory() as folder:
            resources = Resources(Path(folder))
            if options.no_encoder:
                resources = replace(resources, sentence_model=str(Path(folder) / "none"))
            summary = METHODS[method](table, resources)
        rows = {"all": summary} | (summary["by_language"] if len(summary["by_language"]) > 1 else {})
        if options.each:
            rows |= {f"{one['item']} {one['language']}": one for one in summary["subsamples"]}
        for name, figures in rows.items():
            print(f"{options.data.name} {method} {name}: {line(figures)}", flush=True)
        for warning in summary.get("warnings", ()):
            print(f"warning: {warning}")


if __name__ == "__main__":
    main()
