"""The quick half of feedback: a changed vote decides its FLM group again at once."""

from django.db.models import Count, Q, QuerySet
from django.utils import timezone

from scoring.cascade.matching.flm import match
from scoring.cascade.records import COMPONENTS, Placement, Reason, Source, Verdict
from scoring.cascade.routing.dispatch import place_match
from scoring.cascade.routing.queue_order import Tier
from scoring.models import CascadeVersion, Response, Subsample
from scoring.services.coding.ledger import Ledger
from scoring.services.coding.placement import place
from scoring.services.coding.rescoring import request_routing
from scoring.services.prepared import prepared


def decide_group(ledger: Ledger, match_key: str) -> None:
    subsample, policy = ledger.subsample, ledger.assessment.policy
    version_id = subsample.live_version_id
    if not match_key or version_id is None or subsample.paused or subsample.human_only:
        return
    if Source.FLM not in policy.components or not _matching_version(version_id):
        return
    ledger.flush()
    verdict = match(dict(_votes(subsample.pk, match_key)))
    if not (verdict or _any_matched(subsample.pk, match_key)):
        return
    group, now = Response.objects.filter(subsample=subsample, match_key=match_key), timezone.now()
    # Until the retraining, the live version may follow a policy that has been given up.
    if verdict and not (subsample.stale and _follows_another(version_id, policy.name)):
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


def _follows_another(version_id: int, policy: str) -> bool:
    return CascadeVersion.objects.filter(pk=version_id).exclude(manifest__policy=policy).exists()


@prepared
def _matching_version(version_id: int) -> QuerySet[CascadeVersion, int]:
    return CascadeVersion.objects.filter(pk=version_id, matches=True).values_list("pk", flat=True)


@prepared
def _votes(subsample_id: int, match_key: str) -> QuerySet[Response, tuple[str, int]]:
    group = Response.objects.filter(subsample=subsample_id, match_key=match_key)
    return group.voting().values_list("code").annotate(Count("pk"))


@prepared
def _any_matched(subsample_id: int, match_key: str) -> QuerySet[Response, int]:
    matched = Response.objects.filter(subsample=subsample_id, match_key=match_key, source=Source.FLM)
    return matched.values_list("pk", flat=True)[:1]
