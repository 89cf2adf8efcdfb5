"""The job that finds copies in history that was stored before imports looked for them. Migration 0005 queues it."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import chain

from django.db import transaction

from scoring.cascade.records import Json, Progress
from scoring.models import Job, Response, Subsample
from scoring.services.coding.rescoring import forget_learning
from scoring.services.imports.repeats.copies import make_copies
from scoring.tables.repeats.between import Arrivals, pair_repeat, pair_shared
from scoring.tables.repeats.entries import Written, text_key
from scoring.tables.repeats.within import Multiples, pair_within


def run(job: Job, progress: Progress) -> Json:
    subsamples = list(Subsample.objects.filter(item__assessment=job.assessment_id).values_list("pk", flat=True))
    found = 0
    for place, pk in enumerate(subsamples):
        progress(place / len(subsamples), "Comparing the batches")
        if originals := {copy.number: original.response_id for copy, original in _copies_among(_history(pk))}:
            with transaction.atomic():
                # First, since it locks the subsamples that share a reference grader in their order.
                forget_learning(Subsample.objects.filter(pk=pk))
                make_copies(pk, originals)
            found += len(originals)
    return {"copies": found}


def _history(subsample_id: int) -> Iterable[list[Written]]:
    """Batch by batch, oldest first."""
    history = Response.objects.visible().filter(subsample=subsample_id, imported=True, excluded=False).order_by("pk")
    batches = defaultdict(list)
    for batch, number, name, person, text, context, code in history.values_list(
        "batch", "pk", "external_id", "person_id", "text", "context", "code"
    ):
        if key := text_key(text, context):
            batches[batch].append(Written(number, name, person, key, code))
    return batches.values()


def _copies_among(batches: Iterable[list[Written]]) -> Iterator[tuple[Written, Written]]:
    earlier: list[list[Written]] = []
    for rows in batches:
        own = Multiples.of(rows)
        pairs = pair_within(rows, own, own.times, {})
        for stored in earlier:
            paired = {row for row, _ in pairs}
            left = [row for row in rows if row not in paired]
            overlap = Arrivals(left).overlap(stored, {})
            if overlap.is_repeat:
                pairs += chain(*pair_repeat(left, stored, overlap.by_person, {}))
            else:
                pairs += pair_shared(left, stored, people=overlap.same_people, texts=overlap.shares_rows)
        paired = {row for row, _ in pairs}
        if kept := [row for row in rows if row not in paired]:
            earlier.append(kept)
        yield from pairs
