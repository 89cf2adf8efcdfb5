"""Deletes a person's responses from the database, here and wherever an archive has carried them."""

from collections import defaultdict

from django.db import connection, transaction
from django.db.models import Q, QuerySet
from django.utils.translation import gettext as _

from scoring.cascade.records import Answer
from scoring.errors import OmethiError
from scoring.models import Assessment, Batch, CascadeVersion, Job, Response, Subsample, User
from scoring.services.activity import log
from scoring.services.archives.layout import HISTORY
from scoring.services.assessments.quotations import forget_quotations, items_quoting
from scoring.services.assessments.spellings import forget_unused_spellings
from scoring.services.coding.group_release import decide_group
from scoring.services.coding.ledger import ledger_for, lock_subsamples
from scoring.services.coding.rescoring import forget_learning, request_verdicts, taught_by
from scoring.services.coding.tallies import recount
from scoring.services.erasure.files import delete_models, delete_working_files, model_files
from scoring.services.learning.cascades import resources

FOR_ONE_SUBSAMPLE = (
    Job.Kind.SCORE,
    Job.Kind.POOL,
    Job.Kind.VERDICT,
    Job.Kind.FINE_TUNE,
    Job.Kind.TRY_TEXT,
    Job.Kind.GROUP,
)


def responses_of(assessment: Assessment, person_id: str) -> QuerySet[Response]:
    """Also in a batch that is hidden but not yet deleted."""
    return Response.objects.filter(batch__assessment=assessment, person_id=person_id).exclude(person_id="")


def archived_copies(assessment: Assessment, person_id: str) -> list[Response]:
    """The same responses in other assessments, where one of the two came from an archive.

    An equal id alone proves nothing, since ids start again in each cycle.
    """
    namesakes = list(Response.objects.filter(person_id=person_id).exclude(person_id="").select_related("batch"))
    own = [one for one in namesakes if one.batch.assessment_id == assessment.pk]
    archived = {_identity(one) for one in own if one.batch.file_name == HISTORY}
    known = set(map(_identity, own))
    others = (one for one in namesakes if one.batch.assessment_id != assessment.pk)
    return [one for one in others if _identity(one) in (known if one.batch.file_name == HISTORY else archived)]


def erase_person(assessment: Assessment, *, person_id: str, actor: User | None) -> int:
    """Return how many responses went. Closed batches lose theirs too."""
    with transaction.atomic():
        places = {assessment.pk, *(one.batch.assessment_id for one in archived_copies(assessment, person_id))}
        lock_subsamples(Subsample.objects.filter(item__assessment__in=places))
        if not (own := list(responses_of(assessment, person_id))):
            raise OmethiError(_("No response in this assessment has that person id."))
        erased = defaultdict(list, {assessment: own})
        for copy in archived_copies(assessment, person_id):
            erased[copy.batch.assessment].append(copy)
        for place, responses in erased.items():
            in_any_language = Subsample.objects.filter(item__subsamples__in={one.subsample_id for one in responses})
            _refuse_while_jobs_read(place, set(in_any_language.values_list("pk", flat=True)))
        learners = [pk for place, responses in erased.items() for pk in _learners(place, responses)]
        # Files are named by their content, so a subsample that never saw the responses may have the very same one.
        learnt = model_files(Subsample.objects.filter(pk__in=learners))
        in_use = model_files(Subsample.objects.exclude(pk__in=learners))
        everywhere = [response for responses in erased.values() for response in responses]
        quoting = items_quoting(everywhere)
        for place, responses in erased.items():
            _erase(place, responses, actor)
        forget_quotations(everywhere, quoting)
        _forget(learners)
        # Before the commit: after it, retraining writes new files, and a failure here could not be tried again.
        delete_models(learnt, in_use)
        resources().forget([Answer(one.text, one.context) for one in own])
        delete_working_files(list(erased))
    _empty_log()
    return sum(map(len, erased.values()))


def _identity(response: Response) -> tuple[str, str, str]:
    """An archive puts its assessment's key before each id."""
    return response.external_id.rpartition("/")[2], response.text, response.context


def _learners(assessment: Assessment, erased: list[Response]) -> list[int]:
    """The subsamples whose models may have learnt from them, also by a rating that was since withdrawn."""
    everything, ids = Subsample.objects.filter(item__assessment=assessment), [response.pk for response in erased]
    by_people = Q(ratings__isnull=False) | Q(amendments__isnull=False)
    taught = everything.filter(responses__in=Response.objects.filter(by_people, pk__in=ids))
    return list(taught_by(taught).values_list("pk", flat=True))


def _erase(assessment: Assessment, erased: list[Response], actor: User | None) -> None:
    Response.objects.filter(pk__in=[response.pk for response in erased]).delete()
    for one in erased:  # Its id may name the person. Its copies stay copies, or its text would teach again.
        Response.objects.filter(subsample=one.subsample_id, copy_of=one.external_id).update(copy_of="(erased)")
    forget_unused_spellings(assessment)
    for batch in Batch.objects.filter(pk__in={one.batch_id for one in erased}).visible():
        recount(batch)
    for subsample, match_key in {(response.subsample_id, response.match_key) for response in erased}:
        with ledger_for(subsample) as ledger:
            decide_group(ledger, match_key)
    request_verdicts(Subsample.objects.filter(pk__in={response.subsample_id for response in erased}))
    log(assessment, actor, "person.erased", f"Erased one person’s {len(erased)} responses, and the stored files.")


def _forget(learners: list[int]) -> None:
    forget_learning(Subsample.objects.filter(pk__in=learners))
    for version in CascadeVersion.objects.filter(subsample__in=learners).only("manifest").iterator(20):
        # They are students' words, and none of these versions routes again.
        version.manifest["normaliser"]["stop_words"] = []
        version.save(update_fields=["manifest"])


def _refuse_while_jobs_read(assessment: Assessment, subsamples: set[int]) -> None:
    """Such a job holds the texts in its memory, and would write them out again."""
    reading = ~Q(kind__in=FOR_ONE_SUBSAMPLE) | Q(target__in=[f"subsample:{pk}" for pk in subsamples])
    ours = Q(assessment=assessment) | Q(kind__in=[Job.Kind.BACKUP, Job.Kind.UNARCHIVE])
    if job := Job.objects.filter(reading, ours, state=Job.State.RUNNING).first():
        message = _("The job “%(job)s” may be reading these responses. Wait for it or cancel it, then erase again.")
        raise OmethiError(message % {"job": f"{job.get_kind_display()}: {job.title}"})


def _empty_log() -> None:
    """SQLite's write-ahead log keeps earlier states of every page."""
    if connection.vendor != "sqlite" or connection.in_atomic_block:
        return
    with connection.cursor() as cursor:
        busy, *_pages = cursor.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()
    if busy:
        raise OmethiError(
            _(
                "The responses are erased, but a long export or backup keeps the database's log from being emptied. "
                "Restart Omethi when it has finished, and the log goes too."
            )
        )
