"""The quick half of feedback: a changed vote decides its FLM group again at once."""

from collections import Counter

from django.db.models import Q
from django.utils import timezone

from scoring.cascade.matching.flm import match
from scoring.cascade.records import COMPONENTS, HUMAN_SOURCES, Source, Verdict
from scoring.cascade.routing.dispatch import UNDECIDED, place_group
from scoring.models import Batch, Response, Subsample
from scoring.services.bulk import select_rows
from scoring.services.coding.ledger import RESPONSES, Ledger, State
from scoring.services.coding.placement import place
from scoring.services.coding.rescoring import request_routing, request_verdict

MOST_AT_ONCE = 200
"""The responses that one code moves while its rater waits."""


def decide_group(ledger: Ledger, match_key: str) -> None:
    subsample, version_id = ledger.subsample, ledger.subsample.live_version_id
    if not match_key or version_id is None or subsample.paused or subsample.human_only:
        return
    if Source.FLM not in ledger.assessment.components or not ledger.version_matches:
        return
    votes, others = _group(ledger, match_key)
    matched = match(votes)
    if matched:
        changes = any(
            reason in UNDECIDED or (source in COMPONENTS and code != matched.code) for code, source, reason in others
        )
    else:
        changes = any(source == Source.FLM for _code, source, _reason in others)
    if not changes or (matched and subsample.outdated):
        return
    # Only those that can change are read, since a group may have tens of thousands.
    if matched:
        changeable = Q(reason__in=UNDECIDED) | Q(source__in=COMPONENTS) & ~Q(code=matched.code)
    else:
        changeable = Q(source=Source.FLM)
    members = subsample.responses.open().filter(changeable, match_key=match_key).values("pk")[: MOST_AT_ONCE + 1]
    states, now = ledger.states(Response.objects.filter(pk__in=members)), timezone.now()
    placements = place_group(((state.case(now), _present(state)) for state in states), matched)
    place(ledger, [(state, placements[state.id]) for state in states if state.id in placements], version_id)
    if len(states) > MOST_AT_ONCE or (placements and not matched):
        # A job places the rest of a large group, and asks a classifier about those that FLM gave back.
        request_routing(Subsample.objects.filter(pk=subsample.pk))
    elif placements:
        request_verdict(subsample)


def _present(state: State) -> Verdict:
    return Verdict(state.code, Source(state.source)) if state.code else Verdict()


def _group(ledger: Ledger, match_key: str) -> tuple[Counter[str], set[tuple[str, str, str]]]:
    """Its votes, and the codes, sources and reasons that its other members have in open batches.

    A decision on many responses is one vote.
    """
    ledger.flush()
    columns = "r.code, r.source, r.reason, r.excluded, b.state"
    sql = f"""SELECT {columns}, COUNT(*) - COUNT(r.page) + COUNT(DISTINCT r.page) FROM {RESPONSES}
        WHERE r.subsample_id = %(subsample)s AND r.match_key = %(key)s AND b.state != 'loading' GROUP BY {columns}"""
    merges = {code.value: code.merged_into for code in ledger.codes if code.retired}
    votes: Counter[str] = Counter()
    others = set()
    for code, source, reason, excluded, state, count in select_rows(sql, subsample=ledger.subsample.pk, key=match_key):
        if source in HUMAN_SOURCES and not excluded:
            votes[merges.get(code, code)] += count
        elif state == Batch.State.OPEN:
            others.add((code, source, reason))
    return votes, others
