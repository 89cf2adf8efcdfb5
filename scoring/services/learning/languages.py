"""Lends an item's codes in one language to its other languages."""

from django.db.models import QuerySet

from scoring.cascade.classifiers.borrowing import borrows, quotas
from scoring.cascade.records import Answer, Example
from scoring.models import Subsample
from scoring.services.coding.rescoring import request_training
from scoring.services.coding.tallies import human_codes


def other_languages(subsample: Subsample, own_examples: int) -> list[list[Example]]:
    """A random part of the votes in each."""
    if not borrows(subsample.item.assessment.policy, own_examples):
        return []
    votes = human_codes(_siblings(subsample))
    found = []
    for pk, quota in zip(votes, quotas(list(votes.values())), strict=True):
        rows = Subsample(pk=pk).responses.voting().order_by("draw", "pk").values_list("text", "context", "vote")[:quota]
        found.append([Example(Answer(text, context), code) for text, context, code in rows if text.strip()])
    return found


def retrain_borrowers(subsample: Subsample) -> None:
    """Those of the item's other languages that could now borrow twice as many codes as they did."""
    siblings, policy = _siblings(subsample).filter(pinned_version=None), subsample.item.assessment.policy
    rows = list(siblings.values_list("pk", "live_version__trained_on", "live_version__manifest__borrowed"))
    votes = human_codes(subsample.item.subsamples.all()) if rows else {}
    due = [
        pk
        for pk, own, borrowed in rows
        if own
        and borrows(policy, own)
        and sum(quotas([count for other, count in votes.items() if other != pk])) > 2 * (borrowed or 0)
    ]
    if due:
        request_training(siblings.filter(pk__in=due))


def _siblings(subsample: Subsample) -> QuerySet[Subsample]:
    return subsample.item.subsamples.exclude(pk=subsample.pk)
