"""The job that reads one language's audits: it stops what they refute, and draws more where they cannot tell yet."""

from collections import defaultdict
from functools import partial

from scoring.cascade.records import Json, Progress
from scoring.cascade.routing.verdicts import (
    AuditSample,
    MachineCode,
    Stratum,
    VerdictState,
    next_audits,
    refuted_alone,
    verdict_on,
)
from scoring.models import Assessment, Batch, Job, Refutation
from scoring.services.coding.audits import draw_audits
from scoring.services.coding.ledger import ledger_for
from scoring.services.verdicts.pools import Pool, pools_of, unaudited
from scoring.services.verdicts.refuting import carry_out, refute

DRAWN_AT_ONCE = 500
"""Raters wait for the subsample's lock."""


def run(job: Job, progress: Progress) -> Json:
    language = job.params["language"]
    carry_out(Refutation.objects.filter(batch__assessment=job.assessment_id, subsample__language=language))
    batches = Batch.objects.filter(assessment=job.assessment_id, state=Batch.State.OPEN).defer("mapping")
    for batch in batches.filter(tallies__subsample__language=language, tallies__imported=False).distinct():
        while True:
            progress(0.0, batch.name)
            batch.assessment = Assessment.objects.get(pk=batch.assessment_id)
            if not sum(_act_on(batch, pool) for pool in pools_of(batch, language) if not pool.outdated):
                break
    return {}


def _act_on(batch: Batch, pool: Pool) -> bool:
    """Returns whether anything changed, so that the pool has to be read again."""
    policy = batch.assessment.policy
    if fallen := refuted_alone(pool.strata, policy):
        return sum(refute(batch, pool, AuditSample.all_of(stratum), stratum.subsample) for stratum in fallen) > 0
    if (verdict := verdict_on(pool.strata, policy)).state == VerdictState.REFUTED:
        return refute(batch, pool, verdict.sample)
    chosen = defaultdict(list)
    for code in next_audits(pool.strata, partial(_lowest, batch), policy):
        chosen[code.subsample].append(code.response)
    drawn = 0
    for subsample_id, ids in chosen.items():
        for start in range(0, len(ids), DRAWN_AT_ONCE):
            with ledger_for(subsample_id) as ledger:
                if not ledger.subsample.outdated:
                    drawn += draw_audits(ledger, ids[start : start + DRAWN_AT_ONCE])
    return drawn > 0


def _lowest(batch: Batch, stratum: Stratum, count: int) -> list[MachineCode]:
    rows = unaudited(batch).filter(subsample=stratum.subsample).values_list("audit_draw", "pk", "subsample")
    return [MachineCode._make(row) for row in rows[:count]]
