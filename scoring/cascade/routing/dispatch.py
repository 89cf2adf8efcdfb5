"""Decides, for every open response of a subsample, whether a component codes it or where it waits for people."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence

from scoring.cascade.cascade import Cascade
from scoring.cascade.matching.flm import build_pool, match, one_vote_a_page
from scoring.cascade.records import Case, Dispatch, Placement, Policy, Reason, Source, Verdict
from scoring.cascade.routing.calibration import draw_calibration
from scoring.cascade.routing.queue_order import Tier, rank_deferrals, rank_for_learning, sample_rank

UNDECIDED = (Reason.UNTRAINED, Reason.UNCERTAIN)
"""The deferrals that the machine may yet code."""
_SAMPLED = (Reason.AUDIT, Reason.CALIBRATION)


def dispatch(
    cases: Sequence[Case], classified: Mapping[int, Verdict], cascade: Cascade, policy: Policy, *, paused: bool = False
) -> Dispatch:
    """Places every movable case, except those that wait as audits or calibration, which are never taken back.

    `cases` are all the subsample's non-blank responses; `classified` holds `cascade.classify` for the open ones.
    """
    pool = build_pool(one_vote_a_page((case.key, case.vote, case.page) for case in cases if case.vote is not None))
    may_match = cascade.matches and Source.FLM in policy.components
    matches = {key: match(votes) for key, votes in pool.items()} if may_match else {}
    sample = draw_calibration(cases, cascade.evidence.sample_wanted if policy.name == "assured" else 0)
    unseen = Verdict(reason=cascade.deferral_reason)

    placements: dict[int, Placement] = {}
    waiting: list[Case] = []
    verdicts: dict[int, Verdict] = {}
    under_way: Counter[str] = Counter()
    for case in cases:
        if case.vote is not None:
            continue
        if not case.movable or case.reason in _SAMPLED:
            under_way[case.key] += case.reason is not None and not case.closed
        elif case.in_sample or case.id in sample:
            placements[case.id] = Placement(Verdict(reason=Reason.CALIBRATION), sample_rank(case.draw))
            under_way[case.key] += 1
        else:
            verdict = (
                Verdict(reason=Reason.PAUSED) if paused else matches.get(case.key) or classified.get(case.id, unseen)
            )
            if verdict.source is not None and verdict.source not in policy.components:
                verdict = unseen
            if verdict.code is None:
                verdicts[case.id] = verdict
                waiting.append(case)
            else:
                placements[case.id] = Placement(verdict)

    confidence = {case.id: verdicts[case.id].confidence for case in waiting}
    if policy.name == "assured" and cascade.stages:
        ranks = rank_for_learning(waiting, confidence, under_way)
    else:
        ranks = rank_deferrals(waiting, confidence, pool, under_way)
    for id_, rank in ranks.items():
        placements[id_] = Placement(verdicts[id_], rank)
    return Dispatch(placements, sample)


def place_group(members: Iterable[tuple[Case, Verdict]], matched: Verdict | None) -> dict[int, Placement]:
    """Places an FLM group again after its votes changed. Each member comes with its present code or deferral.

    Where the group no longer matches, FLM's codes go back to people until the next dispatch.
    """
    movable = [(case, present) for case, present in members if case.movable]
    if matched is None:
        doubt = Verdict(reason=Reason.UNCERTAIN)
        unfounded = [case for case, present in movable if present.source == Source.FLM]
        return {case.id: Placement(doubt, Tier.GROUP_REMAINDERS + case.draw) for case in unfounded}
    return {
        case.id: Placement(matched)
        for case, present in movable
        if case.reason in UNDECIDED or present.code not in (None, matched.code)
    }
