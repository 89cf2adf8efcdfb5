"""The evaluation of Zehner et al. (2025) on any coded table: train on one part, and code the other."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cache, partial

from scoring.cascade.cascade import Cascade, pooled
from scoring.cascade.policies.pool import promises_to_compare
from scoring.cascade.progress import between
from scoring.cascade.records import Json, Policy, Progress, Question, no_progress
from scoring.cascade.reference.training import train_reference
from scoring.cascade.storage.resources import Resources
from scoring.errors import ModelUnavailable
from scoring.studies.checkpoints import Checkpoints
from scoring.studies.evaluate.curves import curves, flow
from scoring.studies.evaluate.report import evaluation_report
from scoring.studies.evaluate.subsample import Lesson, SubsampleResult, train_and_test
from scoring.studies.evaluate.validity import human_agreement, subgroup_figures, validity
from scoring.studies.outcomes import Outcome, is_blank
from scoring.studies.predictions import prediction_table
from scoring.studies.reports.report import StudyResult
from scoring.studies.subsamples import Key, by_subsample, examples_of, grouped, pools_of, split_rows
from scoring.studies.summary import average, summarise
from scoring.tables.reading.coded import CodedRow, CodedTable


def evaluate(
    table: CodedTable,
    policy: Policy,
    resources: Resources,
    *,
    seed: int = 0,
    technique: str = "hybrid",
    progress: Progress = no_progress,
) -> StudyResult:
    """Each finished subsample is kept, so the same call after an interruption carries on from there.

    `technique` is the reference component's.
    """
    train, test = split_rows(table, seed)
    tested = by_subsample(test)
    saved = _train_and_test(table, train, tested, policy, resources, seed, technique, progress)
    progress(0.99, "Writing the report")
    results = _results(table, tested, saved, policy, resources)
    by_row = {id(outcome.row): outcome for result in results for outcome in result.outcomes}
    outcomes = [by_row[id(row)] for row in test]
    summary = _summary(table, results, outcomes, policy)
    summary |= {"policy": policy.name, "seed": seed, "trained_on": sum(result.trained_on for result in results)}
    summary["floors"] = [
        _figures_under(choice, table, _results(table, tested, saved, choice, resources))
        for choice in promises_to_compare(policy)
    ]
    report = evaluation_report(summary, policy, seed, resources, own_split=any(row.split for row in table.rows))
    return StudyResult(summary, *prediction_table(table, outcomes), report)


def _train_and_test(
    table: CodedTable,
    train: Sequence[CodedRow],
    tested: Mapping[Key, Sequence[CodedRow]],
    policy: Policy,
    resources: Resources,
    seed: int,
    technique: str,
    progress: Progress,
) -> dict[Key, Json]:
    history = {key: examples_of(rows) for key, rows in by_subsample(train).items()}
    pool_sizes = {key: len(pool) for pool in pools_of(table, tested) for key in pool}
    checkpoints = Checkpoints(resources, "evaluate", table, policy, seed, technique)
    total = sum(len(rows) + len(history.get(key, ())) for key, rows in tested.items()) / 0.99
    questions, results, done = _known_questions(table, train), {}, 0

    with checkpoints.workspace() as workspace:
        # Reference parts outlive a subsample, whose own model files, large for a transformer, go as soon as it is done.
        lasting: set[str] = set()

        @cache
        def reference(language: str) -> tuple[Json | None, list[str]]:
            subsamples = [
                (question, history.get(key, [])) for key, question in questions.items() if question.language == language
            ]
            watch = between(progress, done / total, done / total, "Reference component")
            try:
                part = train_reference(subsamples, policy, workspace, technique=technique, seed=seed, progress=watch)
            except ModelUnavailable as error:
                return None, [str(error)]
            lasting.update(workspace.store.files_in(part))
            return part, []

        def compute(key: Key, watch: Progress) -> Json:
            question = questions[key]
            part, warnings = reference(question.language) if question.references else (None, [])
            others = [examples for other, examples in history.items() if other[0] == key[0] and other != key]
            lesson = Lesson(question, history.get(key, []), others, part)
            answers = [row.answer for row in tested[key] if not is_blank(row)]
            saved = train_and_test(lesson, answers, pool_sizes[key], policy, workspace, seed, watch)
            workspace.store.prune(lasting, grace_seconds=0)
            return saved | {"warnings": warnings + saved["warnings"]}

        for number, (key, rows) in enumerate(tested.items(), 1):
            size = len(rows) + len(history.get(key, ()))
            watch = between(
                progress, done / total, (done + size) / total, f"{key[0]} ({key[1]}), {number} of {len(tested)}"
            )
            watch(0.0, "Starting")
            results[key] = checkpoints.remember(key, partial(compute, key, watch))
            done += size
    return results


def _results(
    table: CodedTable,
    tested: Mapping[Key, Sequence[CodedRow]],
    saved: Mapping[Key, Json],
    policy: Policy,
    resources: Resources,
) -> list[SubsampleResult]:
    """Under `policy`, whose floor may be another than the one that trained."""
    cascades: dict[Key, Cascade] = {}
    for pool in pools_of(table, tested):
        trained = [Cascade.load(saved[key]["manifest"], resources).with_floor_of(policy) for key in pool]
        cascades.update(zip(pool, pooled(trained, [len(saved[key]["votes"]) for key in pool], policy), strict=True))
    return [SubsampleResult.of(saved[key], cascades[key], table.questions[key], rows) for key, rows in tested.items()]


def _figures_under(policy: Policy, table: CodedTable, results: Sequence[SubsampleResult]) -> Json:
    found = summarise(table, [outcome for result in results for outcome in result.outcomes], policy, expect_audits=True)
    shown = ("effort_reduction", "net_effort_reduction", "machine")
    return {"floor": policy.own_target} | {name: found[name] for name in shown}


def _known_questions(table: CodedTable, train: Sequence[CodedRow]) -> dict[Key, Question]:
    """The items without the codes that only test rows show, which training must not learn of."""
    known = {(row.item, row.code) for row in train}
    known.update((item, code) for item, codes in table.declared.items() for code in codes)
    return {
        key: replace(
            question, scores={code: score for code, score in question.scores.items() if (key[0], code) in known}
        )
        for key, question in table.questions.items()
    }


def _summary(
    table: CodedTable, results: Sequence[SubsampleResult], outcomes: Sequence[Outcome], policy: Policy
) -> Json:
    by_key = {(result.question.item, result.question.language): result for result in results}
    alone = {key: result.agreement_alone(policy) for key, result in by_key.items()}
    summary = summarise(table, outcomes, policy, expect_audits=True, alone=alone)
    humans = {
        key: human_agreement(table.questions[key], rows, policy) for key, rows in by_subsample(table.rows).items()
    }
    for figures in summary["subsamples"]:
        key = figures["item"], figures["language"]
        result = by_key[key]
        figures |= {"trained_on": result.trained_on, "why": result.why, **validity(result, humans[key])}
    splits = grouped(outcomes, lambda outcome: outcome.row.split)
    by_split = {name: summarise(table, own, policy) for name, own in splits.items()}
    shared = ("n", "effort_reduction", "effort_reduction_se", "shares", "machine", "overall")
    return summary | {
        "by_split": {name: {part: figures[part] for part in shared} for name, figures in by_split.items()},
        "human_human": average(list(humans.values())),
        "subgroups": subgroup_figures(results, policy),
        "curves": curves(results, policy),
        "flow": flow(results, policy),
        "warnings": list(dict.fromkeys([*table.warnings, *(text for result in results for text in result.warnings)])),
    }
