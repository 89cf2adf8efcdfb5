"""Takes one pool's made-up responses through production's rules for thresholds, calibration, pooling and audits.

Unlike a replay, it trains no model, and each step covers all the codes between two trainings.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from math import ceil
from typing import NamedTuple

import numpy as np

from scoring.cascade.policies import looks
from scoring.cascade.policies.held_out import HeldOut
from scoring.cascade.policies.pool import FloorTest, limit_before_pooling, new_limits
from scoring.cascade.records import Policy
from scoring.cascade.routing.retraining import RETRAIN_GROWTH, RETRAIN_STEP
from scoring.cascade.routing.verdicts import DrawnAudit, MachineCode, Stratum
from scoring.studies.audits import read_audits
from scoring.studies.plan.outlook import NEVER, MadeUpResponses, Outlook


@dataclass(frozen=True)
class DoubleCoding:
    share: float = 0.0
    count: int = 0
    raters: int = 2


class Workload(NamedTuple):
    """The codes that people give, by their reason, and then the responses."""

    calibration: float
    deferred: float
    audits: float
    double_coding: float
    written: float
    by_machine: float
    """The audited ones too."""


class _MadeUpVersion(NamedTuple):
    test: FloorTest
    limit: int | None
    cuts: np.ndarray
    wrong: np.ndarray

    @property
    def cut(self) -> int | None:
        return self.test.within(self.limit)


class SubsampleProjection:
    """Its masks run over the history and the new responses."""

    def __init__(
        self, outlook: Outlook, made: MadeUpResponses, policy: Policy, double: DoubleCoding, random: np.random.Generator
    ) -> None:
        self.outlook, self.made, self.policy, self.double = outlook, made, policy, double
        size, self.random = len(made.cuts), random
        self.new = np.arange(size) >= made.history
        self.count = size - made.history
        self.coded, self.sample = ~self.new, ~self.new
        self.audited = np.zeros(size, bool)
        self.audit_draws = random.random(size)
        self.audits: list[DrawnAudit] = []
        self.twice = np.zeros(size, bool)
        doubled = min(max(round(double.share * self.count), double.count), self.count)
        self.twice[made.history + random.choice(self.count, doubled, replace=False)] = True
        self.calibration_codes = self.audit_codes = 0
        self.paused = outlook.by_people
        self.calibrated = not made.history
        self.trained_on = self.votes
        self.version: _MadeUpVersion | None = None
        live = outlook.live
        self._first_look, self._foreseen = (live.first_look, live.foreseen) if live else (None, 0)
        self.due = not self.paused
        if live and live.terms == policy.terms and not self.paused:
            self.version = _MadeUpVersion(live.test, live.limit, *made.after(self.votes))
            self.due = self.version.cut is None

    @property
    def votes(self) -> int:
        return self.outlook.trained_on * self.outlook.inherited + int(self.coded[self.made.history :].sum())

    @property
    def by_machine(self) -> np.ndarray:
        """The machine codes that stand."""
        if self.paused or self.version is None or self.version.cut is None:
            return np.zeros_like(self.coded)
        return (self.version.cuts <= self.version.cut) & ~(self.coded | self.sample | self.twice)

    @property
    def waiting(self) -> np.ndarray:
        return ~(self.coded | self.by_machine)

    def train(self, pool_size: int) -> None:
        """As `Cascade.fit` does."""
        policy, old, votes = self.policy, self.version, self.votes
        cuts, wrong = self.made.after(votes)
        sample, open_ = self.sample & self.coded, int((~self.coded).sum())
        held_out = _held_out(cuts, wrong, sample, self.coded & ~self.sample & ~self.audited, open_)
        self._first_look = looks.first_look_at(votes, held_out.size, self._first_look, self._foreseen)
        test = FloorTest.of(held_out, policy, first_look=self._first_look is not None)
        may_stay = old and old.test.may_outlast_refits(policy)
        if not (old and may_stay and old.test.held_out.share(old.cut) > held_out.share(test.cut)):
            limit = limit_before_pooling(test, pool_size, policy)
            self.version = _MadeUpVersion(
                test, old.limit if limit is None and pool_size > 1 and old else limit, cuts, wrong
            )
        assert self.version
        cleared = test.first_look and test.cut is not None
        wanted = 0 if cleared else looks.sample_wanted(held_out, self.version.cut, open_, pool_size, policy)
        self.sample[: max(wanted, self.made.history)] = True
        self._foreseen, self.trained_on, self.due = max(held_out.size, wanted), votes, False

    def code(self) -> None:
        """Gives codes in the queue's order, until they call for training or none waits."""
        waiting = self.waiting
        if self.paused or self.version is None:
            self.coded = self.coded | waiting
            return
        sampled = waiting & self.sample
        order = np.where(self.sample | self.twice, -2 * NEVER, -self.version.cuts)[waiting]
        step = max(RETRAIN_STEP, ceil(RETRAIN_GROWTH * self.trained_on)) - (self.votes - self.trained_on)
        chosen = np.flatnonzero(waiting)[np.argsort(order, kind="stable")[: max(step, 0)]]
        if completed := sampled.any() and sampled[chosen].sum() == sampled.sum():
            chosen = chosen[: np.flatnonzero(sampled[chosen])[-1] + 1]
        self.coded[chosen] = True
        self.calibration_codes += int((sampled & ~self.twice)[chosen].sum())
        self.due = bool(completed) or len(chosen) < waiting.sum()

    def stratum(self, position: int) -> Stratum:
        draws = self.audit_draws[self.by_machine]
        undecided = int((self.waiting & ~self.sample & ~self.twice).sum())
        return Stratum(position, len(draws), float(draws.min(initial=1)), self.audits, self.calibrated, undecided)

    def lowest(self, position: int, count: int) -> list[MachineCode]:
        ids = np.flatnonzero(self.by_machine)
        ids = ids[np.argsort(self.audit_draws[ids])[:count]]
        return [MachineCode(float(self.audit_draws[id_]), id_, position) for id_ in ids.tolist()]

    def audit(self, code: MachineCode) -> None:
        """Audits come first in the queue, so they are coded as soon as they are drawn."""
        assert self.version
        self.audits.append(DrawnAudit(code.draw, not self.version.wrong[code.response]))
        self.coded[code.response] = self.audited[code.response] = True
        self.audit_codes += 1

    def pause(self) -> None:
        self.paused = True
        self.discard_audits()

    def discard_audits(self) -> None:
        self.audits, self.audited = [], np.zeros_like(self.audited)
        self.audit_draws = self.random.random(len(self.coded))

    def workload(self) -> Workload:
        coded, twice, standing = int(self.coded[self.new].sum()), int(self.twice.sum()), int(self.by_machine.sum())
        deferred = coded - twice - self.calibration_codes - self.audit_codes
        by_machine = standing and standing + len(self.audits)
        return Workload(
            self.calibration_codes, deferred, self.audit_codes, twice * self.double.raters, self.count, by_machine
        )


def project(pool: Sequence[SubsampleProjection], policy: Policy) -> Workload:
    """Codes until nothing waits."""
    if policy.shares_evidence and any(one.made.history for one in pool):
        for one in pool:
            one.calibrated = False  # The pool's promise rests on that history.
    while True:
        before = [one.by_machine for one in pool]
        for one in pool:
            if one.due and not one.paused:
                one.train(len(pool))
        _set_limits(pool, policy)
        for one, codes in zip(pool, before, strict=True):
            if one.audits and 2 * (codes & one.by_machine).sum() < codes.sum():
                one.discard_audits()
        read_audits(pool, policy, lambda: _set_limits(pool, policy))
        if not any(one.waiting.any() for one in pool):
            return Workload(*np.sum([one.workload() for one in pool], axis=0).tolist())
        for one in pool:
            one.code()


def _set_limits(pool: Sequence[SubsampleProjection], policy: Policy) -> None:
    if members := [(one, one.version) for one in pool if one.version and not one.paused]:
        tests, old = [version.test for _, version in members], [version.limit for _, version in members]
        for at, limit in new_limits(tests, old, [one.count for one, _ in members], policy).items():
            members[at][0].version = members[at][1]._replace(limit=limit)


def _held_out(cuts: np.ndarray, wrong: np.ndarray, sample: np.ndarray, picked: np.ndarray, waiting: int) -> HeldOut:
    masks = (sample, sample & wrong, picked, picked & wrong)
    counts = np.array([np.bincount(cuts[mask], minlength=NEVER + 1)[:NEVER] for mask in masks])
    used = np.flatnonzero(counts[0])
    accepted, errors, taken, taken_errors = counts.cumsum(axis=1)[:, used]
    held_out = HeldOut(int(sample.sum()), used, accepted, errors, taken, taken_errors, waiting + int(picked.sum()))
    return held_out if waiting else replace(held_out, picked=0 * taken, picked_errors=0 * taken)
