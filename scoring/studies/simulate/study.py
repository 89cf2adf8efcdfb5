"""Replays a coded table as if none of it were coded, with its codes as the raters."""

import hashlib
from collections.abc import Sequence
from dataclasses import replace
from functools import partial

from scoring.cascade.progress import between
from scoring.cascade.records import Example, Json, Policy, Progress, Question, Reason, Source, Verdict, no_progress
from scoring.cascade.storage.resources import Resources
from scoring.studies.checkpoints import Checkpoints
from scoring.studies.outcomes import Outcome, blank_verdict, is_blank
from scoring.studies.predictions import prediction_table
from scoring.studies.reports.report import StudyResult
from scoring.studies.simulate.replay import Replay
from scoring.studies.simulate.report import simulation_report, timeline
from scoring.studies.simulate.subsample import SubsampleReplay
from scoring.studies.subsamples import Key, by_subsample, pools_of
from scoring.studies.summary import summarise
from scoring.tables.reading.coded import CodedRow, CodedTable


def simulate(
    table: CodedTable,
    policy: Policy,
    resources: Resources,
    *,
    seed: int = 0,
    technique: str = "hybrid",
    progress: Progress = no_progress,
) -> StudyResult:
    """The result follows from the seed, the texts and the codes that a rater was asked for, and from no other code.

    Pools are replayed one after another, and each may learn from the codes that the earlier ones asked for.
    """
    checkpoints = Checkpoints(resources, "simulate", policy, seed, technique, replace(table, rows=[]), *table.rows)
    written = by_subsample(row for row in table.rows if not is_blank(row))
    total, done = sum(map(len, written.values())), 0
    runs: dict[Key, Json] = {}
    earlier: list[tuple[Question, list[Example]]] = []
    replayed: dict[int, Outcome] = {}
    with checkpoints.workspace() as own:
        for pool in pools_of(table, written):
            size = sum(len(written[key]) for key in pool)
            subsamples = [_subsample(table.questions[key], written[key], policy, own, seed) for key in pool]
            replay = Replay(subsamples, policy, own, earlier=tuple(earlier), technique=technique, seed=seed)
            step = between(progress, done / total, (done + size) / total, pool[0][1])
            saved = checkpoints.remember(pool, partial(_run, replay, [written[key] for key in pool], step))
            own.store.prune((), grace_seconds=0)
            for key, run in zip(pool, saved, strict=True):
                runs[key], rows = run, written[key]
                earlier.append((table.questions[key], [Example(rows[at].answer, rows[at].code) for at in run["asked"]]))
                for row, (code, source, reason, confidence, audited) in zip(rows, run["verdicts"], strict=True):
                    verdict = Verdict(code, source and Source(source), reason and Reason(reason), confidence)
                    replayed[id(row)] = Outcome(row, verdict, audited)
            done += size
    outcomes = [
        replayed.get(id(row)) or Outcome(row, blank_verdict(table.questions[row.item, row.language]))
        for row in table.rows
    ]

    summary = summarise(table, outcomes, policy)
    summary["human_codes"] = sum(len(run["backlog"]) - 1 for run in runs.values())
    summary["timeline"] = timeline([run["backlog"] for run in runs.values()])
    warnings = [*table.warnings, *(warning for run in runs.values() for warning in run["warnings"])]
    summary["warnings"] = list(dict.fromkeys(warnings))
    report = simulation_report(summary, runs, outcomes, policy, seed)
    return StudyResult(summary, *prediction_table(table, outcomes), report)


def _subsample(
    question: Question, rows: Sequence[CodedRow], policy: Policy, resources: Resources, seed: int
) -> SubsampleReplay:
    draws = [_draw(seed, question, position) for position in range(len(rows))]
    return SubsampleReplay(question, [row.answer for row in rows], draws, policy, resources, seed)


def _run(replay: Replay, rows: Sequence[Sequence[CodedRow]], progress: Progress) -> list[Json]:
    replay.run(lambda subsample, position: rows[subsample][position].code, progress)
    return [
        {
            "verdicts": [
                [v.code, v.source, v.reason, v.confidence, case.audited]
                for case, v in ((case, one.verdicts[case.id]) for case in one.cases)
            ],
            "asked": [case.id for case in one.cases if case.vote is not None],
            "backlog": one.backlog,
            "versions": one.versions,
            "paused": one.paused,
            "summary": one.cascade.evidence.summary,
            "warnings": one.warnings,
        }
        for one in replay.subsamples
    ]


def _draw(seed: int, question: Question, position: int) -> float:
    digest = hashlib.sha256(ascii((seed, question.item, question.language, position)).encode()).digest()
    return int.from_bytes(digest[:6]) / 2**48
