"""The quick half of feedback: a changed vote decides its FLM group again at once."""

from django.db.models import Count, Q, QuerySet
from django.utils import timezone

from scoring.cascade.matching.flm import match
from scoring.cascade.records import COMPONENTS, Source, Verdict
from scoring.cascade.routing.dispatch import UNDECIDED, place_group
from scoring.models import CascadeVersion, Response, Subsample
from scoring.services.coding.ledger import Ledger, State
from scoring.services.coding.placement import place
from scoring.services.coding.rescoring import request_routing, request_verdict
from scoring.services.prepared import prepared


def decide_group(ledger: Ledger, match_key: str) -> None:
    subsample, version_id = ledger.subsample, ledger.subsample.live_version_id
    if not match_key or version_id is None or subsample.paused or subsample.human_only:
        return
    if Source.FLM not in ledger.assessment.components or not _matching_version(version_id):
        return
    ledger.flush()
    matched = match(dict(_votes(subsample.pk, match_key)))
    if not (matched or _any_matched(subsample.pk, match_key)) or (matched and subsample.outdated):
        return
    # Only those that can change are read, since a group may have tens of thousands.
    if matched:
        changeable = Q(reason__in=UNDECIDED) | Q(source__in=COMPONENTS) & ~Q(code=matched.code)
    else:
        changeable = Q(source=Source.FLM)
    states, now = ledger.states(Response.objects.filter(changeable, match_key=match_key)), timezone.now()
    placements = place_group(((state.case(now), _present(state)) for state in states), matched)
    if not placements:
        return
    place(ledger, [(state, placements[state.id]) for state in states if state.id in placements], version_id)
    if matched:
        request_verdict(subsample)
    else:
        # A classifier may be able to code them.
        request_routing(Subsample.objects.filter(pk=subsample.pk))


def _present(state: State) -> Verdict:
    return Verdict(state.code, Source(state.source)) if state.code else Verdict()


@prepared
def _matching_version(version_id: int) -> QuerySet[CascadeVersion, int]:
    return CascadeVersion.objects.filter(pk=version_id, matches=True).values_list("pk", flat=True)


@prepared
def _votes(subsample_id: int, match_key: str) -> QuerySet[Response, tuple[str, int]]:
    group = Response.objects.filter(subsample=subsample_id, match_key=match_key)
    return group.voting().values_list("vote").annotate(Count("pk"))


@prepared
def _any_matched(subsample_id: int, match_key: str) -> QuerySet[Response, int]:
    matched = Response.objects.filter(subsample=subsample_id, match_key=match_key, source=Source.FLM)
    return matched.values_list("pk", flat=True)[:1]
