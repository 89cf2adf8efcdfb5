"""The table of predictions that `evaluate` and `simulate` write."""

from collections.abc import Sequence
from typing import Any

from scoring.cascade.records import Json, Reason, Source
from scoring.studies.outcomes import Outcome, score_of
from scoring.tables.reading.coded import CodedTable


def prediction_table(table: CodedTable, outcomes: Sequence[Outcome]) -> tuple[list[str], list[list[Any]]]:
    """The header, and a row for each outcome."""
    return list(_row(table, outcomes[0])), [list(_row(table, outcome).values()) for outcome in outcomes]


def _row(table: CodedTable, outcome: Outcome) -> Json:
    """Where a person would code, audits included, the source is `rater` and the code theirs."""
    row, verdict, automatic = outcome.row, outcome.verdict, outcome.automatic
    reason = Reason.AUDIT if outcome.audited else verdict.reason
    return {
        "response_id": row.response_id,
        "person_id": row.person_id,
        "item": row.item,
        "language": row.language,
        "text": row.answer.text,
        "code": outcome.final_code,
        "score": score_of(table.questions[row.item, row.language], outcome.final_code),
        "source": str(verdict.source if automatic else Source.RATER),
        "confidence": round(verdict.confidence, 4) if automatic and verdict.confidence is not None else None,
        "reason": str(reason) if reason and not automatic else None,
        "machine_code": verdict.code if outcome.by_machine else None,
        "human_code": row.code,
        "split": row.split,
    }
