"""Keeps one response of each original and its copies teaching, as they come and go."""

from collections import defaultdict
from collections.abc import Mapping

from django.db.models import Exists, OuterRef

from scoring.models import Batch, Response, Subsample
from scoring.services.bulk import update_rows
from scoring.services.coding.ledger import ledger_for
from scoring.services.coding.rescoring import request_training


def make_copies(subsample_id: int, originals: Mapping[int, str]) -> None:
    """Turns each of these stored responses into a copy of the one with that external id."""
    with ledger_for(subsample_id) as ledger:
        for state in ledger.states_of(list(originals)):
            ledger.change(state, state._replace(excluded=True, still_evidence=False, in_sample=False))
        update_rows(Response, ["copy_of"], [(name, pk) for pk, name in originals.items()])


def promote_copies(removed: Batch, subsample_ids: list[int]) -> None:
    """The first copy of each of the batch's responses takes its place, unless that one is a copy itself."""
    leaving = removed.responses.filter(subsample=OuterRef("subsample"), external_id=OuterRef("copy_of"))
    for subsample_id in subsample_ids:
        others = Response.objects.visible().filter(subsample=subsample_id).exclude(batch=removed).exclude(copy_of="")
        copies = others.filter(Exists(leaving))
        originals = removed.responses.filter(subsample=subsample_id)
        found = list(copies.order_by("-imported", "pk").values_list("copy_of", "pk", "external_id"))
        if not found:
            continue
        repeats = dict(originals.values_list("external_id", "copy_of"))
        orphans: dict[str, list[tuple[int, str]]] = defaultdict(list)
        links = []
        for original, pk, name in found:
            while repeats.get(original):
                original = repeats[original]
            if original in repeats:
                orphans[original].append((pk, name))
            else:
                links.append((original, pk))
        sampled = set(originals.filter(imported=True, in_sample=True).values_list("external_id", flat=True))
        heirs = {own[0][0]: original in sampled for original, own in orphans.items()}
        with ledger_for(subsample_id) as ledger:
            for state in (state for state in ledger.states(copies) if state.id in heirs):
                heir = state._replace(excluded=state.never_teaches, still_evidence=state.never_teaches)
                ledger.change(state, heir._replace(in_sample=state.imported and heirs[state.id]))
        links += [("" if pk in heirs else own[0][1], pk) for own in orphans.values() for pk, _ in own]
        update_rows(Response, ["copy_of"], links)
        request_training(Subsample.objects.filter(pk=subsample_id))
