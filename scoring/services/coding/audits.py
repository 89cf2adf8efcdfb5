"""Draws audits, notes their blind codes, and discards those that no longer speak for any machine code."""

from collections.abc import Collection

from django.db.models import QuerySet
from django.utils import timezone

from scoring.cascade.records import COMPONENTS, Placement, Reason, Verdict
from scoring.cascade.routing.queue_order import Tier
from scoring.models import Audit, Batch, Response
from scoring.services.coding.ledger import Ledger
from scoring.services.coding.placement import place
from scoring.services.coding.rescoring import request_verdict


def draw_audits(ledger: Ledger, response_ids: Collection[int]) -> int:
    """Withhold these responses' machine codes, and queue them for a rater. Returns how many still had one."""
    states = ledger.states(Response.objects.open().filter(pk__in=response_ids, audit_draw__isnull=False))
    Audit.objects.bulk_create(
        Audit(
            response_id=state.id,
            subsample=ledger.subsample,
            batch_id=state.batch_id,
            code=state.code,
            source=state.source,
            confidence=state.confidence,
            version_id=state.version_id,
            draw=state.audit_draw or 0.0,
        )
        for state in states
    )
    for state in states:
        withheld = state._replace(code="", source="", confidence=None, reason=Reason.AUDIT.value)
        ledger.change(state, withheld._replace(wanted=1, rank=Tier.RANDOM_SAMPLE + state.draw, audited=True))
    return len(states)


def note_blind_code(ledger: Ledger, response_id: int, code: str, *, replacing: bool = False) -> None:
    """Only the first code counts, unless its rater is `replacing` it while they are still blind."""
    audit = Audit.objects.filter(response_id=response_id)
    if (audit if replacing else audit.filter(human_code="")).update(human_code=code, coded_at=timezone.now()):
        request_verdict(ledger.subsample)


def start_afresh(ledger: Ledger, batch_ids: Collection[int] | None = None) -> None:
    """Discard the audits of open batches, since the codes that they spoke for are being replaced.

    Those that still wait are no audits any more, and the next routing decides them like any other response.
    """
    audits = ledger.subsample.audits.filter(batch__state=Batch.State.OPEN)
    audits = audits if batch_ids is None else audits.filter(batch__in=batch_ids)
    for state in ledger.states(Response.objects.filter(audit__in=audits)):
        after = state._replace(audited=False)
        if state.reason == Reason.AUDIT:
            reason = Reason.RELIABILITY if state.raters_needed > 1 else Reason.UNCERTAIN
            after = after._replace(reason=reason.value, rank=Tier.GROUP_REMAINDERS + state.draw)
        ledger.change(state, after)
    audits.filter(human_code="").delete()
    audits.update(discarded=True)


def take_back_machine_codes(ledger: Ledger) -> int:
    """Defer the subsample's open machine codes as `paused`, and discard their audits."""
    start_afresh(ledger)
    coded = ledger.states(Response.objects.open().filter(source__in=COMPONENTS))
    paused = Verdict(reason=Reason.PAUSED)
    placements = [(state, Placement(paused, Tier.SINGLES + state.draw)) for state in coded]
    place(ledger, placements, ledger.subsample.live_version_id)
    return len(coded)


def restore_machine_codes(ledger: Ledger, audits: QuerySet[Audit]) -> None:
    """Give the responses that nobody will audit any more their withheld codes back, or they would have none."""
    waiting = audits.filter(subsample=ledger.subsample, discarded=False, response__reason=Reason.AUDIT)
    withheld = {audit.response_id: audit for audit in waiting.filter(response__flagged=False)}
    for state in ledger.states(Response.objects.filter(pk__in=withheld)):
        audit = withheld[state.id]
        coded = state._replace(code=audit.code, source=audit.source, confidence=audit.confidence, reason="", wanted=0)
        ledger.change(state, coded._replace(version_id=audit.version_id, audited=False, audit_draw=audit.draw))
    Audit.objects.filter(response__in=withheld).delete()
