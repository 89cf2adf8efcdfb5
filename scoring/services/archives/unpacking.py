"""Starts an assessment from an archive, whole or not at all."""

import base64
import json
import zipfile
from dataclasses import replace
from pathlib import Path

from django.core.exceptions import ValidationError
from django.db import IntegrityError, transaction
from django.utils.translation import gettext as _

from scoring.cascade.classifiers.fine_tuning import renumbered
from scoring.cascade.records import Json, Progress, Source, no_progress
from scoring.errors import OmethiError
from scoring.models import (
    Assessment,
    Batch,
    CascadeVersion,
    Code,
    Item,
    Job,
    Member,
    Purpose,
    Rating,
    Role,
    Subsample,
    User,
)
from scoring.models.assessments import SETTINGS
from scoring.services.accounts.tokens import digest
from scoring.services.activity import log
from scoring.services.archives import layout
from scoring.services.archives.backups import UNREADABLE_ZIP
from scoring.services.assessments.items import Picture, read_picture, set_stimulus
from scoring.services.assessments.settings import check_free, configure
from scoring.services.coding.current_code import current_code
from scoring.services.coding.ledger import ledger_for
from scoring.services.coding.rescoring import forget_learning, request_routing, request_training
from scoring.services.imports import ImportRequest, OnConflict, import_responses
from scoring.services.imports.removal import purge_hidden_batches
from scoring.services.jobs.runner import foreground_job
from scoring.services.jobs.scratch import scratch_folder
from scoring.services.learning.cascades import examples_of, load_cascade, resources
from scoring.tables.reading.mapping import ColumnMap

DRAFT = "_opening_"
LARGEST_UNPACKED = 200 * 2**30
LARGEST_PART = 2**30
"""The table of contents, or one model file: these are read into memory."""

DAMAGE = (*UNREADABLE_ZIP, AttributeError, ValidationError, IntegrityError)


def open_archive(
    path: Path, key: str, *, name: str = "", actor: User | None = None, progress: Progress = no_progress
) -> Json:
    check_free(key)
    # It is built under another key, and takes its own only when complete.
    draft_key = f"{DRAFT}{digest(key)[:12]}"
    with foreground_job(Job.Kind.UNARCHIVE, assessment=None, target=draft_key, title=key, watcher=progress) as report:
        discard_draft(draft_key)
        try:
            with zipfile.ZipFile(path) as archive:
                contents = _contents(archive)
                draft = Assessment.objects.create(key=draft_key, name=name or key, synthetic=contents["synthetic"])
                configure(draft, actor=actor, **_settings(contents))
                history = _fill(draft, archive, contents, report)
            with transaction.atomic():
                check_free(key)
                Assessment.objects.filter(pk=draft.pk).update(key=key)
                draft.activities.all().delete()
                if actor:
                    Member.objects.create(assessment=draft, user=actor, role=Role.COORDINATOR)
                log(draft, actor, "archive.opened", f"Started from an archive of “{contents['name']}”.")
        except DAMAGE as error:
            raise OmethiError(
                _("%(file)s is no Omethi archive, or it is damaged (%(error)s). Nothing was created.")
                % {"file": path.name, "error": error}
            ) from error
        finally:
            discard_draft(draft_key)
    return {"assessment": key, "items": len(contents["items"]), "history": history}


def _contents(archive: zipfile.ZipFile) -> Json:
    sizes = {entry.filename: entry.file_size for entry in archive.infolist()}
    if sum(sizes.values()) > LARGEST_UNPACKED or any(n > LARGEST_PART for f, n in sizes.items() if f != layout.HISTORY):
        raise OmethiError(_("This archive unpacks to more than 200 GB, or holds a model of more than 1 GB."))
    contents = json.loads(archive.read(layout.CONTENTS))
    if contents["format"] > layout.FORMAT:
        raise OmethiError(
            _("This archive has format %(format)s, from a later release. Upgrade Omethi.")
            % {"format": contents["format"]}
        )
    return contents


def _settings(contents: Json) -> Json:
    chosen = _picked(contents["settings"], SETTINGS)
    if contents["format"] == 1 and (chosen["audit_rate"], chosen["audit_minimum"]) == (0.05, 10):
        chosen |= {"audit_rate": None, "audit_minimum": 0}  # that release's default gives way to today's
    return chosen


def _fill(assessment: Assessment, archive: zipfile.ZipFile, contents: Json, progress: Progress) -> int:
    store = resources().store
    for name in sorted(store.files_in(contents["items"])):
        progress(0.0, "Unpacking models")
        store.adopt(name, archive.read(layout.MODELS + name))
    subsamples = []
    for item in contents["items"]:
        picture = read_picture(base64.b64decode(item["stimulus"]["content"])) if item["stimulus"] else None
        subsamples += _create_item(assessment, item, picture)
    for language, text in contents.get("non_attempts", ()):
        assessment.non_attempts.create(language=language, text=text)
    added = 0
    if archive.getinfo(layout.HISTORY).file_size:
        with scratch_folder() as folder:
            history = Path(archive.extract(layout.HISTORY, folder))
            name, mapping = f"History from {contents['name']}", ColumnMap(confirm=True, replies={"zeros": "score"})
            request = ImportRequest(history, batch=name, mapping=mapping, on_conflict=OnConflict.ADD)
            added = import_responses(assessment.key, request, progress=progress).added
        for batch in assessment.batches.all():
            batch.mapping["archived"] = True
            batch.save(update_fields=["mapping"])
    for subsample, saved in subsamples:
        ids = dict(zip(saved["ids"], subsample.responses.order_by("pk").values_list("pk", flat=True), strict=True))
        _take_up_rulings(subsample, {ids[old]: code for old, code in saved.get("rulings", ())})
        _keep_pages(subsample, {ids[old]: page for old, page in saved.get("pages", ())})
        _set_aside(subsample, [ids[old] for old in saved.get("untrained", ())])
        if contents["format"] == 1 and subsample.item.codes.filter(retired=True).exists():
            _end_sample(subsample)
        else:
            _take_up_cascade(subsample, saved, ids)
    return added


@transaction.atomic
def _create_item(assessment: Assessment, saved: Json, picture: Picture | None) -> list[tuple[Subsample, Json]]:
    item = Item.objects.create(assessment=assessment, **_picked(saved, layout.ITEM))
    Code.objects.bulk_create(Code(item=item, **_picked(code, layout.CODE)) for code in saved["codes"])
    if picture:
        set_stimulus(item, picture=picture, description=saved["stimulus"]["description"], actor=None)
    created = []
    for own in saved["subsamples"]:
        subsample = Subsample.objects.create(item=item, **_picked(own, layout.SUBSAMPLE))
        if own["version"]:
            version = CascadeVersion(subsample=subsample, **_picked(own["version"], layout.VERSION))
            load_cascade(version)
            version.evidence["suspects"] = []  # They name responses by their ids on the other site.
            version.save()
            # Pinned, so that the arrival of its own history does not train another.
            subsample.live_version = subsample.pinned_version = version
            subsample.save()
        created.append((subsample, own))
    return created


def _take_up_rulings(subsample: Subsample, rulings: dict[int, str]) -> None:
    """History arrives with its first blind codes, which are the evidence. These later codes are what trains."""
    with ledger_for(subsample.pk) as ledger:
        for pk, value in rulings.items():
            code, state = current_code(subsample.item, value), ledger.state(pk)
            ruling = Rating.objects.create(response_id=pk, code=code, purpose=Purpose.ADJUDICATION)
            ledger.change(state, state._replace(code=code, source=Source.ADJUDICATION.value), rating_id=ruling.pk)


def _keep_pages(subsample: Subsample, pages: dict[int, int]) -> None:
    """Each is named anew after its first response, so that no later page on this site has its name."""
    names: dict[int, int] = {}
    with ledger_for(subsample.pk) as ledger:
        for state in ledger.states() if pages else ():
            if state.id in pages:
                ledger.change(state, state._replace(page=names.setdefault(pages[state.id], state.id)))


def _set_aside(subsample: Subsample, untrained: list[int]) -> None:
    with ledger_for(subsample.pk) as ledger:
        for state in map(ledger.state, untrained):
            ledger.change(state, state._replace(excluded=True, still_evidence=state.in_sample))


def _end_sample(subsample: Subsample) -> None:
    """Format 1 left out closed history with a merged code, and what remains is no random sample."""
    with ledger_for(subsample.pk) as ledger:
        for state in ledger.states():
            ledger.change(state, state._replace(in_sample=False))
    forget_learning(subsample.row)


def _take_up_cascade(subsample: Subsample, saved: Json, ids: dict[int, int]) -> None:
    """`ids` gives each response's id here for its id on the other site."""
    part, after = saved["transformer"], examples_of(subsample)
    if subsample.responses.exclude(copy_of="").exists():  # the models have learnt from copies
        forget_learning(subsample.row)
        return
    if part:
        former: dict[int | None, int] = {new: old for old, new in ids.items()}
        part = renumbered(part, [replace(new, id=former[new.id]) for new in after], after)
    with ledger_for(subsample.pk):
        subsample.row.update(transformer_part=part, pinned_version=None)
        if saved["version"] and not saved["stale"]:
            subsample.row.update(stale=0, fresh_votes=max(len(after) - saved["version"]["trained_on"], 0))
            request_routing(subsample.row)
        else:
            request_training(subsample.row)


def discard_draft(draft_key: str) -> None:
    for draft in Assessment.objects.filter(key=draft_key):
        draft.batches.update(state=Batch.State.LOADING)
        purge_hidden_batches(draft)
        draft.delete()


def _picked(saved: Json, names: tuple[str, ...]) -> Json:
    return {name: (layout.SINCE_FORMAT_2 | saved)[name] for name in names}
