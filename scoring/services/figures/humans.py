"""How often people agree with each other: the natural yardstick for a target."""

from collections import defaultdict
from itertools import combinations

from django.db.models import Q

from scoring.measures import Estimate, proportion
from scoring.models import Assessment, Purpose, Rating, Subsample
from scoring.services.audits import agrees
from scoring.services.figures.audit import scores_by_item


def human_agreement(assessment: Assessment, subsample: Subsample | None = None) -> Estimate:
    """Between the first two independent codes of each response that was coded twice, here or in its history."""
    scope = Q(response__subsample=subsample) if subsample else Q(response__batch__assessment=assessment)
    live = Rating.objects.filter(withdrawn_at=None).exclude(purpose=Purpose.ADJUDICATION)
    twice = live.filter(scope, purpose=Purpose.SECOND).exclude(response__batch__state="loading").values("response_id")
    rows = live.filter(response_id__in=twice).order_by("id")
    scores = scores_by_item(assessment)

    given: dict[tuple[int, int], list[tuple[str, str]]] = defaultdict(list)
    for response, item, purpose, code in rows.values_list(
        "response_id", "response__subsample__item_id", "purpose", "code"
    ):
        given[response, item].append((purpose, code))
    outcomes = []
    for (_, item), ratings in given.items():
        # Beside two raters' own codes, history's final code is their resolution and no third opinion.
        own = [code for purpose, code in ratings if purpose != Purpose.IMPORTED]
        codes = own if len(own) > 1 else [code for _, code in ratings]
        outcomes += [agrees(scores[item], *pair, assessment.agree_on_score) for pair in combinations(codes[:2], 2)]
    return proportion(sum(outcomes), len(outcomes))
