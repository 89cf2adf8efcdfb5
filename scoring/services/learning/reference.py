"""The job that trains the reference component over an assessment's items in one language."""

import hashlib

from django.db import transaction
from django.db.models import QuerySet

from scoring.cascade.records import Json, Progress
from scoring.cascade.reference.training import MAX_HISTORY, train_reference, wants_reference
from scoring.cascade.routing.retraining import should_train_reference
from scoring.models import Assessment, Job, Rating, Subsample
from scoring.services.coding.ledger import lock_subsamples
from scoring.services.coding.rescoring import request_training
from scoring.services.coding.tallies import human_codes
from scoring.services.learning.cascades import examples_of, resources

MOST_CORRECTED = 0.02
"""The share of its training codes that may be corrected or withdrawn before it is trained again."""


def is_due(assessment: Assessment, language: str) -> bool:
    """Whether `run` would change anything. It reads no response, and is false once `run` has finished."""
    pool = pool_of(assessment, language)
    if not wants_reference(assessment.policy) or not pool.exists():
        return False
    votes = sum(human_codes(pool).values())
    if pool.filter(reference_part__isnull=True).exists():
        return should_train_reference(None, votes) or pool.filter(reference_part__isnull=False).exists()
    then = pool.values_list("reference_part__trained_for", flat=True)[0]
    return (
        then["setting"] != _setting(assessment, pool)
        or should_train_reference(then["votes"], votes)
        or votes < (1 - MOST_CORRECTED) * then["votes"]
        or _withdrawn(pool) - then["withdrawn"] > MOST_CORRECTED * votes
    )


def run(job: Job, progress: Progress) -> Json:
    assessment, language = job.assessment, job.params["language"]
    if assessment is None or not is_due(assessment, language):
        return {}
    pool = pool_of(assessment, language)
    trained_for = {
        "setting": _setting(assessment, pool),
        "votes": sum(human_codes(pool).values()),
        "withdrawn": _withdrawn(pool),
    }
    progress(0.0, "Reading coded responses")
    subsamples = list(pool.select_related("item"))
    examples = {subsample.pk: examples_of(subsample) for subsample in subsamples}
    served = [pk for pk, own in examples.items() if len(own) <= MAX_HISTORY]
    part = train_reference(
        [(subsample.question(), examples[subsample.pk]) for subsample in subsamples],
        assessment.policy,
        resources(),
        technique=assessment.reference_technique,
        progress=progress,
    )
    with transaction.atomic():
        these = Subsample.objects.filter(pk__in=lock_subsamples(pool))
        forgettings = dict(these.values_list("pk", "forgettings"))
        if any(forgettings.get(subsample.pk) != subsample.forgettings for subsample in subsamples):
            # History was excluded or erased while it trained. The retraining asks for this job again.
            request_training(these)
            return {"warnings": ["Codes were withdrawn while it trained, so it will be trained again."]}
        # Without a grader, the record of the attempt still keeps the job from repeating.
        these.update(reference_part=(part or {}) | {"trained_for": trained_for})
        if part:
            request_training(these.filter(pk__in=served))
    return {"trained_on": part["trained_on"], "warnings": part["warnings"]} if part else {"trained_on": 0}


def pool_of(assessment: Assessment, language: str) -> QuerySet[Subsample]:
    """The language's subsamples that have a reference answer."""
    subsamples = Subsample.objects.filter(item__assessment=assessment, language=language)
    rows = subsamples.values_list("pk", "references", "item__references")
    return Subsample.objects.filter(pk__in=[pk for pk, own, shared in rows if own or shared]).order_by("pk")


def _withdrawn(pool: QuerySet[Subsample]) -> int:
    return Rating.objects.filter(response__subsample__in=pool, withdrawn_at__isnull=False).count()


def _setting(assessment: Assessment, pool: QuerySet[Subsample]) -> str:
    """A hash of all but the codes that training depends on."""
    wording = pool.values_list("item__key", "stem", "references", "item__stem", "item__references")
    scores = pool.order_by("pk", "item__codes__value").values_list("item__codes__value", "item__codes__score")
    setting = (assessment.reference_technique, list(wording), list(scores))
    return hashlib.sha256(repr(setting).encode()).hexdigest()[:16]
