"""The scores of some batches, and their means as delivered and as people would have given them."""

from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Hashable, Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any, TypeVar

from django.db.models import Count, Exists, F, OuterRef, Q, Sum, Value
from django.db.models.functions import Coalesce

from scoring.cascade.records import COMPONENTS
from scoring.measures import Estimate
from scoring.measures.intervals import UNDEFINED
from scoring.measures.means import Alike, AuditedPair, Mean, corrected_mean, mean_of
from scoring.models import Amendment, Audit, Batch, Code, Item, Response, Subsample

Key = TypeVar("Key", bound=Hashable)

MOST_UNCODED = 0.05
"""The machine codes first and takes the easier responses, so a mean says little until nearly all have their code."""


@dataclass(frozen=True, slots=True)
class ScoredSubsample:
    """A subsample, with its item's codes."""

    pk: int
    item: str
    language: str
    domain: str
    codes: dict[str, Code]

    def score(self, code: str) -> float | None:
        return self.codes[code].score if code in self.codes else None


@dataclass(frozen=True, slots=True)
class ScoreCell:
    """Responses that are alike."""

    place: ScoredSubsample
    batch_id: int
    subgroups: Any
    code: str
    source: str
    machine_code: str
    """The machine's code that stands, or that stood at closing."""
    n: int
    weight: float
    squares: float

    def alike(self, code: str) -> Alike:
        return Alike(self.place.score(code), self.n, self.weight, self.squares)


@dataclass(frozen=True, slots=True)
class AuditedScore:
    place: ScoredSubsample
    subgroups: Any
    pair: AuditedPair


@dataclass
class ScoreTable:
    cells: list[ScoreCell] = field(default_factory=list)
    audits: list[AuditedScore] = field(default_factory=list)
    audited: Collection[tuple[int, int]] = ()
    """The strata that have a counted audit, each as the ids of its subsample and batch."""

    def by(self, keys: Callable[[ScoredSubsample, Any], Iterable[Key]]) -> dict[Key, "ScoreTable"]:
        """`keys` names the groups that a subsample and a response's subgroups belong to."""
        groups: dict[Key, ScoreTable] = defaultdict(lambda: ScoreTable(audited=self.audited))
        for cell in self.cells:
            for key in keys(cell.place, cell.subgroups):
                groups[key].cells.append(cell)
        for audit in self.audits:
            for key in keys(audit.place, audit.subgroups):
                groups[key].audits.append(audit)
        return dict(groups)

    def mean(self, sources: Collection[str] | None = None) -> Mean | None:
        return mean_of(cell.alike(cell.code) for cell in self.cells if sources is None or cell.source in sources)

    def corrected(self) -> Estimate:
        """It starts from the machine's codes at closing, or an error that was amended would be corrected twice."""
        machine = [cell for cell in self.cells if cell.machine_code]
        covered = sum(cell.n for cell in machine if (cell.place.pk, cell.batch_id) in self.audited)
        places = {cell.place.pk: cell.place for cell in self.cells}.values()
        scores = [code.score for place in places for code in place.codes.values() if code.score is not None]
        unfinished = sum(cell.n for cell in self.cells if not cell.code) > MOST_UNCODED * sum(c.n for c in self.cells)
        if not scores or unfinished or 2 * covered < sum(cell.n for cell in machine):
            return UNDEFINED
        return corrected_mean(
            [cell.alike(cell.code) for cell in self.cells if not cell.machine_code],
            [cell.alike(cell.machine_code) for cell in machine],
            [audit.pair for audit in self.audits],
            (min(scores), max(scores)),
        )


@dataclass(frozen=True)
class PoolMean:
    language: str
    domain: str
    mean: Mean | None
    corrected: Estimate


@dataclass(frozen=True)
class Weighting:
    used: bool
    partial: bool = False
    """Only some of the batches have sampling weights."""
    left_out: int = 0
    """The responses without one."""


def are_weighted(batches: Sequence[Batch]) -> bool:
    """Sampling weights count only if every batch has them, since a batch without would count for nothing."""
    return bool(batches) and all(batch.weighted for batch in batches)


def weighting_of(batches: Sequence[Batch], item: Item | None = None) -> Weighting:
    if not are_weighted(batches):
        return Weighting(used=False, partial=any(batch.weighted for batch in batches))
    without = Response.objects.filter(batch__in=batches, sampling_weight=None)
    return Weighting(used=True, left_out=(without.filter(subsample__item=item) if item else without).count())


def pool_means(batch: Batch) -> list[PoolMean]:
    pools = score_table([batch]).by(lambda place, _: [(place.language, place.domain)])
    return [PoolMean(*name, pools[name].mean(), pools[name].corrected()) for name in sorted(pools)]


def places_of(assessment_id: int) -> dict[int, ScoredSubsample]:
    codes: dict[int, dict[str, Code]] = defaultdict(dict)
    for code in Code.objects.filter(item__assessment=assessment_id).defer("description", "example"):
        codes[code.item_id][code.value] = code
    rows = Subsample.objects.filter(item__assessment=assessment_id)
    return {
        pk: ScoredSubsample(pk, key, language, domain, codes[item])
        for pk, item, key, language, domain in rows.values_list("pk", "item", "item__key", "language", "item__domain")
    }


def score_table(
    batches: Sequence[Batch],
    *,
    subsamples: Collection[int] | None = None,
    subgroups: bool = False,
    audits: bool = True,
    weights: bool = True,
) -> ScoreTable:
    """Of batches of one assessment. It reads all their responses, or those of these subsamples."""
    if not batches:
        return ScoreTable()
    scope = Q(batch__in=batches) & (Q() if subsamples is None else Q(subsample__in=subsamples))
    weighted = weights and are_weighted(batches)
    weight = Coalesce(F("sampling_weight"), 0.0) if weighted else Value(1.0)
    responses, places = Response.objects.filter(scope).order_by(), places_of(batches[0].assessment_id)
    overruled = Amendment.objects.filter(batch__in=batches, old_source__in=COMPONENTS).order_by()
    was_machine = Q(pk__in=overruled.values("response"))
    old_code = overruled.filter(response=OuterRef("pk")).values("old_code")
    columns = ["subsample_id", "batch_id", "code", "source", *(["subgroups"] if subgroups else [])]
    sums = {"n": Count("pk"), "total": Sum(weight), "squares": Sum(weight * weight)}
    rows: list[dict[str, Any]] = [
        *responses.exclude(was_machine).values(*columns).annotate(**sums),
        *responses.filter(was_machine).annotate(old=old_code).values(*columns, "old").annotate(**sums),
    ]
    table = ScoreTable(
        [
            ScoreCell(
                places[row["subsample_id"]], row["batch_id"], row.get("subgroups"), row["code"], row["source"],
                row["code"] if row["source"] in COMPONENTS else row.get("old", ""),
                row["n"], row["total"], row["squares"],
            )
            for row in rows
        ]
    )  # fmt: skip
    if audits:
        _add_audits(table, scope, places, weighted=weighted)
    return table


def _add_audits(table: ScoreTable, scope: Q, places: dict[int, ScoredSubsample], *, weighted: bool) -> None:
    counted = Audit.objects.counted().filter(scope)
    rows = counted.annotate(amended=Exists(Amendment.objects.filter(response=OuterRef("response")))).values_list(
        "subsample_id", "batch_id", "code", "human_code", "amended",
        "response__code", "response__subgroups", "response__sampling_weight",
    )  # fmt: skip
    sizes = Counter((row[0], row[1]) for row in rows)
    unaudited: Counter[tuple[int, int]] = Counter()
    for cell in table.cells:
        unaudited[cell.place.pk, cell.batch_id] += cell.n * bool(cell.machine_code)
    table.audited = set(sizes)
    for subsample, batch, code, blind, amended, delivered, subgroups, own_weight in rows:
        place, weight = places[subsample], unaudited[subsample, batch] / sizes[subsample, batch]
        weight *= (own_weight or 0.0) if weighted else 1.0
        pair = AuditedPair(place.score(code), place.score(delivered if amended else blind), weight)
        table.audits.append(AuditedScore(place, subgroups, pair))
