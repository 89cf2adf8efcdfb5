"""Decides, for every open response of a subsample, whether a component codes it or where it waits for people."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from heapq import nsmallest

from scoring.cascade.cascade import Cascade
from scoring.cascade.matching.flm import build_pool, match
from scoring.cascade.records import Case, Dispatch, Placement, Policy, Reason, Source, Verdict
from scoring.cascade.routing.calibration import draw_calibration
from scoring.cascade.routing.draws import redraw
from scoring.cascade.routing.queue_order import rank_deferrals, sample_rank

_STANDING = (Reason.AUDIT, Reason.CALIBRATION)


def dispatch(
    cases: Sequence[Case], classified: Mapping[int, Verdict], cascade: Cascade, policy: Policy, *, paused: bool = False
) -> Dispatch:
    """Places every movable case, except standing audits and calibration deferrals, which are never taken back.

    `cases` are all the subsample's non-blank responses; `classified` holds `cascade.classify` for the open ones.
    """
    pool = build_pool((case.key, case.vote) for case in cases if case.vote is not None)
    may_match = cascade.matches and Source.FLM in policy.components
    matches = {key: match(votes) for key, votes in pool.items()} if may_match else {}
    sample = draw_calibration(cases, cascade.evidence.sample_wanted if policy.name == "assured" else 0)
    unseen = Verdict(reason=cascade.deferral_reason)

    placements: dict[int, Placement] = {}
    coded: list[Case] = []
    waiting: list[Case] = []
    verdicts: dict[int, Verdict] = {}
    under_way: Counter[str] = Counter()
    for case in cases:
        if case.vote is not None:
            continue
        if not case.movable or case.reason in _STANDING:
            under_way[case.key] += case.reason is not None and not case.closed
        elif case.in_sample or case.id in sample:
            placements[case.id] = Placement(Verdict(reason=Reason.CALIBRATION), sample_rank(case))
            under_way[case.key] += 1
        else:
            verdict = (
                Verdict(reason=Reason.PAUSED) if paused else matches.get(case.key) or classified.get(case.id, unseen)
            )
            if verdict.source is not None and verdict.source not in policy.components:
                verdict = unseen
            verdicts[case.id] = verdict
            (waiting if verdict.code is None else coded).append(case)

    audits = _draw_audits(coded, Counter(case.batch for case in cases if case.audited), policy)
    for case in coded:
        placements[case.id] = _audit(case, verdicts[case.id]) if case.id in audits else Placement(verdicts[case.id])
    confidence = {case.id: verdicts[case.id].confidence for case in waiting}
    for id_, rank in rank_deferrals(waiting, confidence, pool, under_way).items():
        placements[id_] = Placement(verdicts[id_], rank)
    return Dispatch(placements, sample)


def place_match(case: Case, verdict: Verdict, policy: Policy) -> Placement:
    """Places one response that a rater's code has just released through FLM."""
    drawn = not case.audited and _audit_draw(case) < policy.audit_rate
    return _audit(case, verdict) if drawn else Placement(verdict)


def _draw_audits(coded: Sequence[Case], drawn_before: Counter[int], policy: Policy) -> set[int]:
    """The audit rate's share of each batch's machine codes, and more where the batch is short of its minimum."""
    if policy.audit_rate <= 0:
        return set()
    batches: dict[int, dict[int, float]] = defaultdict(dict)
    for case in coded:
        if not case.audited:
            batches[case.batch][case.id] = _audit_draw(case)
    audits: set[int] = set()
    for batch, numbers in batches.items():
        by_rate = [id_ for id_, number in numbers.items() if number < policy.audit_rate]
        short = policy.audit_minimum - drawn_before[batch]
        audits.update(by_rate if len(by_rate) >= short else nsmallest(short, numbers, key=numbers.__getitem__))
    return audits


def _audit_draw(case: Case) -> float:
    return redraw(case.draw, b"audit")


def _audit(case: Case, verdict: Verdict) -> Placement:
    return Placement(Verdict(reason=Reason.AUDIT), sample_rank(case), audit_of=verdict)
