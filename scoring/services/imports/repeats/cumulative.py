"""Knows the rows of a file without response ids that earlier such files brought already."""

from collections import defaultdict, deque

from scoring.models import Batch, Response
from scoring.services.imports.staging.rows import StagedRows, derived_prefix
from scoring.tables.problems import listing

Key = tuple[str | int, str, str, bool]
"""The person, or else the row's turn in its subsample; the text; the context; and whether it is history."""

_TELLING_TEXTS = 3
"""With fewer different texts and no people, two classes may well have written the same."""


def adopt_earlier_ids(stage: StagedRows, assessment: str) -> list[str]:
    """Gives the stored ids to the rows of each batch that the file repeats whole. Returns notes for the user.

    Less than a whole batch is for `finding` to judge: students give the same answers, and ids start again.
    """
    if not stage.derived:
        return []
    repeated = []
    batches = Batch.objects.filter(assessment__key=assessment).visible()
    for batch in batches.exclude(file_hash__in=("", stage.digest)):
        first = batch.responses.order_by("id").values_list("external_id", flat=True).first()
        if not first or not first.startswith(derived_prefix(batch.file_hash)):
            continue
        names = ("subsample__item__key", "subsample__language", "subsample_id")
        subsamples = {(item, tag): pk for item, tag, pk in batch.tallies.values_list(*names)}
        if matches := _matches(stage, batch, subsamples):
            stage.adopt(matches)
            repeated.append(batch.name)
    note = (
        f"The file repeats the whole of batch {listing(repeated, 5)}. Those rows count as stored; if they are other "
        "students' responses, give the file a column response_id."
    )
    return [note] if repeated else []


def _matches(stage: StagedRows, batch: Batch, subsamples: dict[tuple[str, str], int]) -> list[tuple[str, str, int]]:
    """For each of the batch's responses its id, its person and its row's place in the stage; or nothing."""
    if not subsamples.keys() <= stage.subsamples.keys():
        return []
    prefix, matches, named = derived_prefix(batch.file_hash), [], True
    texts: set[str] = set()
    for (item, language), subsample_id in subsamples.items():
        places: dict[Key, deque[int]] = defaultdict(deque)
        for turn, (place, person, text, context, history) in enumerate(stage.without_ids(item, language)):
            places[person or turn, text, context, bool(history)].append(place)
        responses = Response.objects.filter(batch=batch, subsample_id=subsample_id).order_by("id")
        stored = responses.values_list("external_id", "person_id", "text", "context", "imported")
        for turn, (response_id, person_id, text, context, history) in enumerate(stored):
            person = "" if person_id.startswith(prefix) else person_id
            if not (free := places.get((person or turn, text, context, history))):
                return []
            matches.append((response_id, person_id, free.popleft()))
            named = named and bool(person)
            if len(texts) < _TELLING_TEXTS:
                texts.add(text)
    return matches if named or len(texts) >= _TELLING_TEXTS else []
