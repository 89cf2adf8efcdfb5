"""Effort reduction at machine agreement for exact matching and both policies, on one coded data set."""

import random
from collections.abc import Callable
from dataclasses import replace

from benchmarks.files import scratch
from benchmarks.subsamples import parser_for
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
SHORT_HISTORY = 200


def exact_matching(policy: Policy, table: CodedTable, resources: Resources) -> Json:
    """Codes a response if at least five training responses have the very same text, and all have one code."""
    train, test = split_rows(table, SEED)
    pools = {key: build_pool((row.answer.text, row.code) for row in rows) for key, rows in by_subsample(train).items()}
    outcomes = []
    for row in test:
        if not is_blank(row):
            votes = pools.get((row.item, row.language), {}).get(row.answer.text, {})
            alike = len(votes) == 1 and sum(votes.values()) >= FEWEST_ALIKE
            outcomes.append(Outcome(row, Verdict(next(iter(votes)), Source.FLM) if alike else Verdict()))
    return summarise(table, outcomes, policy)


def from_history(policy: Policy, table: CodedTable, resources: Resources) -> Json:
    return evaluate(table, policy, resources, seed=SEED).summary


def from_short_history(policy: Policy, table: CodedTable, resources: Resources) -> Json:
    """A random 200 of each subsample's training rows."""
    train, test = split_rows(table, SEED)
    groups = by_subsample(train).values()
    kept = [row for rows in groups for row in random.Random(SEED).sample(rows, min(len(rows), SHORT_HISTORY))]
    return from_history(policy, replace(table, rows=[*kept, *test]), resources)


def from_nothing(policy: Policy, table: CodedTable, resources: Resources) -> Json:
    return simulate(table, policy, resources, seed=SEED).summary


METHODS: dict[str, Callable[[Policy, CodedTable, Resources], Json]] = {
    "exact": exact_matching,
    "history": from_history,
    "200": from_short_history,
    "nothing": from_nothing,
}


def line(figures: Json) -> str:
    effort, net = percent(figures["effort_reduction"]), percent(figures["net_effort_reduction"])
    return f"{effort} at {percent(figures['machine']['accuracy'])}, net {net} ({figures['machine']['n']} machine codes)"


def main() -> None:
    parser = parser_for(__doc__)
    parser.add_argument("methods", nargs="+", choices=METHODS)
    parser.add_argument("--policy", default=Policy.name)
    parser.add_argument("--components", default="flm,svm")
    parser.add_argument("--target", type=float, default=Policy.target)
    parser.add_argument("--floor", type=float, help="for `nothing`; the other methods show each floor")
    parser.add_argument("--items", help="comma-separated; all by default")
    parser.add_argument("--each", action="store_true", help="also print each subsample")
    parser.add_argument("--no-encoder", action="store_true", help="the assured SVM reads n-grams alone")
    options = parser.parse_args()
    policy = Policy(options.policy, tuple(options.components.split(",")), options.target, floor=options.floor)
    items = options.data / "items.csv" if Source.REFERENCE in policy.components else None
    table = read_coded_table(options.data / "responses.csv", items=items)
    if options.items:
        table = replace(table, rows=[row for row in table.rows if row.item in options.items.split(",")])
    for method in options.methods:
        with scratch() as folder:
            resources = Resources(folder)
            if options.no_encoder:
                resources = replace(resources, sentence_model=str(folder / "none"))
            summary = METHODS[method](policy, table, resources)
        rows = {f"floor {one['floor']:g}": one for one in summary.get("floors", ())} or {"all": summary}
        if options.each:
            rows |= {f"{one['item']} {one['language']}": one for one in summary["subsamples"]}
        for name, figures in rows.items():
            print(f"{options.data.name} {method} {name}: {line(figures)}", flush=True)
        for warning in summary.get("warnings", ()):
            print(f"warning: {warning}")


if __name__ == "__main__":
    main()
