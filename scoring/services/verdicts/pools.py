"""Reads a batch's machine codes and audits, pool by pool."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import asdict, dataclass, field
from typing import Self

from django.db.models import OuterRef, Q, QuerySet, Subquery, Sum

from scoring.cascade.records import COMPONENTS, Json
from scoring.cascade.routing.dispatch import UNDECIDED
from scoring.cascade.routing.verdicts import AuditSample, DrawnAudit, Stratum, VerdictState, refuted_alone, verdict_on
from scoring.models import Batch, Response


@dataclass
class Pool:
    """The subsamples of one language and domain that have machine codes or audits in one batch."""

    language: str
    domain: str
    strata: list[Stratum] = field(default_factory=list)
    outdated: bool = False
    """Some of its codes were given under other settings or on another site, and wait to be decided again."""


@dataclass(frozen=True)
class BatchVerdict:
    """One pool's verdict as pages show it, and as a closed batch keeps it."""

    language: str
    domain: str
    state: str
    machine_codes: dict[int, int]
    """By the id of the subsample."""
    sample: AuditSample
    audits_needed: int = 0
    calibrated: list[int] = field(default_factory=list)
    """The subsamples whose promise rests on the batch's own calibration sample."""
    outdated: bool = False

    @property
    def total(self) -> int:
        return sum(self.machine_codes.values())

    @property
    def calibrated_total(self) -> int:
        return sum(self.machine_codes.get(subsample, 0) for subsample in self.calibrated)

    def to_json(self) -> Json:
        return asdict(self)

    @classmethod
    def from_json(cls, saved: Json) -> Self:
        codes = {int(subsample): count for subsample, count in saved["machine_codes"].items()}
        nested: Json = {"machine_codes": codes, "sample": AuditSample(**saved["sample"])}
        return cls(**saved | nested)


def verdicts_of(batch: Batch, restored: Iterable[int] = ()) -> list[BatchVerdict]:
    """For each pool in which a machine code stands. `restored` has the subsample of each that closing gives back."""
    if batch.state == Batch.State.CLOSED:
        return [BatchVerdict.from_json(saved) for saved in batch.verdicts_at_close]
    found, policy, further = [], batch.assessment.policy, Counter(restored)
    for pool in pools_of(batch):
        verdict = verdict_on(pool.strata, policy)
        sizes = {stratum.subsample: stratum.unaudited + further[stratum.subsample] for stratum in pool.strata}
        if codes := {subsample: size for subsample, size in sizes.items() if size}:
            # The job that pauses a subsample may be waiting its turn, and the batch must not close meanwhile.
            about_to_fall = verdict.state == VerdictState.CONFIRMED and refuted_alone(pool.strata, policy)
            state = VerdictState.UNCONFIRMED if pool.outdated or about_to_fall else verdict.state
            calibrated = [stratum.subsample for stratum in pool.strata if stratum.calibrated]
            figures = (codes, verdict.sample, verdict.audits_needed, calibrated, pool.outdated)
            found.append(BatchVerdict(pool.language, pool.domain, state.value, *figures))
    return found


def states_by_subsample(batch: Batch) -> dict[int, str]:
    return {subsample: verdict.state for verdict in verdicts_of(batch) for subsample in verdict.machine_codes}


def pools_of(batch: Batch, language: str | None = None) -> list[Pool]:
    scope = Q(subsample__language=language) if language else Q()
    audits = _audits(batch, scope)
    lowest = unaudited(batch).filter(subsample=OuterRef("subsample")).values("audit_draw")[:1]
    cells = batch.tallies.filter(scope).values(
        "subsample", "subsample__language", "subsample__item__domain", "subsample__calibrated_on", "subsample__outdated"
    )
    totals = cells.annotate(
        machine=Sum("count", filter=Q(source__in=COMPONENTS), default=0),
        undecided=Sum("count", filter=Q(reason__in=UNDECIDED), default=0),
        lowest=Subquery(lowest),
    )
    pools: dict[tuple[str, str], Pool] = {}
    for row in totals.order_by("subsample"):
        if not (row["machine"] or row["subsample"] in audits):
            continue
        name = row["subsample__language"], row["subsample__item__domain"]
        pool = pools.setdefault(name, Pool(*name))
        pool.outdated |= bool(row["machine"]) and (row["subsample__outdated"] or row["lowest"] is None)
        lowest_draw = 1.0 if row["lowest"] is None else row["lowest"]
        own, calibrated = audits.get(row["subsample"], []), row["subsample__calibrated_on"] == batch.pk
        pool.strata.append(Stratum(row["subsample"], row["machine"], lowest_draw, own, calibrated, row["undecided"]))
    return [pools[name] for name in sorted(pools)]


def unaudited(batch: Batch) -> QuerySet[Response]:
    """Its machine codes, in the order in which they would be audited."""
    return Response.objects.filter(batch=batch, audit_draw__isnull=False).order_by("audit_draw")


def _audits(batch: Batch, scope: Q) -> dict[int, list[DrawnAudit]]:
    policy = batch.assessment.policy
    scores = batch.assessment.scores_by_item() if policy.agree_on_score else defaultdict(dict)
    rows = batch.audits.filter(scope, discarded=False)
    found = defaultdict(list)
    for subsample, item, draw, code, human in rows.values_list(
        "subsample", "subsample__item", "draw", "code", "human_code"
    ):
        found[subsample].append(DrawnAudit(draw, policy.agrees(scores[item], human, code) if human else None))
    return found
