"""Draws and reads a pool's audits as the site does, for a replay and for a plan."""

from collections.abc import Callable, Sequence
from typing import Protocol

from scoring.cascade.records import Policy
from scoring.cascade.routing.verdicts import MachineCode, Stratum, VerdictState, next_audits, refuted_alone, verdict_on


class Audited(Protocol):
    """A subsample, known by its position in the pool."""

    def stratum(self, position: int) -> Stratum: ...
    def lowest(self, position: int, count: int) -> list[MachineCode]: ...
    def audit(self, code: MachineCode) -> None: ...
    def pause(self) -> None: ...


def read_audits(pool: Sequence[Audited], policy: Policy, set_limits: Callable[[], None]) -> None:
    """Pauses what the audits refute, after which the rest need new limits, and draws audits until none is due."""
    if policy.audit_rate == 0:
        return
    strata = {at: one.stratum(at) for at, one in enumerate(pool)}
    while standing := [stratum for stratum in strata.values() if stratum.size]:
        fallen = refuted_alone(standing, policy)
        if fallen or verdict_on(standing, policy).state == VerdictState.REFUTED:
            for stratum in fallen or standing:
                pool[stratum.subsample].pause()
            set_limits()
            changed = set(strata)
        elif drawn := next_audits(standing, lambda own, n: pool[own.subsample].lowest(own.subsample, n), policy):
            for code in drawn:
                pool[code.subsample].audit(code)
            changed = {code.subsample for code in drawn}
        else:
            return
        strata |= {at: pool[at].stratum(at) for at in changed}
