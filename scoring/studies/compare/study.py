"""Compares the techniques for grading against a reference, all on one split of a coded table."""

import time
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from functools import partial
from statistics import fmean

from scoring.cascade.progress import between
from scoring.cascade.records import Json, Progress, Question, no_progress
from scoring.cascade.reference.graders import LOCAL_TECHNIQUES, Grader, Pair, Task
from scoring.cascade.reference.graders.techniques import technique_named
from scoring.cascade.storage.resources import Resources
from scoring.errors import OmethiError
from scoring.measures import proportion
from scoring.measures.intervals import bootstrap_each
from scoring.measures.prediction import classification_measures, regression_measures
from scoring.studies.checkpoints import Checkpoints
from scoring.studies.compare.report import BASELINE, GROUPS, compare_report
from scoring.studies.reports.report import StudyResult
from scoring.studies.subsamples import split_rows
from scoring.tables.reading.coded import CodedRow, CodedTable

PREDICTION_HEADER = ("response_id", "technique", "prediction", "item", "language", "split", "code", "unseen")
MAX_CLASSES = 6
"""With more scores than this, or any fraction, the default task is regression."""


@dataclass(frozen=True)
class Split:
    """The rows of a comparison, and their items as far as anybody could know them without the test rows' codes."""

    task: Task
    train: Sequence[CodedRow]
    test: Sequence[CodedRow]
    questions: Mapping[tuple[str, str], Question]

    def pairs(self, rows: Sequence[CodedRow]) -> list[Pair]:
        return [Pair(self.questions[row.item, row.language], row.answer) for row in rows]


def compare(
    table: CodedTable,
    resources: Resources,
    *,
    techniques: Sequence[str] | None = None,
    task: str | None = None,
    seed: int = 0,
    progress: Progress = no_progress,
) -> StudyResult:
    """A technique that cannot run is reported beside the others. It is an error only if none can."""
    names = list(
        dict.fromkeys(techniques or [*LOCAL_TECHNIQUES, *(["openai"] if resources.graders.embeddings else [])])
    )
    for name in names:
        technique_named(name)
    split, warnings = _split(table, task, seed)
    checkpoints = Checkpoints(resources, "compare", split, seed)
    runs: dict[str, Json] = {}
    for number, name in enumerate(names):
        within = between(progress, number / len(names), (number + 1) / len(names), name)
        within(0.0, "Starting")
        try:
            runs[name] = checkpoints.remember(name, partial(_run, name, split, resources, seed, within))
        except OmethiError as error:
            runs[name] = {"error": str(error)}
    finished = [name for name in names if "error" not in runs[name]]
    if not finished:
        raise OmethiError(" ".join(dict.fromkeys(run["error"] for run in runs.values())))
    warnings += [warning for name in finished for warning in runs[name]["warnings"]]
    warnings += [f"{name} did not run. {runs[name]['error']}" for name in names if name not in finished]

    seen = {row.item for row in split.train}
    groups = ["unseen_answers" if row.item in seen else "unseen_questions" for row in split.test]
    measured = partial(_measured, table, split, groups, seed)
    summary: Json = {
        "task": split.task.value,
        "seed": seed,
        "n_train": len(split.train),
        "n": len(split.test),
        "n_by_group": {group: groups.count(group) for group in GROUPS},
        BASELINE: measured(_baseline(split)),
        "techniques": {
            name: {key: run.get(key) for key in ("seconds", "encoders", "error")} | measured(run.get("predictions"))
            for name, run in runs.items()
        },
        "warnings": warnings,
    }
    summary["best"] = _best(summary, finished)
    predictions = [
        (row.response_id, name, prediction, row.item, row.language, row.split, row.code, group.removeprefix("unseen_"))
        for name in finished
        for row, group, prediction in zip(split.test, groups, runs[name]["predictions"], strict=True)
    ]
    if finished == names:
        checkpoints.clear()
    return StudyResult(summary, PREDICTION_HEADER, predictions, compare_report(summary))


def _split(table: CodedTable, task: str | None, seed: int) -> tuple[Split, list[str]]:
    if task and task not in tuple(Task):
        raise OmethiError(f"There is no task '{task}'. Choose {' or '.join(Task)}.")
    warnings = list(table.warnings)
    rows = [row for row in table.rows if table.questions[row.item, row.language].references]
    if not rows:
        raise OmethiError(
            "No item has a reference answer. Give an items file with the columns item and reference_answer."
        )
    if left_out := len(table.rows) - len(rows):
        warnings.append(f"Rows of items without a reference answer were left out: {left_out:,}.")
    train, test = split_rows(replace(table, rows=rows), seed)
    chosen = Task(task) if task else _usual_task([_score(table, row) for row in train])
    if chosen == Task.REGRESSION:
        scored = [row for row in train if _score(table, row) is not None]
        if not scored:
            raise OmethiError("Regression needs codes with scores, and these have none. Choose classification.")
        if unscored := sum(_score(table, row) is None for row in (*train, *test)):
            warnings.append(f"Rows whose code has no score neither train nor enter the measures: {unscored:,}.")
        train = scored
    return Split(chosen, train, test, _known_questions(table, train)), warnings


def _usual_task(scores: Sequence[float | None]) -> Task:
    distinct = {score for score in scores if score is not None}
    graded = len(distinct) > MAX_CLASSES or any(score % 1 for score in distinct)
    return Task.REGRESSION if graded else Task.CLASSIFICATION


def _known_questions(table: CodedTable, train: Sequence[CodedRow]) -> dict[tuple[str, str], Question]:
    """An item has the codes of the items file and of its training rows. With none declared, it has all items'."""
    trained: dict[str, dict[str, float | None]] = {}
    for row in train:
        trained.setdefault(row.item, {})[row.code] = _score(table, row)
    everywhere = {code: score for scores in trained.values() for code, score in scores.items()}
    in_words = not any(character.isdigit() for code in everywhere for character in code)
    questions = {}
    for key, question in table.questions.items():
        own = {**table.declared.get(question.item, {}), **trained.get(question.item, {})}
        scores = own if own and not in_words else everywhere | own
        questions[key] = replace(question, scores=dict(sorted(scores.items())))
    return questions


def _run(technique: str, split: Split, resources: Resources, seed: int, progress: Progress) -> Json:
    started = time.monotonic()
    training, testing = split.pairs(split.train), split.pairs(split.test)
    codes = [row.code for row in split.train]
    grader = Grader.fit(
        technique, split.task, training, codes, resources, seed=seed, progress=between(progress, 0, 0.8)
    )
    predictions: list[float] | list[str]
    if split.task == Task.REGRESSION:
        predictions = [round(score, 4) for score in grader.scores(testing, between(progress, 0.8, 1))]
    else:
        predictions = [
            max(row, key=row.__getitem__) for row in grader.probabilities(testing, between(progress, 0.8, 1))
        ]
    return {
        "predictions": predictions,
        "seconds": round(time.monotonic() - started, 1),
        "encoders": [encoder["name"] for encoder in grader.model.settings["encoders"]],
        "warnings": grader.model.settings.get("warnings", []),
    }


def _baseline(split: Split) -> list[float] | list[str]:
    """The training rows' mean score or commonest code, whatever the text."""
    if split.task == Task.REGRESSION:
        mean = fmean(split.questions[row.item, row.language].scores[row.code] or 0.0 for row in split.train)
        return [mean] * len(split.test)
    return [Counter(row.code for row in split.train).most_common(1)[0][0]] * len(split.test)


def _measured(table: CodedTable, split: Split, groups: Sequence[str], seed: int, predictions: Sequence | None) -> Json:
    """The measures for unseen answers and for unseen questions, and for each of several named test sets."""

    def on(chosen: Sequence[bool]) -> Json | None:
        if predictions is None or not any(chosen):
            return None
        pairs = [(row, guess) for row, guess, keep in zip(split.test, predictions, chosen, strict=True) if keep]
        return _measures(table, split.task, pairs, seed)

    sets = sorted({str(row.split) for row in split.test})
    by_split = {name: on([row.split == name for row in split.test]) for name in sets} if len(sets) > 1 else {}
    return {group: on([found == group for found in groups]) for group in GROUPS} | {"by_split": by_split}


def _measures(table: CodedTable, task: Task, pairs: Sequence[tuple[CodedRow, object]], seed: int) -> Json:
    predicted = [guess for _, guess in pairs]
    if task == Task.REGRESSION:
        estimates = bootstrap_each(regression_measures, [_score(table, row) for row, _ in pairs], predicted, seed=seed)
    else:
        gold = [row.code for row, _ in pairs]
        estimates = bootstrap_each(partial(classification_measures, scores=_scale(table)), gold, predicted, seed=seed)
        estimates["accuracy"] = proportion(sum(a == b for a, b in zip(gold, predicted, strict=True)), len(gold))
    return {name: asdict(estimate) for name, estimate in estimates.items()}


def _scale(table: CodedTable) -> dict[str, float | None]:
    """The score of each code. None at all, and so no QWK, if a word has none or items disagree on a code's score."""
    pairs = {pair for question in table.questions.values() for pair in question.scores.items()}
    unordered = any(score is None and not any(map(str.isdigit, code)) for code, score in pairs)
    return {} if unordered or len(dict(pairs)) < len(pairs) else dict(pairs)


def _score(table: CodedTable, row: CodedRow) -> float | None:
    return table.questions[row.item, row.language].scores.get(row.code)


def _best(summary: Json, names: Sequence[str]) -> str:
    """By accuracy or by squared error, over all test rows."""
    measure, sign = ("mse", 1) if summary["task"] == Task.REGRESSION else ("accuracy", -1)

    def loss(name: str) -> float:
        found = [measures[measure] for group in GROUPS if (measures := summary["techniques"][name][group])]
        return sign * sum(estimate["value"] * estimate["n"] for estimate in found if estimate["n"])

    return min(names, key=loss)
