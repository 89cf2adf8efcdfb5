"""Puts a cascade version live and places every open response by it, in one transaction."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass

from django.utils import timezone

from scoring.cascade.cascade import Cascade
from scoring.cascade.matching.flm import build_pool, match, one_vote_a_page
from scoring.cascade.records import (
    COMPONENTS,
    HUMAN_SOURCES,
    Answer,
    Case,
    Placement,
    Progress,
    Reason,
    Source,
    Verdict,
)
from scoring.cascade.routing.calibration import calibrated_batch
from scoring.cascade.routing.dispatch import dispatch
from scoring.cascade.routing.double_coding import reliability_sample
from scoring.cascade.routing.queue_order import Tier
from scoring.cascade.routing.verdicts import outdates_audits
from scoring.models import CascadeVersion, Response, Subsample
from scoring.services.coding.audits import start_afresh
from scoring.services.coding.ledger import Ledger, State
from scoring.services.coding.placement import place
from scoring.services.coding.rescoring import request_pooling, request_routing, request_verdict
from scoring.services.learning.cascades import blind_codes, non_attempts_in
from scoring.services.learning.pooling import pool_of


@dataclass(frozen=True)
class Readings:
    """What a cascade makes of the responses' texts, by id. This is the slow part, so it is done before locking."""

    keys: Mapping[int, str]
    verdicts: Mapping[int, Verdict]


def read(
    subsample: Subsample, cascade: Cascade, states: list[State], answers: Mapping[int, Answer], progress: Progress
) -> Readings:
    distinct = {answer: cascade.normaliser.key(answer) for answer in set(answers.values())}
    keys = {pk: distinct[answer] for pk, answer in answers.items()}
    if subsample.paused or subsample.human_only:
        return Readings(keys, {})
    states = [state for state in states if state.id in answers]
    pool = build_pool(one_vote_a_page((keys[s.id], s.vote, s.page) for s in states if s.vote is not None))
    matches = cascade.matches and Source.FLM in subsample.item.assessment.components
    matched = {key for key, votes in pool.items() if matches and match(votes)}
    unmatched = [s.id for s in states if not (s.closed or s.source in HUMAN_SOURCES or keys[s.id] in matched)]
    verdicts = cascade.classify([answers[pk] for pk in unmatched], progress)
    listed, scores = non_attempts_in(subsample.item.assessment, subsample.language), subsample.item.scores()
    found = zip(unmatched, verdicts, strict=True)
    return Readings(keys, {pk: listed.without_credit(answers[pk].text, verdict, scores) for pk, verdict in found})


def route(ledger: Ledger, version: CascadeVersion, cascade: Cascade, readings: Readings) -> None:
    """States are read again here, so a code that arrived while the cascade was reading outranks it."""
    subsample = ledger.subsample
    subsample.live_version = version
    states = {
        state.id: ledger.change(state, state._replace(match_key=readings.keys[state.id]))
        for state in sorted(ledger.states())
        if state.id in readings.keys
    }
    states |= _draw_reliability_sample(ledger, states)
    now = timezone.now()
    blind = blind_codes(subsample)
    cases = [state.case(now, blind.get(state.id)) for state in states.values()]
    paused = subsample.paused or subsample.human_only
    result = dispatch(cases, readings.verdicts, cascade, ledger.assessment.policy, paused=paused)
    for pk in result.sample:
        states[pk] = ledger.change(states[pk], states[pk]._replace(in_sample=True))
    if replaced := _replaced_batches(states, result.placements):
        start_afresh(ledger, replaced)
        request_routing(Subsample.objects.filter(pk=subsample.pk))
    place(ledger, [(states[pk], placement) for pk, placement in result.placements.items()], version.pk)
    calibrated_on = _calibrated_on(subsample, cascade, cases)
    Subsample.objects.filter(pk=subsample.pk).update(live_version=version, calibrated_on=calibrated_on, outdated=False)
    request_pooling(subsample)
    request_verdict(subsample)


def _replaced_batches(states: Mapping[int, State], placements: Mapping[int, Placement]) -> list[int]:
    """Those whose audits no longer speak for their machine codes, because these all go or many change."""
    audited = {state.batch_id for state in states.values() if state.audited}
    codes: dict[int, list[tuple[str, str | None]]] = defaultdict(list)
    for pk, placement in placements.items():
        if states[pk].batch_id in audited and states[pk].source in COMPONENTS:
            codes[states[pk].batch_id].append((states[pk].code, placement.verdict.code))
    return [batch for batch, pairs in codes.items() if outdates_audits(pairs)]


def _calibrated_on(subsample: Subsample, cascade: Cascade, cases: list[Case]) -> int | None:
    """A sample that the batch's audit has once refuted does not stand in for an audit again."""
    if subsample.pinned_version_id:
        return None
    policy = subsample.item.assessment.policy
    batch = calibrated_batch(cases, cascade.evidence, policy)
    if batch and policy.shares_evidence:
        # The target then rests on the other subsamples' samples too.
        sampled = Response.objects.filter(subsample__in=pool_of(subsample), in_sample=True)
        if sampled.exclude(batch=batch, imported=False).exists():
            return None
    return None if subsample.refutations.filter(batch=batch).exists() else batch


def _draw_reliability_sample(ledger: Ledger, states: Mapping[int, State]) -> dict[int, State]:
    """Ask for several raters on a random sample of all that arrived uncoded, however easy. Returns the changes."""
    assessment = ledger.assessment
    candidates = [state for state in states.values() if not (state.imported or state.closed or state.page)]
    chosen: set[int] = set()
    if assessment.double_code_share or assessment.double_code_count:
        draws = {state.id: state.draw for state in candidates}
        chosen = reliability_sample(draws, assessment.double_code_share, assessment.double_code_count)
    changed = {}
    for state in candidates:
        needed = assessment.double_code_raters if state.id in chosen else 1
        if needed == state.raters_needed or state.source == Source.ADJUDICATION:
            continue
        owed = max(needed - state.codings, 0)
        after = state._replace(raters_needed=needed, wanted=0 if state.flagged else owed)
        if state.codings:
            after = after._replace(reason=Reason.RELIABILITY.value if owed or state.disputed else "")
        elif state.reason not in (Reason.AUDIT, Reason.CALIBRATION, Reason.RETURNED):
            reason = Reason.RELIABILITY if needed > 1 else Reason.UNCERTAIN
            after = after._replace(code="", source="", reason=reason.value, confidence=None)
        changed[state.id] = ledger.change(state, after._replace(rank=Tier.RANDOM_SAMPLE + state.draw))
    return changed
