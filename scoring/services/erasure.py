"""Erases one person's responses, and what the site has made of them."""

import shutil

from django.db import transaction
from django.db.models import Q, QuerySet
from django.utils.translation import gettext as _

from scoring.cascade.records import Answer
from scoring.cascade.storage.store import ModelStore
from scoring.errors import OmethiError
from scoring.models import Assessment, Batch, CascadeVersion, Job, Response, Subsample, User
from scoring.services.activity import log
from scoring.services.assessments.spellings import forget_unused_spellings
from scoring.services.coding.group_release import decide_group
from scoring.services.coding.guides import forget_examples
from scoring.services.coding.ledger import ledger_for, lock_subsamples
from scoring.services.coding.rescoring import forget_learning, request_verdicts, taught_by
from scoring.services.coding.tallies import recount
from scoring.services.imports.uploads import discard_uploads
from scoring.services.learning.cascades import resources

FOR_ONE_SUBSAMPLE = (Job.Kind.SCORE, Job.Kind.POOL, Job.Kind.VERDICT, Job.Kind.FINE_TUNE, Job.Kind.TRY_TEXT, Job.Kind.GROUP)


def responses_of(assessment: Assessment, person_id: str) -> QuerySet[Response]:
    """Also in a batch that is hidden but not yet deleted."""
    return Response.objects.filter(batch__assessment=assessment, person_id=person_id).exclude(person_id="")


@transaction.atomic
def erase_person(assessment: Assessment, *, person_id: str, actor: User | None) -> int:
    """Return how many responses went. Closed batches lose theirs too."""
    everything = Subsample.objects.filter(item__assessment=assessment)
    lock_subsamples(everything)
    erased = list(responses_of(assessment, person_id))
    if not erased:
        raise OmethiError(_("No response in this assessment has that person id."))
    ids = [response.pk for response in erased]
    in_any_language = everything.filter(item__subsamples__in={response.subsample_id for response in erased})
    _refuse_while_jobs_read(assessment, set(in_any_language.values_list("pk", flat=True)))

    # A rating that was since withdrawn may have taught an earlier version.
    by_people = Q(ratings__isnull=False) | Q(amendments__isnull=False)
    taught = everything.filter(responses__in=Response.objects.filter(by_people, pk__in=ids))
    learners = list(taught_by(taught).values_list("pk", flat=True))
    learnt = _model_files(Subsample.objects.filter(pk__in=learners))

    forget_examples(erased)
    Response.objects.filter(pk__in=ids).delete()
    for batch in Batch.objects.filter(pk__in={one.batch_id for one in erased}).exclude(state=Batch.State.LOADING):
        recount(batch)
    for subsample, match_key in {(response.subsample_id, response.match_key) for response in erased}:
        with ledger_for(subsample) as ledger:
            decide_group(ledger, match_key)
    forget_learning(Subsample.objects.filter(pk__in=learners))
    request_verdicts(everything.filter(pk__in={response.subsample_id for response in erased}))
    forget_unused_spellings(assessment)
    log(assessment, actor, "person.erased", f"Erased one person’s {len(erased)} responses, and the stored exports.")

    # Before the commit: after it, retraining writes new files, and a failure here could not be tried again.
    _delete_models(learnt - _model_files(Subsample.objects.exclude(pk__in=learners)))
    resources().forget([Answer(one.text, one.context) for one in erased])
    _delete_files(assessment)
    return len(erased)


def _refuse_while_jobs_read(assessment: Assessment, subsamples: set[int]) -> None:
    """Such a job holds the texts in its memory, and would write them out again."""
    reading = ~Q(kind__in=FOR_ONE_SUBSAMPLE) | Q(target__in=[f"subsample:{pk}" for pk in subsamples])
    if job := assessment.jobs.filter(reading, state=Job.State.RUNNING).first():
        message = _("The job “%(job)s” may be reading these responses. Wait for it or cancel it, then erase again.")
        raise OmethiError(message % {"job": f"{job.get_kind_display()}: {job.title}"})


def _model_files(subsamples: QuerySet[Subsample]) -> set[str]:
    holders = (
        subsamples.values_list("transformer_part", "reference_part"),
        CascadeVersion.objects.filter(subsample__in=subsamples).values_list("manifest"),
    )
    return {name for rows in holders for row in rows.iterator(100) for name in ModelStore.files_in(row)}


def _delete_models(names: set[str]) -> None:
    kept = resources()
    for name in names:
        path = kept.store.path(name)
        path.unlink(missing_ok=True)
        kept.vectors.drop(path.stem)


def _delete_files(assessment: Assessment) -> None:
    for job in assessment.jobs.exclude(kind__in=FOR_ONE_SUBSAMPLE).only("pk"):
        if job.folder.exists():
            shutil.rmtree(job.folder)
    assessment.jobs.filter(kind=Job.Kind.TRY_TEXT).exclude(state=Job.State.RUNNING).delete()
    discard_uploads(assessment)
