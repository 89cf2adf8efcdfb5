"""Fine-tuning and the reference grader: slow jobs whose results the next cascade version takes up."""

from collections.abc import Iterable, Sequence
from datetime import timedelta

from django.db.models import Q, Sum
from django.utils import timezone

from scoring.cascade.classifiers.fine_tuning import (
    can_fine_tune,
    estimate_seconds,
    fine_tune,
    outdated_share,
    wants_transformer,
)
from scoring.cascade.records import COMPONENTS, Example, Json, Progress, Reason, Source
from scoring.cascade.reference.training import wants_reference
from scoring.cascade.routing.retraining import should_fine_tune
from scoring.errors import ModelUnavailable
from scoring.models import Assessment, Batch, Job, Subsample, Tally
from scoring.services.coding.ledger import ledger_for
from scoring.services.coding.rescoring import request_training
from scoring.services.jobs.queue import enqueue
from scoring.services.learning import reference
from scoring.services.learning.cascades import examples_of, resources

MOST_OUTDATED = 0.02
"""The share of a transformer's training codes that may be corrected before it is fine-tuned again."""
REST_AFTER_FAILURE = timedelta(hours=1)
CODABLE = (Reason.UNTRAINED, Reason.UNCERTAIN, Reason.CALIBRATION)


def queue_what_is_due(subsample: Subsample, examples: Sequence[Example]) -> None:
    if _fine_tunes(subsample):
        _queue_fine_tuning(subsample, examples)
    if wants_reference(subsample.item.assessment.policy) and (subsample.references or subsample.item.references):
        _queue_reference(subsample.item.assessment, subsample.language)


def _queue_fine_tuning(subsample: Subsample, examples: Sequence[Example]) -> None:
    assessment = subsample.item.assessment
    backlog = _backlog(assessment, [subsample])
    if _fine_tuning_is_due(subsample, examples, backlog):
        title = f"{subsample}, about {max(round(estimate_seconds(examples) / 60), 1)} min"
        _queue(Job.Kind.FINE_TUNE, assessment, f"subsample:{subsample.pk}", title, backlog, subsample=subsample.pk)


def _queue_reference(assessment: Assessment, language: str) -> None:
    """One item's new codes may serve another item's backlog."""
    served = reference.pool_of(assessment, language).filter(human_only=False, pinned_version=None)
    if (backlog := _backlog(assessment, served)) and reference.is_due(assessment, language):
        target = f"language:{assessment.pk}:{language}"
        _queue(Job.Kind.REFERENCE, assessment, target, language, backlog, language=language)


def _queue(kind: Job.Kind, assessment: Assessment, target: str, title: str, backlog: int, **params: object) -> None:
    """Unless one has just failed or been cancelled: every retraining would otherwise start it again."""
    stopped = Job.objects.filter(kind=kind, target=target, state__in=[Job.State.FAILED, Job.State.CANCELLED])
    if not stopped.filter(finished_at__gt=timezone.now() - REST_AFTER_FAILURE).exists():
        enqueue(kind, assessment=assessment, target=target, title=title, params=params, queue="slow", priority=backlog)


def run_fine_tuning(job: Job, progress: Progress) -> Json:
    this = Subsample.objects.select_related("item__assessment").filter(pk=job.params["subsample"])
    subsample = this.first()
    if subsample is None or not _fine_tunes(subsample):
        return {}
    examples = examples_of(subsample)
    if not _fine_tuning_is_due(subsample, examples, _backlog(subsample.item.assessment, [subsample])):
        return {}
    part = fine_tune(subsample.question(), examples, resources(), progress=progress)
    # Codes may have been corrected, excluded or merged while it trained.
    current = outdated_share(part, examples_of(subsample)) <= MOST_OUTDATED
    with ledger_for(subsample.pk) as ledger:
        if current and ledger.subsample.forgettings == subsample.forgettings:
            this.update(transformer_part=part)
        request_training(this)
    return {"trained_on": len(examples)}


def drop_damaged_parts(subsample: Subsample) -> None:
    """Let a part whose files are missing or corrupt be trained again."""
    store, damaged = resources().store, []
    for column in Subsample.LARGE:
        try:
            for name in store.files_in(getattr(subsample, column)):
                store.get(name)
        except ModelUnavailable:
            setattr(subsample, column, None)
            damaged.append(column)
    subsample.save(update_fields=damaged)


def _fine_tunes(subsample: Subsample) -> bool:
    assessment = subsample.item.assessment
    automatic = not (subsample.human_only or subsample.pinned_version_id)
    return automatic and assessment.fine_tuning and wants_transformer(assessment.policy)


def _backlog(assessment: Assessment, subsamples: Iterable[Subsample]) -> int:
    """What a new component could take. Under `paper` the transformer stands before the SVM, so its codes count."""
    takeable = Q(reason__in=CODABLE) | Q(source=Source.REFERENCE)
    if assessment.policy_name == Assessment.PolicyName.PAPER:
        takeable |= Q(source__in=COMPONENTS) & ~Q(source=Source.FLM)
    cells = Tally.objects.filter(takeable, subsample__in=subsamples, batch__state=Batch.State.OPEN)
    return cells.aggregate(n=Sum("count"))["n"] or 0


def _fine_tuning_is_due(subsample: Subsample, examples: Sequence[Example], backlog: int) -> bool:
    part = subsample.transformer_part
    trained_on = part["trained_on"] if part and outdated_share(part, examples) <= MOST_OUTDATED else None
    return can_fine_tune(examples) and should_fine_tune(trained_on, len(examples), waiting=backlog)
