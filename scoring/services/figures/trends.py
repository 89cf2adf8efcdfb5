"""How each item's mean score has changed since an earlier batch."""

import math
from collections import defaultdict
from collections.abc import Collection
from dataclasses import dataclass

from django.db.models import Q, Sum

from scoring.measures import Estimate
from scoring.measures.means import Mean, change, corrected_change
from scoring.models import Assessment, Batch, Item, Role, Tally
from scoring.services.assessments.batches import from_an_archive
from scoring.services.figures.item_statistics import PARTS
from scoring.services.figures.scores import MOST_UNCODED, ScoreTable, Weighting, are_weighted, places_of, score_table

SMALLEST_SHIFT = 0.2
"""In standard deviations of the scores."""
FEWEST_SCORES = 10


@dataclass(frozen=True)
class Trend:
    against: str
    """The earlier batch's name, after its assessment's if that is another."""
    weighting: Weighting
    """Weights are used only if both batches have them, or the weights themselves would pass for a change."""
    before: Mean | None
    changes: dict[str, Estimate]
    """For each of `PARTS`."""
    corrected: Estimate
    """The change if people had coded both batches."""
    shifted: bool


Pairs = dict[int, tuple[Batch, int]]
"""For the id of each subsample, the batch and the subsample that it is set against."""


def trends(batch: Batch, item: Item | None = None, against: Batch | None = None) -> dict[int, Trend]:
    """By subsample id. Each is set against its latest finished batch, or one chosen here or in another assessment."""
    complete = _complete(batch.assessment_id)
    if against:
        pairs = _within(_by_name(batch.assessment, [against]), complete[batch.pk])
    else:
        finished = _finished(batch.assessment)
        pairs = _latest(batch, complete, finished, _last_cycle(batch.assessment, finished))
    # However few are asked for, a shift is judged among all that the batch can compare.
    compared = len(pairs)
    if item:
        pairs = _within(pairs, item.subsamples.values_list("pk", flat=True))
    return _trends(batch, pairs, compared, audits=True)


def shifted_in(assessment: Assessment, batch: Batch | None = None) -> set[int]:
    """The ids of the subsamples that have shifted in the batch, or in any open one."""
    complete, finished, found = _complete(assessment.pk), _finished(assessment), set()
    last_cycle = _last_cycle(assessment, finished)
    for one in [batch] if batch else set(assessment.batches.filter(state=Batch.State.OPEN)) - set(finished):
        pairs = _latest(one, complete, finished, last_cycle)
        found |= {pk for pk, trend in _trends(one, pairs, len(pairs), audits=False).items() if trend.shifted}
    return found


def _trends(batch: Batch, pairs: Pairs, compared: int, *, audits: bool) -> dict[int, Trend]:
    found: dict[int, Trend] = {}
    for earlier in {earlier for earlier, _ in pairs.values()}:
        own = {pk: then for pk, (one, then) in pairs.items() if one == earlier}
        weighted, here = are_weighted([earlier, batch]), earlier.assessment_id == batch.assessment_id
        weighting = Weighting(used=weighted, partial=earlier.weighted != batch.weighted)
        name = earlier.name if here else f"{earlier.assessment.name}: {earlier.name}"
        before, now = _tables(earlier, own.values(), audits, weighted), _tables(batch, own, audits, weighted)
        found |= {pk: _trend(name, weighting, before[then], now[pk], 1 - 0.05 / compared) for pk, then in own.items()}
    return found


def _trend(against: str, weighting: Weighting, before: ScoreTable, after: ScoreTable, confidence: float) -> Trend:
    changes = {name: change(before.mean(sources), after.mean(sources)) for name, sources in PARTS.items()}
    first, second, shifted = before.mean(), after.mean(), False
    if first and second and min(first.n, second.n) >= FEWEST_SCORES:
        wide = change(first, second, confidence)
        large = abs(second.value - first.value) >= SMALLEST_SHIFT * math.sqrt((first.variance + second.variance) / 2)
        shifted = large and ((wide.low or 0) > 1e-9 or (wide.high or 0) < -1e-9)
    corrected = corrected_change(changes["all"], before.corrected(), after.corrected())
    return Trend(against, weighting, first, changes, corrected, shifted)


def _tables(batch: Batch, subsamples: Collection[int], audits: bool, weights: bool) -> dict[int, ScoreTable]:
    table = score_table([batch], subsamples=list(subsamples), audits=audits, weights=weights)
    return defaultdict(ScoreTable, table.by(lambda place, _: [place.pk]))


def _complete(assessment_id: int) -> dict[int, set[int]]:
    """By batch id, the subsamples in which nearly every response has its code."""
    tallies = Tally.objects.filter(batch__assessment=assessment_id, count__gt=0).values_list("batch", "subsample")
    found = defaultdict(set)
    sizes = tallies.annotate(size=Sum("count"), uncoded=Sum("count", filter=Q(source=""), default=0))
    for batch, subsample, size, uncoded in sizes:
        if uncoded <= MOST_UNCODED * size:
            found[batch].add(subsample)
    return found


def _finished(assessment: Assessment) -> list[Batch]:
    """Those that are closed, or are history alone."""
    uncoded = Tally.objects.filter(batch__assessment=assessment, imported=False, count__gt=0).exclude(source="blank")
    return list(assessment.batches.filter(Q(state=Batch.State.CLOSED) | ~Q(pk__in=uncoded.values("batch"))))


def _latest(batch: Batch, complete: dict[int, set[int]], finished: list[Batch], last_cycle: Pairs) -> Pairs:
    if from_an_archive(batch):
        return {}
    earlier = [one for one in finished if one.pk < batch.pk and not from_an_archive(one)]
    own = {pk: (one, pk) for one in earlier for pk in complete[batch.pk] & complete[one.pk]}
    return _within(last_cycle, complete[batch.pk]) | own


def _within(pairs: Pairs, subsamples: Collection[int]) -> Pairs:
    return {pk: pairs[pk] for pk in subsamples if pk in pairs}


def _last_cycle(assessment: Assessment, finished: list[Batch]) -> Pairs:
    """From the assessment whose key is before the archive's ids, if whoever opened the archive may see its figures."""
    archived = next(filter(from_an_archive, finished), None)
    if archived is None or (response := archived.responses.first()) is None:
        return {}
    if (opening := assessment.activities.filter(action="archive.opened").first()) is None:
        return {}
    cycles = Assessment.objects.filter(key=response.external_id.partition("/")[0])
    if opening.user and not opening.user.is_superuser:
        cycles = cycles.filter(pk__in=opening.user.memberships.exclude(role=Role.RATER).values("assessment"))
    if (cycle := cycles.first()) is None:
        return {}
    return _by_name(assessment, [one for one in _finished(cycle) if one.pk < archived.pk and not from_an_archive(one)])


def _by_name(assessment: Assessment, batches: list[Batch]) -> Pairs:
    """With the last of these batches of one assessment that has the item. Items must have the same scores."""

    def names(assessment_id: int) -> dict[int, tuple[object, ...]]:
        return {
            pk: (place.item, place.language, frozenset(code.score for code in place.codes.values()) - {None})
            for pk, place in places_of(assessment_id).items()
        }

    if not batches:
        return {}
    theirs, complete = names(batches[0].assessment_id), _complete(batches[0].assessment_id)
    then = {theirs[pk]: (batch, pk) for batch in batches for pk in complete[batch.pk]}
    return {pk: then[name] for pk, name in names(assessment.pk).items() if name in then}
