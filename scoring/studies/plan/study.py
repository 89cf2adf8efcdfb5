"""Sets targets and floors against the codes that raters will owe."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import cycle

import numpy as np

from scoring.cascade.cascade import Cascade
from scoring.cascade.policies.classifiers import MIN_EXAMPLES
from scoring.cascade.policies.held_out import HeldOut
from scoring.cascade.policies.pool import promises_to_compare
from scoring.cascade.progress import between
from scoring.cascade.records import Example, Json, Policy, Progress, Question, no_progress
from scoring.cascade.storage.resources import Resources
from scoring.errors import OmethiError
from scoring.studies.checkpoints import Checkpoints
from scoring.studies.plan.outlook import MadeUpResponses, Outlook
from scoring.studies.plan.projection import DoubleCoding, SubsampleProjection, Workload, project
from scoring.studies.subsamples import by_subsample, examples_of, grouped
from scoring.tables.reading.coded import CodedTable

TARGETS = (0.97, 0.95, 0.93, 0.9)
RUNS = 24
RANGE = (0.1, 0.9)
RATE_SPREAD = (0.6, 1.4)
"""The runs' learning rates, as multiples of the measured one."""
PARTS = ("calibration", "deferred", "audits", "double_coding")


def plan(
    outlooks: Sequence[Outlook],
    learning_rate: float,
    responses: int,
    policy: Policy,
    double: DoubleCoding,
    progress: Progress = no_progress,
) -> Json:
    """A row for each promise, for so many new responses in each subsample. All rows meet the same made-up responses."""
    choices = promises(policy)
    pools = grouped(outlooks, lambda outlook: (outlook.language, outlook.domain))
    languages = sorted({outlook.language for outlook in outlooks})
    found = np.zeros((len(choices), len(languages), RUNS, len(Workload._fields)))
    for run, rate in enumerate((learning_rate * np.linspace(*RATE_SPREAD, RUNS)).tolist()):
        for number, ((language, _), pool) in enumerate(pools.items()):
            random = np.random.default_rng([run, number])
            made = [MadeUpResponses.draw(one, round(responses * one.written), rate, random) for one in pool]
            for row, choice in enumerate(choices):
                progress((run + (number + row / len(choices)) / len(pools)) / RUNS, "Trying each promise")
                random = np.random.default_rng([run, number, 1])
                members = [SubsampleProjection(*pair, choice, double, random) for pair in zip(pool, made, strict=True)]
                found[row, languages.index(language), run] += project(members, choice)
    rows = [_row(choice, dict(zip(languages, runs, strict=True))) for choice, runs in zip(choices, found, strict=True)]
    return {"responses": responses, "subsamples": len(outlooks), "learning_rate": learning_rate, "rows": rows}


def promises(policy: Policy) -> list[Policy]:
    """The usual targets with their usual floors, and the promise in force."""
    own = replace(policy, name="assured")
    targets = sorted({*TARGETS, policy.target}, reverse=True)
    bases = (own if target == own.target else replace(own, target=target, floor=None) for target in targets)
    return [choice for base in bases for choice in promises_to_compare(base)]


def _row(policy: Policy, runs: Mapping[str, np.ndarray]) -> Json:
    """The figures are means over the middle half of the runs, so that parts and languages add up."""
    total = np.sum(list(runs.values()), axis=0)
    middle = np.argsort(total[:, : len(PARTS)].sum(axis=1), kind="stable")[RUNS // 4 : -(RUNS // 4)]
    typical = {language: own[middle].mean(axis=0).round() for language, own in runs.items()}
    return {
        "target": policy.target,
        "floor": policy.own_target,
        **_figures(np.sum(list(typical.values()), axis=0), total),
        "by_language": {language: _figures(typical[language], own) for language, own in runs.items()},
    }


def _figures(typical: np.ndarray, runs: np.ndarray) -> Json:
    workload = Workload(*typical.astype(int).tolist())
    parts = {name: getattr(workload, name) for name in PARTS}
    owed = sum(parts.values())
    low, high = np.quantile(runs[:, : len(PARTS)].sum(axis=1), RANGE).round().astype(int).tolist()
    return {
        "n": workload.written,
        "effort_reduction": workload.by_machine / workload.written if workload.written else None,
        "codes_owed": owed,
        "low": min(low, owed),
        "high": max(high, owed),
        "parts": parts,
    }


def measure(
    question: Question,
    examples: Sequence[Example],
    policy: Policy,
    resources: Resources,
    *,
    untrained: Sequence[Example] = (),
    other_languages: Sequence[Sequence[Example]] = (),
    progress: Progress = no_progress,
) -> tuple[HeldOut, tuple[str, ...]]:
    """Trains one cascade for its held-out counts, which no target changes, and keeps no model. Also its warnings."""
    policy = replace(policy, name="assured")
    with Checkpoints(resources, "plan", question, examples).workspace() as own:
        cascade = Cascade.fit(
            question, examples, policy, own, untrained=untrained, other_languages=other_languages, progress=progress
        )
    assert cascade.floor_test
    return cascade.floor_test.held_out, cascade.evidence.warnings


def rehearse(
    table: CodedTable, policy: Policy, resources: Resources, progress: Progress = no_progress
) -> tuple[list[Outlook], list[str]]:
    """The table's subsamples as a site would meet them that has none of their codes, and the warnings."""
    outlooks, warnings, groups = [], list(table.warnings), by_subsample(table.rows)
    for number, (key, rows) in enumerate(groups.items()):
        step = between(progress, number / len(groups), (number + 1) / len(groups), f"{key[0]} ({key[1]})")
        examples = examples_of(rows)
        held_out, own = measure(table.questions[key], examples, policy, resources, progress=step)
        domain, written = table.domains.get(key[0]) or "", len(examples) / len(rows)
        outlooks.append(Outlook(*key, domain, held_out, len(examples), inherited=False, written=written))
        warnings += own
    return outlooks, warnings


def lessons_in(table: CodedTable) -> Iterator[tuple[Question, list[Example]]]:
    return ((table.questions[key], examples_of(rows)) for key, rows in by_subsample(table.rows).items())


def with_stand_ins(wanted: Sequence[Outlook], known: Sequence[Outlook]) -> list[Outlook]:
    """A subsample with too few codes starts from nothing, and is as hard as one that has enough.

    That is the same item where there is one, in the same language if possible. Otherwise the others take turns.
    """
    measured = [outlook for outlook in known if outlook.measured]
    if not measured:
        raise OmethiError(
            f"No item has the {MIN_EXAMPLES} randomly chosen human codes that a plan needs. "
            "Import coded history, or rehearse on a coded table of similar items."
        )
    same = {key: one for one in measured for key in (one.item, (one.item, one.language))}
    turns, found = cycle(measured), []
    for one in wanted:
        if not one.measured:
            like = same.get((one.item, one.language)) or same.get(one.item) or next(turns)
            difficulty: Json = {name: getattr(like, name) for name in ("held_out", "trained_on", "written")}
            one = replace(one, **difficulty, inherited=False, live=None)
        found.append(one)
    return found
