"""The layout that lists where a closed batch differs from its state at closing."""

from collections.abc import Iterator
from pathlib import Path

from scoring.models import Amendment
from scoring.services.exports.listings import in_utc, write_counted
from scoring.services.exports.selection import ExportScope
from scoring.services.figures.amendments import by_response
from scoring.tables.writing.formats import Cell

CHANGES = (
    "response_id", "person_id", "item", "language", "batch", "old_code", "old_score", "old_source", "code", "score",
    "reason", "amended_by", "time", "amendments",
)  # fmt: skip


def write_changes(path: Path, selection: ExportScope) -> None:
    def rows() -> Iterator[list[Cell]]:
        for batch in selection.batches:
            made = Amendment.objects.filter(batch=batch).select_related("response", "user").defer("response__text")
            for own in by_response(made):
                first, last, response = own[0], own[-1], own[0].response
                place = selection.places.get(response.subsample_id)
                if not place or first.old_code == last.code or (response.imported and not selection.lists_history):
                    continue
                yield [
                    response.external_id, response.person_id, place.item, place.language, batch.name,
                    first.old_code, place.score(first.old_code), first.old_source, last.code, place.score(last.code),
                    last.reason, last.user.username, in_utc(last.created_at), len(own),
                ]  # fmt: skip

    write_counted(path, selection, CHANGES, rows())
