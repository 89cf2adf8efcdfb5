"""Stops human codes from teaching the cascade, or lets them again. The codes themselves stand."""

from django.db.models import Q, QuerySet

from scoring.cascade.records import HUMAN_SOURCES
from scoring.models import Response, Subsample, User
from scoring.services.activity import log
from scoring.services.coding.ledger import ledger_for
from scoring.services.coding.rescoring import forget_learning, request_training


def exclude_history(
    responses: QuerySet[Response], excluded: bool = True, *, actor: User | None, summary: str, picked: bool = False
) -> int:
    """Return how many codes changed. Anchors and copies never teach again.

    Responses that were `picked` one by one stay in the evidence, since the rest would be no random sample.
    """
    human = responses.filter(source__in=HUMAN_SOURCES).order_by()
    if excluded:
        human = human.filter(Q(excluded=False) if picked else Q(excluded=False) | Q(still_evidence=True))
    else:
        human = human.filter(excluded=True, never_teaches=False, copy_of="")
    changed = 0
    assessment = None
    for subsample_id in sorted(set(human.values_list("subsample_id", flat=True).distinct())):
        this = Subsample.objects.filter(pk=subsample_id)
        with ledger_for(subsample_id) as ledger:
            assessment = ledger.assessment
            for state in ledger.states(human):
                ledger.change(state, state._replace(excluded=excluded, still_evidence=picked))
                changed += 1
            request_training(this)
        # It locks other subsamples too, which could deadlock while this one is held.
        forget_learning(this)
    if assessment:
        log(assessment, actor, "history.excluded" if excluded else "history.included", f"{summary} ({changed} codes)")
    return changed
