"""Draws audits, notes their blind codes, and discards those that no longer speak for any machine code."""

from collections import Counter
from collections.abc import Collection, Iterable, Sequence

from django.db.models import QuerySet, Sum
from django.utils import timezone

from scoring.cascade.records import COMPONENTS, Placement, Reason, Verdict
from scoring.cascade.routing.queue_order import Tier, sample_rank
from scoring.models import Audit, Batch, Response
from scoring.services.coding.ledger import Ledger, State
from scoring.services.coding.placement import place
from scoring.services.coding.rescoring import request_routing, request_verdict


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
        ledger.change(state, withheld._replace(wanted=1, rank=sample_rank(state.draw), audited=True))
    return len(states)


def note_blind_code(ledger: Ledger, response_id: int, code: str, *, replacing: bool = False) -> None:
    """Only the first code counts, unless its rater is `replacing` it while they are still blind."""
    audit = Audit.objects.filter(response_id=response_id)
    if (audit if replacing else audit.filter(human_code="")).update(human_code=code, coded_at=timezone.now()):
        request_verdict(ledger.subsample, first=True)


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


def discard_if_most_go(ledger: Ledger, returning: Iterable[State]) -> None:
    """Otherwise the audits of the codes that are sent back would vouch for the rest of their pool."""
    going = Counter(state.batch_id for state in returning if state.source in COMPONENTS)
    ledger.flush()
    tallies = ledger.subsample.tallies.filter(batch__in=going, source__in=COMPONENTS)
    coded = dict(tallies.values_list("batch").annotate(Sum("count")))
    if emptied := [batch for batch, count in going.items() if 2 * count > coded.get(batch, 0)]:
        start_afresh(ledger, emptied)
        request_routing(ledger.subsample.row)


def open_machine_codes(subsample_id: int) -> list[int]:
    coded = Response.objects.open().filter(subsample=subsample_id, source__in=COMPONENTS)
    return sorted(coded.values_list("pk", flat=True))


def take_back_machine_codes(ledger: Ledger, response_ids: Sequence[int]) -> int:
    """Defer as `paused` those that still have an open machine code, and return their number."""
    coded = [state for state in ledger.states_of(response_ids) if state.source in COMPONENTS and not state.closed]
    paused = Verdict(reason=Reason.PAUSED)
    placements = [(state, Placement(paused, Tier.SINGLES + state.draw)) for state in coded]
    place(ledger, placements, ledger.subsample.live_version_id)
    ledger.flush()
    return len(coded)


def withheld_codes(batch: Batch) -> QuerySet[Audit]:
    """The audits that wait for a rater."""
    return batch.audits.filter(discarded=False, response__reason=Reason.AUDIT, response__flagged=False)


def restore_machine_codes(ledger: Ledger, batch: Batch) -> None:
    """Give the responses that nobody will audit any more their withheld codes back, or they would have none.

    They keep their place in the sample, uncoded, so that closing changes neither the verdict nor a figure.
    """
    withheld = {audit.response_id: audit for audit in withheld_codes(batch).filter(subsample=ledger.subsample)}
    for state in ledger.states(Response.objects.filter(pk__in=withheld)):
        audit = withheld[state.id]
        coded = state._replace(code=audit.code, source=audit.source, confidence=audit.confidence, reason="", wanted=0)
        ledger.change(state, coded._replace(version_id=audit.version_id, audited=False))
