"""What a batch's own blind sample says of a pool's machine codes, and which of them to audit next.

Every machine code has an audit draw, and the lowest draws are audited first. So the audits below the lowest draw that
is still unaudited are a random sample of all machine codes, however those were added to.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from enum import StrEnum
from functools import lru_cache
from heapq import nsmallest
from math import ceil
from typing import NamedTuple

from scoring.cascade.records import Policy
from scoring.cascade.routing.draws import redraw
from scoring.measures.sequential import TOLERANCE, confirms, refutes

POOL_ERROR_RATE, SUBSAMPLE_ERROR_RATE = 0.04, 0.01
"""The chances of refuting a sound pool, and any of its subsamples: one in twenty together."""

OWN_SHARE, MOST_OWN_AUDITS = 0.05, 50
"""Without an audit rate, each subsample gets this share up to this count, or a pool could hide one broken item."""

LOOK_AHEAD = 2000
"""The most audits that are foreseen, or drawn for the verdict in one step."""


class VerdictState(StrEnum):
    CONFIRMED = "confirmed"
    UNCONFIRMED = "unconfirmed"
    REFUTED = "refuted"


class DrawnAudit(NamedTuple):
    draw: float
    agreed: bool | None
    """None while it waits for a rater."""


class MachineCode(NamedTuple):
    """One that stands, and so could be audited."""

    draw: float
    response: int
    subsample: int


@dataclass(frozen=True)
class Stratum:
    """One subsample's machine codes in one batch."""

    subsample: int
    unaudited: int
    lowest_draw: float
    """Of the unaudited ones; 1 if there is none."""
    audits: Sequence[DrawnAudit]
    calibrated: bool = False
    """Its promise rests on a random sample of this very batch, which is its blind sample."""
    undecided: int = 0
    """Responses that wait for people, and that a later version may code."""

    @property
    def size(self) -> int:
        return self.unaudited + len(self.audits)


@dataclass(frozen=True)
class AuditSample:
    """The audits that are a random sample of some strata together."""

    population: int = 0
    agreed: int = 0
    differed: int = 0
    waiting: int = 0

    @classmethod
    def of(cls, strata: Sequence[Stratum]) -> "AuditSample":
        cutoff = min((stratum.lowest_draw for stratum in strata), default=1.0)
        outcomes = [audit.agreed for stratum in strata for audit in stratum.audits if audit.draw < cutoff]
        return cls(sum(stratum.size for stratum in strata), *map(outcomes.count, (True, False, None)))

    @classmethod
    def all_of(cls, stratum: Stratum) -> "AuditSample":
        return cls.of([replace(stratum, lowest_draw=1.0)])

    @property
    def coded(self) -> int:
        return self.agreed + self.differed

    @property
    def size(self) -> int:
        return self.coded + self.waiting

    def refutes(self, policy: Policy) -> bool:
        """Raters work item by item, so those that are coded are no random part: the rest count as agreeing."""
        return refutes(self.size, self.differed, policy.target, POOL_ERROR_RATE)

    def confirms(self, policy: Policy) -> bool:
        """Here those that wait count as errors."""
        return confirms(self.size, self.differed + self.waiting, self.population, policy.target, policy.assurance)

    def audits_needed(self, policy: Policy, error_share: float) -> int:
        """How many more must be coded for a verdict, those that wait included, if this share of them differ."""
        return _audits_needed(self, policy.target, policy.assurance, error_share)


@lru_cache(4096)
def _audits_needed(sample: AuditSample, target: float, assurance: float, error_share: float) -> int:
    """Kept, since it may take `LOOK_AHEAD` steps and pages ask again and again."""
    most = min(sample.population - sample.coded, sample.waiting + LOOK_AHEAD)
    for more in range(sample.waiting, most):
        audits, errors = sample.coded + more, sample.differed + error_share * more
        if confirms(audits, errors, sample.population, target, assurance):
            return more
        if refutes(audits, errors, target, POOL_ERROR_RATE):
            return more
    return most


@dataclass(frozen=True)
class PoolVerdict:
    state: VerdictState
    sample: AuditSample
    """It leaves out the strata that are calibrated, unless it is the one that refutes the pool."""
    audits_needed: int = 0
    """About how many more audits raters must code until the state is known."""


def audit_draw(draw: float, discarded: int = 0) -> float:
    """A response's place in the audit. Once audits were `discarded`, the lowest places are used up, so all change."""
    return redraw(draw, b"audit%d" % discarded if discarded else b"audit")


def verdict_on(strata: Sequence[Stratum], policy: Policy) -> PoolVerdict:
    sample = AuditSample.of([stratum for stratum in strata if not stratum.calibrated])
    for evidence in (sample, AuditSample.of(strata)):
        if evidence.refutes(policy):
            return PoolVerdict(VerdictState.REFUTED, evidence)
    if not sample.population or sample.confirms(policy):
        return PoolVerdict(VerdictState.CONFIRMED, sample)
    # Few audits say little about the next ones, so their error share starts at half of what the target allows.
    error_share = (sample.differed + 25 * (1 - policy.target)) / (sample.coded + 50)
    return PoolVerdict(VerdictState.UNCONFIRMED, sample, sample.audits_needed(policy, error_share))


def refuted_alone(strata: Sequence[Stratum], policy: Policy) -> list[Stratum]:
    """The subsamples whose own audits refute their floor."""
    floor = policy.own_target if policy.shares_evidence else policy.target
    error_rate = SUBSAMPLE_ERROR_RATE / max(len(strata), 1)
    samples = ((stratum, AuditSample.all_of(stratum)) for stratum in strata)
    return [stratum for stratum, own in samples if floor and refutes(own.coded, own.differed, floor, error_rate)]


def outdates_audits(codes: Sequence[tuple[str, str | None]]) -> bool:
    """Whether a routing leaves a stratum's audits behind. Each present code comes with its new one, or None."""
    kept = [old == new for old, new in codes if new is not None]
    return 2 * len(kept) < len(codes) or kept.count(False) > max(1, TOLERANCE * len(kept))


Lowest = Callable[[Stratum, int], list[MachineCode]]
"""Gives so many of a stratum's unaudited codes, those with the lowest draws."""


def next_audits(strata: Sequence[Stratum], lowest: Lowest, policy: Policy) -> list[MachineCode]:
    """What to audit now. Call it again once these are drawn, until it gives none."""
    if policy.audit_rate == 0:
        return []
    own = [code for stratum in strata for code in _own_audits(stratum, lowest, policy)]
    return own or _verdict_audits([stratum for stratum in strata if not stratum.calibrated], lowest, policy)


def expected_audits(sizes: Sequence[int], agreement: float, policy: Policy) -> list[float]:
    """About how many audits each subsample of a pool gets, by its machine codes, if so many of these agree."""
    if policy.audit_rate == 0 or not sum(sizes):
        return [0.0] * len(sizes)
    share = AuditSample(sum(sizes)).audits_needed(policy, 1 - agreement) / sum(sizes)
    return [min(size, max(policy.audit_minimum, size * max(share, _own_rate(size, policy)))) for size in sizes]


def _own_rate(size: int, policy: Policy) -> float:
    return min(OWN_SHARE, MOST_OWN_AUDITS / max(size, 1)) if policy.audit_rate is None else policy.audit_rate


def _own_audits(stratum: Stratum, lowest: Lowest, policy: Policy) -> list[MachineCode]:
    rate = 0.0 if stratum.calibrated and policy.audit_rate is None else _own_rate(stratum.size, policy)
    short = policy.audit_minimum - len(stratum.audits)
    if not stratum.unaudited or (short <= 0 and stratum.lowest_draw >= rate):
        return []
    codes = lowest(stratum, max(short, ceil(rate * stratum.size)))
    return [code for place, code in enumerate(codes) if place < short or code.draw < rate]


def _verdict_audits(strata: Sequence[Stratum], lowest: Lowest, policy: Policy) -> list[MachineCode]:
    """The fewest that could confirm the pool. Each error among them then calls for more."""
    sample = AuditSample.of(strata)
    if not sample.population:
        return []
    wanted = sample.coded + sample.audits_needed(policy, 0.0)
    # Audits of the first few machine codes would say little about the many that are yet to come.
    undecided = sum(stratum.undecided for stratum in strata)
    wanted = int(wanted * min(1.0, 2 * sample.population / (sample.population + undecided)))
    if wanted <= sample.size:
        return []
    codes = [code for stratum in strata if stratum.unaudited for code in lowest(stratum, wanted - sample.size)]
    draws = [*(code.draw for code in codes), *(audit.draw for stratum in strata for audit in stratum.audits)]
    last = max(nsmallest(wanted, draws), default=0.0)
    return [code for code in codes if code.draw <= last]
