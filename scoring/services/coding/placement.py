"""Writes what the cascade decided for a response."""

from collections.abc import Iterable

from scoring.cascade.records import Placement
from scoring.models import Audit
from scoring.services.coding.ledger import Ledger, State


def place(ledger: Ledger, placements: Iterable[tuple[State, Placement]], version_id: int) -> None:
    """A version that only confirms a code or a deferral leaves the record of the one that decided it."""
    audits = []
    for state, placement in placements:
        verdict, withheld = placement.verdict, placement.audit_of
        code, source, reason = verdict.code or "", verdict.source or "", verdict.reason or ""
        if (code, source, reason) == (state.code, state.source, state.reason) and not state.lacks_version:
            if reason and placement.rank != state.rank:
                ledger.change(state, state._replace(rank=placement.rank))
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
            audited=state.audited or withheld is not None,
        )
        ledger.change(state, after, evidence=(withheld or verdict).evidence)
        if withheld:
            audits.append(
                Audit(
                    response_id=state.id,
                    subsample=ledger.subsample,
                    batch_id=state.batch_id,
                    code=str(withheld.code),
                    source=str(withheld.source),
                    confidence=withheld.confidence,
                    version_id=version_id,
                )
            )
    Audit.objects.bulk_create(audits)
