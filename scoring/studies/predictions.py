"""The table of predictions that `evaluate` and `simulate` write."""

from collections.abc import Iterable
from typing import Any

from scoring.cascade.records import Reason, Source
from scoring.studies.outcomes import Outcome, score_of
from scoring.tables.reading.coded import CodedTable

PREDICTION_HEADER = (
    "response_id",
    "person_id",
    "item",
    "language",
    "text",
    "code",
    "score",
    "source",
    "confidence",
    "reason",
    "machine_code",
    "human_code",
    "split",
)


def prediction_rows(table: CodedTable, outcomes: Iterable[Outcome]) -> list[list[Any]]:
    """A row for each outcome. Where a person would code, audits included, the source is `rater` and the code theirs."""
    return [_row(table, outcome) for outcome in outcomes]


def _row(table: CodedTable, outcome: Outcome) -> list[Any]:
    row, verdict = outcome.row, outcome.verdict
    automatic = outcome.blank or (outcome.by_machine and not outcome.audited)
    reason = Reason.AUDIT if outcome.audited else verdict.reason
    return [
        row.response_id,
        row.person_id,
        row.item,
        row.language,
        row.answer.text,
        outcome.final_code,
        score_of(table.questions[row.item, row.language], outcome.final_code),
        str(verdict.source if automatic else Source.RATER),
        round(verdict.confidence, 4) if automatic and verdict.confidence is not None else None,
        str(reason) if reason and not automatic else None,
        verdict.code if outcome.by_machine else None,
        row.code,
        row.split,
    ]
