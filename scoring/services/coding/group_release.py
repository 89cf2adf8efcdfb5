"""The quick half of feedback: a changed vote decides its FLM group again at once."""

from collections import Counter
from collections.abc import Iterable

from django.utils import timezone

from scoring.cascade.matching.flm import match
from scoring.cascade.records import COMPONENTS, HUMAN_SOURCES, Source, Verdict
from scoring.cascade.routing.dispatch import UNDECIDED, place_group
from scoring.services.bulk import select_rows
from scoring.services.coding.ledger import RESPONSES, Ledger, State
from scoring.services.coding.placement import place
from scoring.services.coding.rescoring import request_routing, request_verdict

MOST_AT_ONCE = 100
"""The responses that one code moves while its rater waits. A job moves a larger group."""
_MEMBERS = f"FROM {RESPONSES} WHERE r.subsample_id = %(subsample)s AND r.match_key = %(key)s"


def decide_group(ledger: Ledger, match_key: str) -> None:
    subsample, version_id = ledger.subsample, ledger.subsample.live_version_id
    if not match_key or version_id is None or subsample.stopped:
        return
    if Source.FLM not in ledger.assessment.components or not ledger.version_matches:
        return
    votes, has_flm_codes = _group(ledger, match_key)
    matched = match(votes)
    if subsample.outdated if matched else not has_flm_codes:
        return
    if not (states := _changeable(ledger, match_key, matched)):
        return
    if len(states) > MOST_AT_ONCE:
        request_routing(subsample.row)
        return
    now = timezone.now()
    placements = place_group(((state.case(now), _present(state)) for state in states), matched)
    place(ledger, [(state, placements[state.id]) for state in states if state.id in placements], version_id)
    if placements and not matched:
        # A job asks a classifier about those that FLM gave back.
        request_routing(subsample.row)
    elif placements:
        request_verdict(subsample)


def _present(state: State) -> Verdict:
    return Verdict(state.code, Source(state.source)) if state.code else Verdict()


def _group(ledger: Ledger, match_key: str) -> tuple[Counter[str], bool]:
    """Its votes, and whether FLM has coded any of it in an open batch. A decision on many responses is one vote."""
    ledger.flush()
    sql = f"""SELECT r.code, COUNT(*) - COUNT(r.page) + COUNT(DISTINCT r.page) {_MEMBERS} AND b.state != 'loading'
        AND r.source IN ({_listed(HUMAN_SOURCES)}) AND NOT r.excluded GROUP BY r.code
        UNION ALL SELECT NULL, 0 WHERE EXISTS (SELECT 1 {_MEMBERS} AND b.state = 'open' AND r.source = 'flm')"""
    counted = dict(select_rows(sql, subsample=ledger.subsample.pk, key=match_key))
    merges = {code.value: code.merged_into for code in ledger.codes if code.retired}
    votes: Counter[str] = Counter()
    for code in filter(None, counted):
        votes[merges.get(code, code)] += counted[code]
    return votes, None in counted


def _changeable(ledger: Ledger, match_key: str, matched: Verdict | None) -> list[State]:
    """Each condition is a range of the group's index, since a group may have tens of thousands that cannot change."""
    conditions = ["r.source = 'flm'"]
    if matched:
        conditions = [f"r.source IN ({_listed(COMPONENTS)}) AND r.code {other} %(code)s" for other in "<>"]
        conditions.append(f"r.source = '' AND r.reason IN ({_listed(UNDECIDED)})")
    ids = " UNION ALL ".join(f"SELECT r.id {_MEMBERS} AND b.state = 'open' AND {one}" for one in conditions)
    return ledger.states_where(
        f"r.id IN ({ids} LIMIT {MOST_AT_ONCE + 1})", key=match_key, code=matched and matched.code
    )


def _listed(values: Iterable[str]) -> str:
    return ", ".join(f"'{value}'" for value in sorted(values))
