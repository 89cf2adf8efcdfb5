"""The evaluation of Zehner et al. (2025) on any coded table: train on one part, and code the other."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cache, partial

from scoring.cascade.progress import between
from scoring.cascade.records import Json, Policy, Progress, Question, no_progress
from scoring.cascade.reference.training import train_reference
from scoring.cascade.storage.resources import Resources
from scoring.errors import ModelUnavailable
from scoring.studies.checkpoints import Checkpoints
from scoring.studies.evaluate.curves import curves, flow
from scoring.studies.evaluate.report import evaluation_report
from scoring.studies.evaluate.trial import Trial, examples_of, run_trial
from scoring.studies.evaluate.validity import human_agreement, subgroup_figures, validity
from scoring.studies.outcomes import Outcome
from scoring.studies.predictions import PREDICTION_HEADER, prediction_rows
from scoring.studies.reports.report import StudyResult
from scoring.studies.subsamples import by_subsample, split_rows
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
    trials = _run_trials(table, train, test, policy, resources, seed, technique, progress)
    progress(0.99, "Writing the report")
    by_row = {id(outcome.row): outcome for trial in trials for outcome in trial.outcomes}
    outcomes = [by_row[id(row)] for row in test]
    summary = _summary(table, trials, outcomes, policy)
    summary |= {"policy": policy.name, "seed": seed, "trained_on": sum(trial.trained_on for trial in trials)}
    report = evaluation_report(summary, policy, seed, resources, own_split=any(row.split for row in table.rows))
    return StudyResult(summary, PREDICTION_HEADER, prediction_rows(table, outcomes), report)


def _run_trials(
    table: CodedTable,
    train: Sequence[CodedRow],
    test: Sequence[CodedRow],
    policy: Policy,
    resources: Resources,
    seed: int,
    technique: str,
    progress: Progress,
) -> list[Trial]:
    history, tested = by_subsample(train), by_subsample(test)
    checkpoints = Checkpoints(resources, "evaluate", table.rows, table.questions, policy, seed, technique)
    total = sum(len(rows) + len(history.get(key, ())) for key, rows in tested.items()) / 0.99
    questions, trials, done = _known_questions(table, train), [], 0

    with checkpoints.workspace() as workspace:
        # Reference parts outlive a subsample, whose own model files, large for a transformer, go as soon as it is done.
        lasting: set[str] = set()

        @cache
        def reference(language: str) -> tuple[Json | None, list[str]]:
            subsamples = [
                (question, examples_of(history.get(key, ())))
                for key, question in questions.items()
                if question.language == language
            ]
            watch = between(progress, done / total, done / total, "Reference component")
            try:
                part = train_reference(subsamples, policy, workspace, technique=technique, seed=seed, progress=watch)
            except ModelUnavailable as error:
                return None, [str(error)]
            lasting.update(workspace.store.files_in(part))
            return part, []

        def compute(key: tuple[str, str], watch: Progress) -> Json:
            question = questions[key]
            part, warnings = reference(question.language) if question.references else (None, [])
            answers = [row.answer for row in tested[key]]
            saved = run_trial(question, history.get(key, ()), answers, policy, workspace, part, seed, watch)
            workspace.store.prune(lasting, grace_seconds=0)
            return saved | {"warnings": warnings + saved["warnings"]}

        for number, (key, rows) in enumerate(tested.items(), 1):
            size = len(rows) + len(history.get(key, ()))
            watch = between(
                progress, done / total, (done + size) / total, f"{key[0]} ({key[1]}), {number} of {len(tested)}"
            )
            watch(0.0, "Starting")
            saved = checkpoints.remember(key, partial(compute, key, watch))
            trials.append(Trial.from_json(saved, table.questions[key], rows))
            done += size
    return trials


def _known_questions(table: CodedTable, train: Sequence[CodedRow]) -> dict[tuple[str, str], Question]:
    """The items without the codes that only test rows show, which training must not learn of."""
    known = {(row.item, row.code) for row in train}
    known.update((item, code) for item, codes in table.declared.items() for code in codes)
    return {
        key: replace(
            question, scores={code: score for code, score in question.scores.items() if (key[0], code) in known}
        )
        for key, question in table.questions.items()
    }


def _summary(table: CodedTable, trials: Sequence[Trial], outcomes: Sequence[Outcome], policy: Policy) -> Json:
    by_key = {(trial.question.item, trial.question.language): trial for trial in trials}
    alone = {key: trial.agreement_alone(policy) for key, trial in by_key.items()}
    summary = summarise(table, outcomes, policy, expect_audits=True, alone=alone)
    humans = {
        key: human_agreement(table.questions[key], rows, policy) for key, rows in by_subsample(table.rows).items()
    }
    for figures in summary["subsamples"]:
        key = figures["item"], figures["language"]
        trial = by_key[key]
        figures |= {"trained_on": trial.trained_on, "why": trial.why, **validity(trial, humans[key])}
    splits = dict.fromkeys(outcome.row.split for outcome in outcomes)
    by_split = {name: summarise(table, [o for o in outcomes if o.row.split == name], policy) for name in splits}
    shared = ("n", "effort_reduction", "effort_reduction_se", "shares", "machine", "overall")
    return summary | {
        "by_split": {name: {part: figures[part] for part in shared} for name, figures in by_split.items()},
        "human_human": average(list(humans.values())),
        "subgroups": subgroup_figures(trials, policy),
        "curves": curves(trials, policy),
        "flow": flow(trials, policy),
        "warnings": list(dict.fromkeys([*table.warnings, *(text for trial in trials for text in trial.warnings)])),
    }
