"""Finds, without holding a lock, where a cascade version places every open response."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field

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
from scoring.cascade.routing.queue_order import sample_rank
from scoring.cascade.routing.verdicts import outdates_audits
from scoring.models import Response, Subsample
from scoring.services.coding.ledger import State, last_decision, ledger_for, read_states
from scoring.services.learning.cascades import blind_codes, non_attempts_in
from scoring.services.learning.pooling import pool_of


@dataclass(frozen=True)
class Readings:
    """What a cascade makes of the responses' texts, by id."""

    keys: Mapping[int, str]
    verdicts: Mapping[int, Verdict]


def read(
    subsample: Subsample, cascade: Cascade, states: list[State], answers: Mapping[int, Answer], progress: Progress
) -> Readings:
    distinct = {answer: cascade.normaliser.key(answer) for answer in set(answers.values())}
    keys = {pk: distinct[answer] for pk, answer in answers.items()}
    if subsample.stopped:
        return Readings(keys, {})
    states = [state for state in states if state.id in answers]
    matched = matched_groups(states, keys) if _matches(subsample, cascade) else {}
    unmatched = [s.id for s in states if not (s.closed or s.source in HUMAN_SOURCES or keys[s.id] in matched)]
    verdicts = cascade.classify([answers[pk] for pk in unmatched], progress)
    listed, scores = non_attempts_in(subsample.item.assessment, subsample.language), subsample.item.scores()
    found = zip(unmatched, verdicts, strict=True)
    return Readings(keys, {pk: listed.without_credit(answers[pk].text, verdict, scores) for pk, verdict in found})


def course_of(subsample: Subsample) -> tuple[object, ...]:
    """All that a routing rests on but the responses. Once it differs, what the routing found is out of date."""
    versions = subsample.live_version_id, subsample.pinned_version_id
    return *versions, subsample.forgettings, subsample.paused, subsample.human_only, subsample.item.assessment.policy


@dataclass
class RoutingPlan:
    """Where every response goes, as the subsample stood after one decision."""

    subsample_id: int
    last_decision: int
    found: dict[int, State]
    keys: Mapping[int, str]
    raters_needed: Mapping[int, int]
    """For the members of the reliability sample."""
    sample: frozenset[int] = frozenset()
    prepared: dict[int, State] = field(default_factory=dict)
    placements: Mapping[int, Placement] = field(default_factory=dict)
    matches: Mapping[str, str | None] | None = None
    """FLM's code for each eligible group, if it codes at all."""
    replaced_batches: list[int] = field(default_factory=list)
    calibrated_on: int | None = None

    def prepare(self, state: State) -> State:
        """With its key and its places in the samples, which it gets whatever has happened to it."""
        after = state if state.match_key == self.keys[state.id] else state._replace(match_key=self.keys[state.id])
        if not _may_be_drawn(state):
            return after
        after = _with_raters(after, self.raters_needed.get(state.id, 1))
        return after._replace(in_sample=True) if state.id in self.sample else after


def plan_routing(subsample: Subsample, cascade: Cascade, readings: Readings) -> RoutingPlan:
    """States are read again here, so a code that arrived while the cascade was reading outranks it."""
    with ledger_for(subsample.pk):
        seen = last_decision()
    found = {state.id: state for state in sorted(read_states(subsample)) if state.id in readings.keys}
    plan = RoutingPlan(subsample.pk, seen, found, readings.keys, _draw_reliability_sample(subsample, found))
    states, now, blind = list(map(plan.prepare, found.values())), timezone.now(), blind_codes(subsample)
    cases = [state.case(now, blind.get(state.id)) for state in states]
    result = dispatch(cases, readings.verdicts, cascade, subsample.item.assessment.policy, paused=subsample.stopped)
    plan.sample, plan.placements = result.sample, result.placements
    plan.prepared = {state.id: plan.prepare(state) if state.id in plan.sample else state for state in states}
    if _matches(subsample, cascade):
        plan.matches = matched_groups(found.values(), readings.keys)
    plan.replaced_batches = _replaced_batches(plan.prepared, plan.placements)
    plan.calibrated_on = _calibrated_on(subsample, cascade, cases)
    return plan


def _matches(subsample: Subsample, cascade: Cascade) -> bool:
    return cascade.matches and Source.FLM in subsample.item.assessment.components and not subsample.stopped


def matched_groups(states: Iterable[State], keys: Mapping[int, str]) -> dict[str, str | None]:
    """FLM's code for each eligible group among these responses."""
    pool = build_pool(one_vote_a_page((keys[s.id], vote, s.page) for s in states if (vote := s.vote) is not None))
    return {key: matched.code for key, votes in pool.items() if (matched := match(votes))}


def _replaced_batches(states: Mapping[int, State], placements: Mapping[int, Placement]) -> list[int]:
    """Those whose audits would no longer speak for their machine codes, because these all go or many change."""
    codes: dict[int, list[tuple[str, str | None]]] = defaultdict(list)
    for pk, placement in placements.items():
        if states[pk].source in COMPONENTS:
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


def _may_be_drawn(state: State) -> bool:
    return not (state.imported or state.closed or state.page)


def _draw_reliability_sample(subsample: Subsample, states: Mapping[int, State]) -> dict[int, int]:
    """Several raters code a random sample of all that arrived uncoded, however easy."""
    assessment = subsample.item.assessment
    if not (assessment.double_code_share or assessment.double_code_count):
        return {}
    draws = {state.id: state.draw for state in states.values() if _may_be_drawn(state)}
    chosen = reliability_sample(draws, assessment.double_code_share, assessment.double_code_count)
    return dict.fromkeys(chosen, assessment.double_code_raters)


def _with_raters(state: State, needed: int) -> State:
    if needed == state.raters_needed or state.source == Source.ADJUDICATION:
        return state
    owed = max(needed - state.codings, 0)
    after = state._replace(raters_needed=needed, wanted=0 if state.flagged else owed)
    if state.codings:
        after = after._replace(reason=Reason.RELIABILITY.value if owed or state.disputed else "")
    elif state.reason not in (Reason.AUDIT, Reason.CALIBRATION, Reason.RETURNED):
        reason = Reason.RELIABILITY if needed > 1 else Reason.UNCERTAIN
        after = after._replace(code="", source="", reason=reason.value, confidence=None)
    return after._replace(rank=sample_rank(state.draw))
