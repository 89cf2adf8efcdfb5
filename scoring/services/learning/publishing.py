"""Carries out a routing plan in short transactions, while raters go on coding.

Until the last, the subsample is outdated: its machine codes are unconfirmed, and no audit is drawn from them. If the
job is killed, its next attempt makes a new plan from what was written.
"""

from collections import defaultdict
from collections.abc import Sequence
from datetime import datetime
from typing import NamedTuple

from django.utils import timezone

from scoring.cascade.records import Json, Progress, Reason
from scoring.models import Subsample
from scoring.services.coding.audits import start_afresh
from scoring.services.coding.ledger import Ledger, State, last_decision, ledger_for
from scoring.services.coding.placement import discarded_audits, placed
from scoring.services.coding.rescoring import request_pooling, request_routing, request_verdict
from scoring.services.learning.routing import RoutingPlan, course_of, matched_groups
from scoring.services.turns import in_turns


class Move(NamedTuple):
    before: State
    after: State
    evidence: Json | None


class Publication:
    """Made in the transaction that puts the version live."""

    def __init__(self, ledger: Ledger, version_id: int, plan: RoutingPlan) -> None:
        self.plan, self.version_id, self.seen = plan, version_id, plan.last_decision
        self.this = ledger.subsample.row
        self.this.update(live_version=version_id, outdated=True)
        self.course = course_of(self.this.select_related("item__assessment").defer(*Subsample.LARGE).get())
        audited = ledger.subsample.audits.filter(batch__in=plan.replaced_batches, discarded=False)
        if replaced := set(audited.values_list("batch", flat=True)):
            start_afresh(ledger, replaced)
        self.discarded = discarded_audits(ledger.subsample)
        self.must_route_again = bool(replaced)
        self.overturned: set[str] = set()
        """The groups whose match is no longer the one that the plan rests on."""
        self.votes: dict[str, dict[int, State]] = defaultdict(dict)

    def place_all(self, progress: Progress) -> bool:
        """Returns False if a coordinator or a refutation has changed the course, and the rest must not be written."""
        plan, moves = self.plan, []
        for pk, before in plan.found.items():
            if before.vote is not None:
                self.votes[plan.keys[pk]][pk] = before
            after, evidence = self._placed(plan.prepared[pk])
            if after != before:
                moves.append(Move(before, after, evidence))
        moves.sort(key=lambda move: move.before.vote is None)  # Votes first, so that no group is long without them.
        for turn in in_turns(moves):
            with ledger_for(plan.subsample_id) as ledger:
                if not self._catch_up(ledger):
                    return False
                for step in turn:
                    self._move(ledger, step)
                self.seen = last_decision()
            progress(0.95, "Routing")
        return True

    def finish(self, ledger: Ledger) -> bool:
        if not self._catch_up(ledger):
            return False
        self.this.update(calibrated_on=self.plan.calibrated_on, outdated=False)
        if self.must_route_again:
            request_routing(self.this)
        request_pooling(ledger.subsample)
        request_verdict(ledger.subsample)
        return True

    def _placed(self, state: State) -> tuple[State, Json | None]:
        if placement := self.plan.placements.get(state.id):
            return placed(state, placement, self.version_id, self.discarded), placement.verdict.evidence
        return state, None

    def _move(self, ledger: Ledger, moves: Sequence[Move]) -> None:
        """What happened to a response since the plan outranks it."""
        states, now = {state.id: state for state in ledger.states_of([m.before.id for m in moves])}, timezone.now()
        for before, after, evidence in moves:
            if (state := states.get(before.id)) is None:
                continue
            if state != before or after.match_key in self.overturned:
                after, evidence = self.plan.prepare(state), None
                self.must_route_again |= _awaits_placement(after, now)
            ledger.change(state, after, evidence=evidence)
        ledger.flush()

    def _catch_up(self, ledger: Ledger) -> bool:
        """Reads what others have decided since the last turn. Returns whether the plan still holds."""
        if course_of(ledger.subsample) != self.course:
            return False
        keys, planned, now = self.plan.keys, self.plan.matches, timezone.now()
        for state in ledger.decided_since(self.seen):
            if (key := keys.get(state.id)) is None:
                continue
            self.must_route_again |= _awaits_placement(state, now)
            self.votes[key][state.id] = state
            if planned is not None and matched_groups(self.votes[key].values(), keys).get(key) != planned.get(key):
                self.overturned.add(key)
                self.must_route_again = True
        return True


def _awaits_placement(state: State, now: datetime) -> bool:
    return state.movable(now) and state.reason != Reason.AUDIT
