"""Replays a coded table as if none of it were coded, with its codes as the raters."""

import hashlib
from collections.abc import Sequence
from functools import partial

from scoring.cascade.progress import between
from scoring.cascade.records import Json, Policy, Progress, Question, Reason, Source, Verdict, no_progress
from scoring.cascade.storage.resources import Resources
from scoring.studies.checkpoints import Checkpoints
from scoring.studies.outcomes import Outcome, blank_verdict, is_blank
from scoring.studies.predictions import PREDICTION_HEADER, prediction_rows
from scoring.studies.reports.report import StudyResult
from scoring.studies.simulate.replay import Replay
from scoring.studies.simulate.report import simulation_report, timeline
from scoring.studies.subsamples import by_subsample
from scoring.studies.summary import summarise
from scoring.tables.reading.coded import CodedRow, CodedTable


def simulate(
    table: CodedTable, policy: Policy, resources: Resources, *, seed: int = 0, progress: Progress = no_progress
) -> StudyResult:
    """The result follows from the seed, the texts and the codes that a rater was asked for, and from no other code."""
    checkpoints = Checkpoints(resources, "simulate", policy, seed, table.questions, *table.rows)
    written, done = [row for row in table.rows if not is_blank(row)], 0
    runs: dict[tuple[str, str], Json] = {}
    replayed: dict[int, Outcome] = {}
    with checkpoints.workspace() as own:
        for key, rows in by_subsample(written).items():
            step = between(progress, done / len(written), (done + len(rows)) / len(written), f"{key[0]} ({key[1]})")
            runs[key] = checkpoints.remember(key, partial(_replay, table.questions[key], rows, policy, own, seed, step))
            for row, (code, source, reason, confidence, audited) in zip(rows, runs[key]["verdicts"], strict=True):
                verdict = Verdict(code, source and Source(source), reason and Reason(reason), confidence)
                replayed[id(row)] = Outcome(row, verdict, audited)
            done += len(rows)
    outcomes = [
        replayed.get(id(row)) or Outcome(row, blank_verdict(table.questions[row.item, row.language]))
        for row in table.rows
    ]

    summary = summarise(table, outcomes, policy)
    summary["human_codes"] = sum(len(run["backlog"]) - 1 for run in runs.values())
    summary["timeline"] = timeline([run["backlog"] for run in runs.values()])
    report = simulation_report(table, summary, runs, outcomes, policy, seed)
    summary["warnings"] = list(report.warnings)
    return StudyResult(summary, PREDICTION_HEADER, prediction_rows(table, outcomes), report)


def _replay(
    question: Question, rows: Sequence[CodedRow], policy: Policy, resources: Resources, seed: int, progress: Progress
) -> Json:
    draws = [_draw(seed, question, position) for position in range(len(rows))]
    replay = Replay(question, [row.answer for row in rows], draws, policy, resources, seed)
    replay.run(lambda position: rows[position].code, progress)
    verdicts = [(replay.verdicts[case.id], case.audited) for case in replay.cases]
    return {
        "verdicts": [[v.code, v.source, v.reason, v.confidence, audited] for v, audited in verdicts],
        "backlog": replay.backlog,
        "versions": replay.versions,
        "paused": replay.paused,
        "summary": replay.cascade.evidence.summary,
        "warnings": replay.warnings,
    }


def _draw(seed: int, question: Question, position: int) -> float:
    digest = hashlib.sha256(ascii((seed, question.item, question.language, position)).encode()).digest()
    return int.from_bytes(digest[:6]) / 2**48
