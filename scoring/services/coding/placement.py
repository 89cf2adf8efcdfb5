"""Writes what the cascade decided for a response."""

from collections.abc import Iterable, Mapping

from django.db.models import Count

from scoring.cascade.records import Placement
from scoring.cascade.routing.verdicts import audit_draw
from scoring.models import Subsample
from scoring.services.coding.ledger import Ledger, State


def place(ledger: Ledger, placements: Iterable[tuple[State, Placement]], version_id: int | None) -> None:
    discarded = discarded_audits(ledger.subsample)
    for state, placement in placements:
        ledger.change(state, placed(state, placement, version_id, discarded), evidence=placement.verdict.evidence)


def discarded_audits(subsample: Subsample) -> dict[int, int]:
    """How many, by batch."""
    return dict(subsample.audits.filter(discarded=True).values_list("batch_id").annotate(Count("pk")))


def placed(state: State, placement: Placement, version_id: int | None, discarded: Mapping[int, int]) -> State:
    """A version that only confirms a code or a deferral leaves the record of the one that decided it."""
    verdict = placement.verdict
    code, source, reason = verdict.code or "", verdict.source or "", verdict.reason or ""
    draw = audit_draw(state.draw, discarded.get(state.batch_id, 0)) if code else None
    if (code, source, reason) == (state.code, state.source, state.reason) and not state.lacks_version:
        same = (placement.rank, draw) == (state.rank, state.audit_draw)
        return state if same else state._replace(rank=placement.rank, audit_draw=draw)
    return state._replace(
        code=code,
        source=str(source),
        reason=str(reason),
        confidence=verdict.confidence if code else None,
        version_id=version_id,
        wanted=0 if code else 1,
        rank=placement.rank,
        leased_until=None,
        audit_draw=draw,
    )
