"""Writes what the cascade decided for a response."""

from collections.abc import Iterable

from django.db.models import Count

from scoring.cascade.records import Placement
from scoring.cascade.routing.verdicts import audit_draw
from scoring.services.coding.ledger import Ledger, State


def place(ledger: Ledger, placements: Iterable[tuple[State, Placement]], version_id: int | None) -> None:
    """A version that only confirms a code or a deferral leaves the record of the one that decided it."""
    discarded = dict(ledger.subsample.audits.filter(discarded=True).values_list("batch_id").annotate(Count("pk")))
    for state, placement in placements:
        verdict = placement.verdict
        code, source, reason = verdict.code or "", verdict.source or "", verdict.reason or ""
        draw = audit_draw(state.draw, discarded.get(state.batch_id, 0)) if code else None
        if (code, source, reason) == (state.code, state.source, state.reason) and not state.lacks_version:
            if (placement.rank, draw) != (state.rank, state.audit_draw):
                ledger.change(state, state._replace(rank=placement.rank, audit_draw=draw))
            continue
        after = state._replace(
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
        ledger.change(state, after, evidence=verdict.evidence)
