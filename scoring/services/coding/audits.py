"""Scores the blind audit, and pauses a subsample that falls below its target."""

from heapq import nsmallest

from django.db.models import QuerySet, Sum
from django.utils import timezone

from scoring.cascade.records import COMPONENTS, Placement, Reason, Source, Verdict
from scoring.cascade.routing.draws import redraw
from scoring.cascade.routing.queue_order import Tier
from scoring.cascade.routing.verdicts import falls_short
from scoring.models import Audit, Batch, Response, Subsample
from scoring.services.activity import log
from scoring.services.coding.ledger import Ledger, State
from scoring.services.coding.placement import place


def start_afresh(subsamples: QuerySet[Subsample]) -> None:
    """Stop counting the open batches' audits, since the codes that they spoke for are being replaced."""
    Audit.objects.filter(subsample__in=subsamples, batch__state=Batch.State.OPEN).update(superseded=True)


def score_audit(ledger: Ledger, state: State) -> None:
    """Note an audited response's human code, and pause if the audits now show a shortfall."""
    audit = Audit.objects.get(response_id=state.id)
    if audit.human_code == state.code:
        return
    audit.human_code, audit.coded_at = state.code, audit.coded_at or timezone.now()
    audit.save(update_fields=["human_code", "coded_at"])
    subsample = ledger.subsample
    if subsample.paused or state.code in ("", audit.code):
        return
    counted = _counted(subsample)
    # Pooled, many small batches can show a fall; alone, one bad batch cannot hide behind good ones.
    for audits in (counted.filter(batch__state=Batch.State.OPEN), counted.filter(batch_id=state.batch_id)):
        agreements = _agreements(subsample, audits)
        if falls_short(agreements, ledger.assessment.target):
            Subsample.objects.filter(pk=subsample.pk).update(paused=True)
            subsample.paused = True
            returned = take_back_machine_codes(ledger)
            summary = (
                f"Paused {subsample}: raters agreed with {sum(agreements)} of {len(agreements)} audited codes, "
                f"below the target of {ledger.assessment.target:.0%}. {returned} machine codes went back to people."
            )
            log(ledger.assessment, None, "subsample.paused", summary)
            return


def complete_audit(ledger: Ledger) -> None:
    """Draw what an open batch's audit is short of.

    FLM releases groups one by one, and so cannot see to the minimum. After a pause, the responses that the audit rate
    picks have all been used.
    """
    subsample, policy = ledger.subsample, ledger.assessment.policy
    if not policy.audit_rate or subsample.live_version_id is None:
        return
    ledger.flush()
    cells = subsample.tallies.filter(batch__state=Batch.State.OPEN, source__in=COMPONENTS, count__gt=0)
    for batch_id, machine in cells.values_list("batch_id").annotate(Sum("count")):
        audits = subsample.audits.filter(batch_id=batch_id)
        drawn = audits.filter(superseded=False).count()
        share = round(policy.audit_rate * (machine + drawn)) if drawn < audits.count() else 0
        if (short := max(policy.audit_minimum, share) - drawn) > 0:
            coded = Response.objects.filter(batch_id=batch_id, source__in=COMPONENTS, audited=False)
            chosen = nsmallest(short, ledger.states(coded), key=lambda state: redraw(state.draw, b"audit"))
            place(ledger, [(state, _audit_of(state)) for state in chosen], subsample.live_version_id)


def _audit_of(state: State) -> Placement:
    withheld = Verdict(state.code, Source(state.source), confidence=state.confidence)
    return Placement(Verdict(reason=Reason.AUDIT), Tier.RANDOM_SAMPLE + state.draw, audit_of=withheld)


def take_back_machine_codes(ledger: Ledger) -> int:
    """Defer the subsample's open machine codes as `paused`."""
    coded = ledger.states(Response.objects.open().filter(source__in=COMPONENTS))
    if coded and ledger.subsample.live_version_id:
        paused = Verdict(reason=Reason.PAUSED)
        placements = [(state, Placement(paused, Tier.SINGLES + state.draw)) for state in coded]
        place(ledger, placements, ledger.subsample.live_version_id)
    return len(coded)


def _counted(subsample: Subsample) -> QuerySet[Audit]:
    return subsample.audits.filter(superseded=False).exclude(human_code="")


def _agreements(subsample: Subsample, audits: QuerySet[Audit]) -> list[bool]:
    policy = subsample.item.assessment.policy
    scores = subsample.item.scores() if policy.agree_on_score else {}
    pairs = audits.order_by("coded_at", "pk").values_list("code", "human_code")
    return [policy.agrees(scores, human, machine) for machine, human in pairs]
