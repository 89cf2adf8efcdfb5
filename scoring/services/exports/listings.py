"""The layouts with one row a response, a rating or a code."""

from collections.abc import Iterable, Iterator, Sequence
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from scoring.cascade.records import COMPONENTS, HUMAN_SOURCES
from scoring.models import Audit, Decision, Rating
from scoring.services.exports.selection import ExportScope, is_final, subgroups_of
from scoring.tables.codes import CodeSpec
from scoring.tables.reading.items import REFERENCE_SEPARATOR
from scoring.tables.writing.formats import Cell, plain, write_table

LONG = (
    "response_id", "person_id", "item", "language", "text", "code", "score", "source", "confidence",
    "missing_kind", "reason", "sampled", "context", "domain", "batch", "cascade_version", "final",
)  # fmt: skip
RATINGS = (
    "response_id", "person_id", "item", "language", "rater", "machine", "code", "score", "purpose", "time",
    "seconds", "confidence", "cascade_version", "batch",
)  # fmt: skip
CODEBOOK = (
    "item", "domain", "code", "score", "missing", "label", "description",
    "language", "question", "guide", "reference_answer",
)  # fmt: skip
_NO_CODE = CodeSpec("", None)
_HUMANS = frozenset(map(str, HUMAN_SOURCES))


def write_long(path: Path, selection: ExportScope) -> None:
    subgroups = subgroups_of(selection.batches)
    fields = ("external_id", "person_id", "text", "context", "confidence", "reason", "in_sample", "version_id")

    def rows() -> Iterator[list[Cell]]:
        for batch, chunk in selection.chunks(
            *fields, *(["subgroups"] if subgroups else []), history=selection.request.history is not False
        ):
            for row in chunk:
                place = selection.places[row.subsample_id]
                code = place.codes.get(row.code, _NO_CODE)
                yield [
                    row.external_id, row.person_id, place.item, place.language, row.text, row.code, _score(code),
                    row.source, row.confidence, code.missing or "", "" if row.source else row.reason,
                    row.in_sample if row.source in _HUMANS else None, row.context, place.domain, batch.name,
                    selection.version_number(row.version_id), is_final(batch, row),
                    *[(row.subgroups or {}).get(name, "") for name in subgroups],
                ]  # fmt: skip

    _write(path, selection, [*LONG, *(f"{name}_" if name in LONG else name for name in subgroups)], rows())


def write_ratings(path: Path, selection: ExportScope) -> None:
    def rows() -> Iterator[list[Cell]]:
        for batch, chunk in selection.chunks(
            "external_id", "person_id", "confidence", "version_id", history=selection.request.history is not False
        ):
            ratings = _ratings(chunk, selection)
            for row in chunk:
                place = selection.places[row.subsample_id]
                for rater, machine, code, purpose, time, *rest in ratings.get(row.id, ()):
                    yield [
                        row.external_id, row.person_id, place.item, place.language, rater, machine, code,
                        _score(place.codes.get(code, _NO_CODE)), purpose, _time(time), *rest, batch.name,
                    ]  # fmt: skip

    _write(path, selection, RATINGS, rows())


def _ratings(chunk: list[Any], selection: ExportScope) -> dict[int, list[tuple]]:
    """By response: the machine's code as an audit froze it or as it stands, and then people's live ratings."""
    span = {"response_id__gte": chunk[0].id, "response_id__lte": chunk[-1].id}
    number = selection.version_number
    found: dict[int, list[tuple]] = {}
    decisions = Decision.objects.filter(**span, source__in=COMPONENTS).order_by("response_id", "id")
    decided = dict(decisions.values_list("response_id", "created_at"))
    for row in chunk:
        if row.source in COMPONENTS:
            time = decided.get(row.id)
            found[row.id] = [(row.source, True, row.code, "coding", time, None, row.confidence, number(row.version_id))]
    for audit in Audit.objects.filter(**span):
        drawn = (
            audit.source,
            True,
            audit.code,
            "audit",
            audit.drawn_at,
            None,
            audit.confidence,
            number(audit.version_id),
        )
        found.setdefault(audit.response_id, [drawn])
    fields = ("response_id", "user__username", "rater_name", "code", "purpose", "created_at", "seconds")
    live = Rating.objects.filter(**span, withdrawn_at=None).order_by("response_id", "id")
    for response_id, user, name, code, purpose, time, seconds in live.values_list(*fields):
        rater = user or name or ("history" if purpose == "imported" else f"history-{purpose}")
        found.setdefault(response_id, []).append((rater, False, code, purpose, time, seconds, None, None))
    return found


def write_codebook(path: Path, selection: ExportScope) -> None:
    """One row a code, then one for each language that has its own wording. It can be imported as an items file."""

    def wording(of: Any) -> list[Cell]:
        return [of.stem, of.guide, REFERENCE_SEPARATOR.join(of.references)]

    def rows() -> Iterator[list[Cell]]:
        for item in selection.items:
            codes = [
                [c.value, None if c.score is None else plain(c.score), c.missing, c.label, c.description]
                for c in item.codes.all()
            ]
            blank: list[Cell] = ["", None, "", "", ""]
            for position, code in enumerate(codes or [blank]):
                yield [item.key, item.domain, *code, "", *(["", "", ""] if position else wording(item))]
            for subsample in item.subsamples.order_by("language").only(
                "item", "language", "stem", "guide", "references"
            ):
                if subsample.pk in selection.places and any(wording(subsample)):
                    yield [item.key, item.domain, *blank, subsample.language, *wording(subsample)]

    _write(path, selection, CODEBOOK, rows())


def _write(path: Path, selection: ExportScope, header: Sequence[str], rows: Iterable[list[Cell]]) -> None:
    def counted() -> Iterator[list[Cell]]:
        for row in rows:
            selection.result.rows += 1
            yield row

    write_table(path, header, counted())


def _score(code: CodeSpec) -> Cell:
    return None if code.score is None else plain(code.score)


def _time(moment: datetime | None) -> str:
    return moment.astimezone(UTC).strftime("%Y-%m-%dT%H:%M:%SZ") if moment else ""
