"""Scores the blind audit, and pauses a subsample that falls below its target."""

from collections.abc import Mapping

from django.db.models import QuerySet
from django.utils import timezone

from scoring.cascade.audit import audit_standing, falls_short
from scoring.cascade.queue_order import Tier
from scoring.cascade.records import COMPONENTS, Placement, Reason, Verdict
from scoring.models import Audit, Batch, Response, Subsample
from scoring.services.activity import log
from scoring.services.ledger import Ledger, State
from scoring.services.placement import place


def agrees(scores: Mapping[str, float | None], machine: str, human: str, on_score: bool) -> bool:
    return machine == human or (on_score and scores.get(machine) is not None and scores[machine] == scores.get(human))


def standing(subsample: Subsample, batch: Batch) -> str:
    """`confirmed`, `unconfirmed` or `below`; `none` where the machine has coded nothing of the batch."""
    agreements = _agreements(subsample, _counted(subsample).filter(batch=batch))
    if not agreements and not subsample.tallies.filter(batch=batch, source__in=COMPONENTS, count__gt=0).exists():
        return "none"
    return audit_standing(agreements, subsample.item.assessment.policy)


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


def take_back_machine_codes(ledger: Ledger) -> int:
    """Defer the subsample's open machine codes as `paused`."""
    coded = ledger.states(Response.objects.open().filter(source__in=COMPONENTS))
    if coded and ledger.subsample.live_version_id:
        paused = Verdict(reason=Reason.PAUSED)
        placements = [(state, Placement(paused, Tier.SINGLES + state.draw)) for state in coded]
        place(ledger, placements, ledger.subsample.live_version_id)
    return len(coded)


def _counted(subsample: Subsample) -> QuerySet[Audit]:
    """Audits drawn before a coordinator lifted a pause speak of codes that were taken back."""
    audits = subsample.audits.exclude(human_code="")
    return audits.filter(drawn_at__gte=subsample.resumed_at) if subsample.resumed_at else audits


def _agreements(subsample: Subsample, audits: QuerySet[Audit]) -> list[bool]:
    on_score = subsample.item.assessment.agree_on_score
    scores = subsample.item.scores() if on_score else {}
    pairs = audits.order_by("coded_at", "pk").values_list("code", "human_code")
    return [agrees(scores, machine, human, on_score) for machine, human in pairs]
