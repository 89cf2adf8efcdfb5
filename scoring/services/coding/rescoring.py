"""Asks for the jobs that follow a change: training, routing, and reading the audits."""

from django.db import transaction
from django.db.models import Exists, F, OuterRef, Q, QuerySet

from scoring.models import Assessment, CascadeVersion, Job, Subsample
from scoring.services.coding.ledger import lock_subsamples
from scoring.services.jobs.queue import enqueue_all


def request_training(subsamples: QuerySet[Subsample]) -> None:
    _request(subsamples, "stale")


def request_routing(subsamples: QuerySet[Subsample]) -> None:
    _request(subsamples, "unrouted")


@transaction.atomic
def _request(subsamples: QuerySet[Subsample], counter: str) -> None:
    chosen = Subsample.objects.filter(pk__in=lock_subsamples(subsamples))
    chosen.update(**{counter: F(counter) + 1})
    queue_scoring(chosen)


def queue_scoring(subsamples: QuerySet[Subsample]) -> None:
    rows = subsamples.order_by("-priority", "pk").values_list("pk", "item__assessment_id", "item__key", "language")
    enqueue_all(
        [
            Job(
                kind=Job.Kind.SCORE,
                assessment_id=assessment_id,
                target=f"subsample:{pk}",
                title=f"{item} ({language})",
                params={"subsample": pk},
                queue="quick",
            )
            for pk, assessment_id, item, language in rows
        ]
    )


def request_pooling(subsample: Subsample) -> None:
    if subsample.item.assessment.policy_name == Assessment.PolicyName.ASSURED:
        _request_for_language(Job.Kind.POOL, subsample)


def request_verdict(subsample: Subsample, *, first: bool = False) -> None:
    """A coded audit is read `first`, since a new version may discard it before it has refuted anything."""
    _request_for_language(Job.Kind.VERDICT, subsample, first=first)


def _request_for_language(kind: Job.Kind, subsample: Subsample, *, first: bool = False) -> None:
    """The job follows any training that is queued, so that a pool is read once and as a whole."""
    assessment_id, language = subsample.item.assessment_id, subsample.language
    job = Job(kind=kind, assessment_id=assessment_id, target=f"language:{assessment_id}:{language}")
    job.title, job.params, job.queue = language, {"language": language}, "quick"
    job.priority = -1 if kind == Job.Kind.POOL else -2
    enqueue_all([job])
    if first:
        Job.objects.filter(kind=job.kind, target=job.target, state=Job.State.QUEUED).update(priority=1)


def request_verdicts(subsamples: QuerySet[Subsample]) -> None:
    """After any change to what their pools hold, since a verdict that lacks audits would otherwise never get them."""
    rows = subsamples.select_related("item").only("language", "item__assessment")
    for subsample in {subsample.language: subsample for subsample in rows}.values():
        request_verdict(subsample)


@transaction.atomic
def train_anew(subsamples: QuerySet[Subsample]) -> None:
    """Like `request_training`, but it also ends a rollback."""
    request_training(subsamples)
    subsamples.update(pinned_version=None)


def taught_by(subsamples: QuerySet[Subsample]) -> QuerySet[Subsample]:
    """These, their language's items that share a reference grader, and their item's languages that borrowed codes."""
    own = Subsample.objects.filter(pk__in=subsamples.values("pk"))
    same_language = own.filter(language=OuterRef("language"), item__assessment=OuterRef("item__assessment"))
    borrowed = CascadeVersion.objects.filter(subsample=OuterRef("pk"), manifest__borrowed__gt=0)
    return Subsample.objects.filter(
        Q(pk__in=own)
        | Q(Exists(same_language), reference_part__isnull=False)
        | Q(Exists(borrowed), item__in=own.values("item"))
    )


@transaction.atomic
def forget_learning(subsamples: QuerySet[Subsample]) -> None:
    """Train from nothing, and bar the way back to versions that learnt from codes which no longer hold."""
    own = list(subsamples.values_list("pk", flat=True))
    affected = Subsample.objects.filter(pk__in=lock_subsamples(taught_by(Subsample.objects.filter(pk__in=own))))
    train_anew(affected)
    affected.update(reference_part=None, forgettings=F("forgettings") + 1, outdated=True)
    affected.filter(pk__in=own).update(transformer_part=None)
    CascadeVersion.objects.filter(subsample__in=affected).update(pruned=True)
