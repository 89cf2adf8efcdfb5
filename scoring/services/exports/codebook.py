"""The codebook layout, which can be imported as an items file."""

from collections.abc import Iterator
from pathlib import Path

from scoring.models import Code, Item, Subsample
from scoring.services.exports.selection import ExportScope
from scoring.tables.reading.items import REFERENCE_SEPARATOR
from scoring.tables.writing.formats import Cell, plain, write_table

_COLUMNS = (
    "item", "domain", "code", "score", "missing", "label", "description",
    "language", "question", "guide", "reference_answer",
)  # fmt: skip


def write_codebook(path: Path, scope: ExportScope) -> None:
    """One row a code, then rows for what each language words in its own way."""
    rows = [row for item in scope.items for row in _item_rows(item, scope)]
    scope.result.rows = len(rows)
    write_table(path, _COLUMNS, rows)


def _item_rows(item: Item, scope: ExportScope) -> Iterator[list[Cell]]:
    codes = list(item.codes.all())
    yield from _rows(item, item, "", [_cells(code, code.label, code.description) for code in codes])
    for subsample in item.subsamples.order_by("language").defer(*Subsample.LARGE):
        worded = [(code, subsample.code_wording.get(code.value, {})) for code in codes]
        own = [_cells(code, texts.get("label", ""), texts.get("description", "")) for code, texts in worded if texts]
        if subsample.pk in scope.places and (own or subsample.stem or subsample.guide or subsample.references):
            yield from _rows(item, subsample, subsample.language, own)


def _rows(item: Item, worded: Item | Subsample, language: str, codes: list[list[Cell]]) -> Iterator[list[Cell]]:
    wording = [worded.stem, worded.guide, REFERENCE_SEPARATOR.join(worded.references)]
    no_code: list[Cell] = ["", None, "", "", ""]
    for position, code in enumerate(codes or [no_code]):
        yield [item.key, item.domain, *code, language, *(["", "", ""] if position else wording)]


def _cells(code: Code, label: str, description: str) -> list[Cell]:
    return [code.value, None if code.score is None else plain(code.score), code.missing, label, description]
