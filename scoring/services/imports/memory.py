"""Remembers how an assessment's files were mapped, by their headers."""

import hashlib
from dataclasses import replace

from scoring.cascade.records import Json
from scoring.models import Assessment, Batch
from scoring.tables.names import fold
from scoring.tables.reading.files.table import Table
from scoring.tables.reading.layouts import LAYOUTS
from scoring.tables.reading.mapping import ColumnMap

_REMEMBERED = ("layout", "answers", "codes", "keep", "empty")


def remember(table: Table, given: ColumnMap, kept: tuple[str, ...]) -> Json:
    """The value for `Batch.mapping`."""
    choices = replace(given, replies={}, confirm=False)
    return {"header": _signature(table), "choices": choices.to_json(), "subgroups": list(kept)}


def share_subgroups(batch: Batch, host: Batch) -> None:
    """Exports take their columns from the batch, so the one that responses have joined must name their subgroups."""
    known = host.mapping.get("subgroups")
    if known is not None and (new := [name for name in batch.mapping["subgroups"] if name not in known]):
        host.mapping["subgroups"] = known + new
        host.save(update_fields=["mapping"])


def recall(assessment: Assessment | None, table: Table, given: ColumnMap) -> tuple[ColumnMap, Batch | None]:
    """The choices, filled in from the latest batch with this header, and that batch if it added any.

    The language and the one item are never carried over: the same header serves each country's and item's file.
    """
    if given.layout in LAYOUTS and set(given.columns) >= set(LAYOUTS[given.layout].roles):
        return given, None  # the mapping step has spoken for every column
    batches = Batch.objects.filter(assessment=assessment).exclude(state=Batch.State.LOADING)
    batch = batches.filter(mapping__header=_signature(table)).last() if assessment else None
    if batch is None:
        return given, None
    earlier = ColumnMap.from_json(batch.mapping["choices"])
    if given.layout and given.layout != earlier.layout:
        return given, None
    filled = {name: getattr(earlier, name) for name in _REMEMBERED if getattr(given, name) in (None, ())}
    merged = replace(
        given, **filled, columns={**earlier.columns, **given.columns}, missing={**earlier.missing, **given.missing}
    )
    return merged, batch if merged != given else None


def _signature(table: Table) -> str:
    return hashlib.sha256("\n".join(sorted(map(fold, table.header))).encode(errors="replace")).hexdigest()[:32]
