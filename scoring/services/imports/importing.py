"""An import from start to end: read, judge, load, open."""

from contextlib import nullcontext

from django.db import transaction
from django.db.models import QuerySet
from django.utils.translation import gettext as _

from scoring.cascade.progress import between
from scoring.cascade.records import Json, Progress, Source, no_progress
from scoring.errors import OmethiError, flag
from scoring.models import Assessment, Batch, Job, Response, Subsample, User
from scoring.services.activity import log
from scoring.services.assessments.batch_names import free_name
from scoring.services.assessments.batches import open_batch
from scoring.services.assessments.settings import check_key, create_assessment
from scoring.services.bulk import update_rows
from scoring.services.coding.ledger import lock_subsamples
from scoring.services.coding.rescoring import request_training
from scoring.services.coding.tallies import count_responses
from scoring.services.imports.catalogue import Catalogue
from scoring.services.imports.comparison import Reconciliation, was_appended
from scoring.services.imports.memory import name_subgroups
from scoring.services.imports.removal import purge, purge_hidden_batches
from scoring.services.imports.repeats.copies import make_copies
from scoring.services.imports.repeats.cumulative import adopt_earlier_ids
from scoring.services.imports.repeats.finding import RepeatFinder
from scoring.services.imports.replacing import replace_responses
from scoring.services.imports.request import ImportRequest, ImportResult, OnConflict
from scoring.services.imports.staging.loading import load
from scoring.services.imports.staging.reading import Checked, checked_rows
from scoring.services.imports.staging.rows import StagedRows
from scoring.services.jobs.runner import foreground_job
from scoring.tables.reading.items import read_items
from scoring.tables.reading.layouts.long import is_own_export


def import_responses(
    key: str,
    request: ImportRequest,
    *,
    actor: User | None = None,
    progress: Progress = no_progress,
    claimed: bool = False,
) -> ImportResult:
    """Imports here and now, creating the assessment if need be. Raises `BadRows` with every bad row.

    `claimed` says that the caller is the assessment's one running import job.
    """
    _check_request(key, request)
    assessment = Assessment.objects.filter(key=key).first()
    result = ImportResult(key, request.dry_run)
    specs = {}
    if request.items:
        # The two files often come from two programs, so an encoding is the items file's only when that stands alone.
        encoding = None if request.path else request.mapping.encoding
        specs = read_items(request.items, name=request.items_name, encoding=encoding, notes=result.warnings)
    catalogue = Catalogue(assessment, specs)
    with checked_rows(assessment, request, catalogue, result, between(progress, 0, 0.4)) as checked:
        # A file that is refused anyway is compared too, so that its conflicts are reported with its other faults.
        changes = not (request.dry_run or (checked and checked.reader.problems.count))
        claim = foreground_job(
            Job.Kind.IMPORT, assessment=assessment, target=key, title=request.title, watcher=progress
        )
        with claim if changes and not claimed else nullcontext(progress) as report:
            assessment = Assessment.objects.filter(key=key).first()
            if changes and assessment:
                purge_hidden_batches(assessment)
            catalogue.reload(assessment)
            judged = _judge(request, checked, catalogue, result, between(report, 0.4, 0.55))
            if changes:
                _land(assessment, request, checked, judged, catalogue, result, actor, between(report, 0.55, 1))
    return result


def _check_request(key: str, request: ImportRequest) -> None:
    if not (request.path or request.items) and request.rows is None:
        raise OmethiError(_("There is nothing to import. Name a file of responses, an items file (--items), or both."))
    if len(request.batch) > 255:
        raise OmethiError(_("A batch's name has at most 255 characters."))
    check_key(key)


def _judge(
    request: ImportRequest, checked: Checked | None, catalogue: Catalogue, result: ImportResult, progress: Progress
) -> Reconciliation | None:
    judged = None
    if checked:
        batches = Batch.objects.filter(assessment__key=result.assessment).visible()
        seen_before = batches.filter(file_hash=checked.stage.digest).exists()
        seen_before = seen_before or (request.append and was_appended(checked.stage, catalogue))
        if request.on_conflict is not OnConflict.ADD or seen_before:
            result.warnings += adopt_earlier_ids(checked.stage, result.assessment)
        problems, questions = checked.reader.problems, checked.reader.questions
        judged = Reconciliation(checked.stage, request.on_conflict, problems, result, seen_before, catalogue.merges())
        checked.stage.follow_merges(judged.merges)
        judged.run(catalogue, between(progress, 0, 0.5))
        problems.refuse_if_any()
        if request.on_conflict in (OnConflict.REFUSE, OnConflict.KEEP) and _was_taken_once(batches, checked.stage):
            result.unchanged += checked.stage.drop_all()
        else:
            RepeatFinder(judged, catalogue.subsamples, questions).run(between(progress, 0.5, 1))
        questions.refuse_if_open()
        problems.refuse_if_any()
        _count(judged, result)
    result.warnings += catalogue.check(item for item, _ in (checked.stage.subsamples if checked else ()))
    result.new_items, result.changed_items = len(catalogue.new_items()), len(catalogue.changed_items())
    if checked and result.dropped_columns and not is_own_export(checked.reader.table):
        result.warnings.append(
            _("These columns were left out: %(dropped_columns)s.")
            % {"dropped_columns": ", ".join(result.dropped_columns)}
        )
    return judged


def _was_taken_once(batches: QuerySet[Batch], stage: StagedRows) -> bool:
    """Whether this very table came before, and its repeated rows were left to batches that are still here."""
    for mapping in batches.filter(file_hash=stage.digest).values_list("mapping", flat=True):
        if "repeated" in mapping and batches.filter(pk__in=mapping["repeated"]).count() == len(mapping["repeated"]):
            return True
    return False


def _count(judged: Reconciliation, result: ImportResult) -> None:
    origins = judged.stage.origins()
    result.history, result.blank = origins[Source.IMPORTED], origins[Source.BLANK]
    result.machine_coded, result.to_code, result.added = origins["machine"], origins[""], sum(origins.values())
    if judged.stage.repeats:
        result.warnings.append(
            _("Rows that repeat an earlier row of the file were taken once: %(repeats)s.")
            % {"repeats": f"{judged.stage.repeats:,}"}
        )
    if judged.stage.broken_samples:
        note = _(
            "Subsamples whose history trains but is no evidence, since a sampled row has a lead's ruling or no code in "
            "place of its first blind code: %(count)s. An archive carries those codes."
        )
        result.warnings.append(note % {"count": f"{len(judged.stage.broken_samples):,}"})
    if judged.edited:
        note = _(
            "Repeated rows whose text differs from the stored one: %(edited)s. The stored text stays; to take the "
            "file's, import it again%(flag)s."
        )
        result.warnings.append(note % {"edited": f"{judged.edited:,}", "flag": flag("--on-conflict replace")})
    if not judged.stage.has_text:
        result.warnings.append(_("Every response is blank. Is the right column taken for the texts?"))


def _land(
    assessment: Assessment | None,
    request: ImportRequest,
    checked: Checked | None,
    judged: Reconciliation | None,
    catalogue: Catalogue,
    result: ImportResult,
    actor: User | None,
    progress: Progress,
) -> None:
    is_new, batch = assessment is None, None
    if checked and result.added:
        with transaction.atomic():
            assessment = assessment or create_assessment(result.assessment, actor=actor)
            created = catalogue.create(assessment, checked.stage.subsamples)
            record: Json = {"created": created | {"assessment": is_new}}
            if judged and judged.repeated is not None:
                record["repeated"] = sorted(judged.repeated)
            batch = Batch.objects.create(
                assessment=assessment,
                name=request.batch.strip() or free_name(assessment, request.title),
                file_name=request.title[:255],
                file_hash=checked.stage.digest,
                mapping=checked.mapping | record,
                created_by=actor,
            )
        result.batch_name = batch.name
    try:
        if batch and judged:
            load(batch, judged.stage, result.added, catalogue, progress)
        tallies = count_responses(batch) if batch else []  # before the transaction, which raters wait for
        if sum(tally.count for tally in tallies) != result.added:
            raise OmethiError(_("Another import took over while this one was loading. Import the file again."))
        with transaction.atomic():
            assessment = assessment or create_assessment(result.assessment, actor=actor)
            if judged:
                _check_unchanged(assessment, catalogue, judged)
            if not batch:
                catalogue.create(assessment, ())
            touched = catalogue.update()
            if judged:
                replace_responses(judged.replacements, catalogue)
                for subsample_id, successors in judged.superseded.items():
                    make_copies(subsample_id, successors)
                update_rows(Response, ["subgroups"], judged.described)
                for batch_id, names in judged.described_batches.items():
                    name_subgroups(batch_id, names)
            if batch:
                host = open_batch(batch, tallies=tallies, append=request.append)
                name_subgroups(host.pk, batch.mapping["subgroups"])
                result.batch = host.pk
            if touched:
                request_training(Subsample.objects.filter(item__in=touched, live_version__isnull=False))
            if result.added or result.replaced or result.described or result.new_items or result.changed_items:
                log(assessment, actor, "import.done", f"{request.title}: {result.summary()}")
    except BaseException:
        if batch:
            purge(batch)
            if is_new and not batch.assessment.batches.exists():
                batch.assessment.delete()
        raise


def _check_unchanged(assessment: Assessment, catalogue: Catalogue, judged: Reconciliation) -> None:
    """A merge passes over a batch that is still loading, and a renamed item would be created again."""
    items = {item for item, _language in judged.stage.subsamples}
    lock_subsamples(Subsample.objects.filter(item__assessment=assessment, item__key__in=items))
    keys = set(catalogue.items)
    catalogue.reload(assessment)
    if catalogue.merges() != judged.merges or keys - catalogue.items.keys():
        raise OmethiError(_("A code was merged or an item renamed while the file was loading. Import it again."))
