"""Stops human codes from teaching the cascade, or lets them again. The codes themselves stand."""

from django.db.models import Exists, OuterRef, QuerySet

from scoring.cascade.records import HUMAN_SOURCES
from scoring.models import Code, Response, Subsample, User
from scoring.services.activity import log
from scoring.services.coding.ledger import ledger_for
from scoring.services.coding.rescoring import forget_learning, request_training


def exclude_history(responses: QuerySet[Response], excluded: bool = True, *, actor: User | None, summary: str) -> int:
    """Return how many codes changed. Anchors and codes that were merged away never teach again."""
    human = responses.filter(source__in=HUMAN_SOURCES, excluded=not excluded).order_by()
    if not excluded:
        merged = Code.objects.filter(item=OuterRef("subsample__item"), value=OuterRef("code"), retired=True)
        human = human.filter(~Exists(merged)).exclude(pk__in=Response.objects.anchors().values("pk"))
    changed = 0
    assessment = None
    for subsample_id in sorted(set(human.values_list("subsample_id", flat=True).distinct())):
        this = Subsample.objects.filter(pk=subsample_id)
        with ledger_for(subsample_id) as ledger:
            assessment = ledger.assessment
            for state in ledger.states(human):
                ledger.change(state, state._replace(excluded=excluded))
                changed += 1
            request_training(this)
        # It locks other subsamples too, which could deadlock while this one is held.
        forget_learning(this)
    if assessment:
        log(assessment, actor, "history.excluded" if excluded else "history.included", f"{summary} ({changed} codes)")
    return changed
