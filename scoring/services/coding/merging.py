"""Renames a merged code in open batches, in short transactions.

Its subsamples are outdated until that is done. Routing, closing and exporting first finish what a crash has left.
"""

from collections import defaultdict
from collections.abc import Sequence

from django.db.models import Case, QuerySet, Value, When

from scoring.models import Rating, Response, Subsample
from scoring.services.coding.ledger import Ledger, State, ledger_for
from scoring.services.coding.rescoring import request_training
from scoring.services.coding.settling import counting_ratings, with_ratings
from scoring.services.turns import in_turns

RENAMED_AT_ONCE = 8000


def unfinished_merges(subsamples: QuerySet[Subsample]) -> list[Subsample]:
    """Those in which a merged code is left to rename."""
    candidates = subsamples.filter(outdated=True, item__codes__retired=True).defer(*Subsample.LARGE).distinct()
    return [one for one in candidates.order_by("pk") if any(_holders(one, old) for old in one.item.merges())]


def finish_merges(subsample: Subsample) -> None:
    for old in subsample.item.merges():
        holders = _holders(subsample, old)
        for turn in in_turns(holders, RENAMED_AT_ONCE) if holders else ():
            with ledger_for(subsample.pk) as ledger:
                for ids in turn:
                    _rename(ledger, old, ids[0], ids[-1])


def _holders(subsample: Subsample, old: str) -> list[int]:
    """The open responses that have the code, or a rating with it."""
    responses = subsample.responses.open()
    rated = Rating.objects.filter(response__in=responses, code=old).values_list("response", flat=True)
    return sorted({*responses.filter(code=old).values_list("pk", flat=True), *rated})


def _rename(ledger: Ledger, old: str, first: int, last: int) -> None:
    new = next(code.merged_into for code in ledger.codes if code.value == old)
    responses = ledger.subsample.responses.open().filter(pk__range=(first, last))
    given = Case(When(merged_from="", then=Value(old)), default="merged_from")
    Rating.objects.filter(response__in=responses, code=old).update(code=new, merged_from=given)
    ledger.rename_code(old, new, first, last)
    if disputed := ledger.states(responses.filter(disputed=True)):
        _end_disputes(ledger, disputed, responses.filter(disputed=True))


def _end_disputes(ledger: Ledger, states: Sequence[State], responses: QuerySet[Response]) -> None:
    """Where the raters differed only by the two codes that are now one."""
    ratings = defaultdict(list)
    for rating in Rating.objects.filter(response__in=responses, withdrawn_at=None):
        ratings[rating.response_id].append(rating)
    settled = False
    for state in states:
        after = with_ratings(state, counting_ratings(ratings[state.id]), ledger.assessment)
        settled |= not ledger.change(state, after).disputed
    if settled:
        request_training(ledger.subsample.row)
