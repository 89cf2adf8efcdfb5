"""Reads a table of coded responses into memory, for the studies."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from scoring.cascade.records import Answer, Question, Source
from scoring.errors import OmethiError
from scoring.tables.codes import Scheme, canonical_code, is_no_code
from scoring.tables.names import tidy
from scoring.tables.questions import Unanswered
from scoring.tables.reading.items import ItemSpec, read_items
from scoring.tables.reading.mapping import ColumnMap
from scoring.tables.reading.responses import ResponseReader, ResponseRow, layout_of, open_responses
from scoring.tables.reading.scales.proposals import continues_scale, may_be_missing


@dataclass(frozen=True, slots=True)
class CodedRow:
    """A response with the code that people gave it."""

    response_id: str
    person_id: str
    item: str
    language: str
    answer: Answer
    code: str
    split: str | None = None
    score_1: str | None = None
    score_2: str | None = None
    subgroups: Mapping[str, str] = field(default_factory=dict)


@dataclass(frozen=True)
class CodedTable:
    """The coded rows of a file, with their items."""

    rows: list[CodedRow]
    questions: dict[tuple[str, str], Question]
    """By item and language."""
    domains: dict[str, str]
    """By item; empty where the item has none."""
    warnings: tuple[str, ...] = ()
    """What was guessed or left out in reading, for the user."""
    declared: dict[str, dict[str, float | None]] = field(default_factory=dict)
    """By item, the codes and scores that the items file alone gives, before any response is read."""


def read_coded_table(path: Path, *, items: Path | None = None, as_classes: bool = False, **choices: Any) -> CodedTable:
    """`choices` are fields of `ColumnMap`. Rows without a human code are left out and counted in `warnings`.

    A study stores nothing, so it goes on with what an import would propose, and says so in `warnings`. A word that
    has no proposal stops it, unless it takes the codes `as_classes`: then that word has no score.
    """
    specs = read_items(items) if items else {}
    given = ColumnMap(**choices, replies={"zeros": "score"}, confirm=True)  # a study's table is coded
    table = open_responses(path, given)
    schemes = {key: spec.scheme() for key, spec in specs.items()}
    if "code" in given.columns and _holds_labels(table.values(table.column(given.columns["code"]))):
        # An item's range of scores says nothing about a column of words, such as `correct` and `contradictory`.
        schemes = {key: scheme for key, scheme in schemes.items() if not scheme.bounds}
    declared = {key: {c.value: c.score for c in s.codes.values()} for key, s in schemes.items() if s.declared}
    reader = ResponseReader(layout_of(table, given), schemes)
    rows: dict[tuple[str, str, str], CodedRow] = {}
    left_out = 0
    for found in reader.all_rows():
        if found.source is not Source.IMPORTED:
            left_out += 1
            continue
        row = _coded_row(found, reader.subgroups)
        if rows.setdefault((row.item, row.language, row.response_id), row) != row:
            reader.problems.add(found.entry.row, f"response_id {row.response_id} is already used for item {row.item}.")
    reader.problems.refuse_if_any()
    if not rows:
        raise OmethiError(f"{table.name} has no human-coded rows. A study needs a column called code or score.")
    unscored = [question for question in reader.questions.open() if question.key.startswith("code:")]
    if unscored and not as_classes:
        raise Unanswered(unscored, asker="study")
    questions, domains = {}, {}
    for key, tag in dict.fromkeys(names[:2] for names in rows):
        spec = specs.get(key, ItemSpec(key))
        wording = spec.wording(tag)
        worth = {code.value: code.score for code in schemes[key].codes.values()}
        ordered = dict(sorted(worth.items(), key=lambda pair: (pair[1] is None, pair[1] or 0, pair[0])))
        questions[key, tag] = Question(key, tag, ordered, wording.stem, wording.references)
        domains[key] = spec.domain
    notes = [
        *reader.notes,
        *(f"Assumed: {note}" for note in reader.questions.accepted()),
        *([f"Rows without a human code were left out: {left_out:,}."] if left_out else []),
    ]
    rated = [_with_raters_codes(row, schemes[row.item]) for row in rows.values()]
    return CodedTable(rated, questions, domains, tuple(notes), declared)


def _holds_labels(cells: list[str]) -> bool:
    return not any(character.isdigit() for cell in cells for character in cell)


def _with_raters_codes(row: CodedRow, scheme: Scheme) -> CodedRow:
    """`score_1` and `score_2` as the item spells them. A rater may use a score that no final code has."""

    def known(code: str | None) -> str | None:
        if code is None or code in scheme.codes:
            return code
        if is_no_code(code) or (may_be_missing(code) and not continues_scale(code, scheme.scored(), step=2)):
            return None
        return scheme.respelt(code) or code

    return replace(row, score_1=known(row.score_1), score_2=known(row.score_2)) if row.score_1 or row.score_2 else row


def _coded_row(found: ResponseRow, keep: Sequence[str]) -> CodedRow:
    entry = found.entry
    return CodedRow(
        response_id=found.response_id or f"row-{entry.row}",
        person_id=found.person_id,
        item=found.item,
        language=found.language,
        answer=Answer(str(entry.text), str(entry.context)),
        code=found.code,
        split=tidy(entry.split).lower() or None,
        score_1=canonical_code(entry.score_1) or None,
        score_2=canonical_code(entry.score_2) or None,
        subgroups={name: tidy(value) for name, value in zip(keep, entry.subgroups, strict=False) if value.strip()},
    )
