"""The quick half of feedback: a changed vote decides its FLM group again at once."""

from django.db.models import Count, Q
from django.utils import timezone

from scoring.cascade.dispatch import place_match
from scoring.cascade.flm import match
from scoring.cascade.queue_order import Tier
from scoring.cascade.records import COMPONENTS, Placement, Reason, Source, Verdict
from scoring.models import CascadeVersion, Response, Subsample
from scoring.services.ledger import Ledger
from scoring.services.placement import place
from scoring.services.rescoring import request_routing


def decide_group(ledger: Ledger, match_key: str) -> None:
    subsample, policy = ledger.subsample, ledger.assessment.policy
    version_id = subsample.live_version_id
    if not match_key or version_id is None or subsample.paused or subsample.human_only:
        return
    version = CascadeVersion.objects.filter(pk=version_id, matches=True)
    if Source.FLM not in policy.components or not version.exists():
        return
    ledger.flush()
    group = Response.objects.filter(subsample=subsample, match_key=match_key)
    verdict = match(dict(group.voting().values_list("code").annotate(Count("pk"))))
    now = timezone.now()
    # Until the retraining, the live version may follow a policy that has been given up.
    if verdict and not (subsample.stale and version.exclude(manifest__policy=policy.name).exists()):
        waiting = Q(reason__in=[Reason.UNTRAINED, Reason.UNCERTAIN])
        contradicted = Q(source__in=COMPONENTS) & ~Q(code=verdict.code)
        released = [state for state in ledger.states(group.filter(waiting | contradicted)) if state.movable(now)]
        place(ledger, [(state, place_match(state.case(now), verdict, policy)) for state in released], version_id)
    elif unfounded := [state for state in ledger.states(group.filter(source=Source.FLM)) if state.movable(now)]:
        doubt = Verdict(reason=Reason.UNCERTAIN)
        place(
            ledger, [(state, Placement(doubt, Tier.GROUP_REMAINDERS + state.draw)) for state in unfounded], version_id
        )
        # A classifier may be able to code them.
        request_routing(Subsample.objects.filter(pk=subsample.pk))
