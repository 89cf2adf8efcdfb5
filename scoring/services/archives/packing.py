"""Writes an archive."""

import base64
import json
import zipfile
from pathlib import Path
from typing import IO

from django.db.models import Model

from scoring.cascade.records import Json, Progress, no_progress
from scoring.models import Assessment, Item, Stimulus, Subsample, User
from scoring.models.assessments import SETTINGS
from scoring.services.activity import log
from scoring.services.archives import layout
from scoring.services.consistent import consistent_read
from scoring.services.learning.cascades import examples_of, resources, untrained_of
from scoring.tables.writing.formats import replacing


def write_archive(
    assessment: Assessment, path: Path, *, actor: User | None = None, progress: Progress = no_progress
) -> Json:
    """Votes go in as history, and the members of a random sample that have lost theirs. No machine code does."""
    store = resources().store
    described = []
    with (
        consistent_read(progress) as report,
        replacing(path) as draft,
        zipfile.ZipFile(draft, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive,
    ):
        items = list(assessment.items.all())
        with archive.open(layout.HISTORY, "w", force_zip64=True) as history:
            for position, item in enumerate(items):
                report(0.8 * position / len(items), f"Packing {item.key}")
                described.append(_item(item, history))
        settings = _fields(assessment, SETTINGS)
        origin = _fields(assessment, ("key", "name", "synthetic"))
        origin["non_attempts"] = list(assessment.non_attempts.values_list("language", "text"))
        archive.writestr(
            layout.CONTENTS, json.dumps({"format": layout.FORMAT, **origin, "settings": settings, "items": described})
        )
        for name in sorted(store.files_in(described)):
            report(0.9, "Packing models")
            store.get(name)  # Damage should show now, not a cycle later.
            archive.write(store.path(name), layout.MODELS + name, zipfile.ZIP_STORED)
    subsamples = [subsample for item in described for subsample in item["subsamples"]]
    votes = sum(len(subsample["ids"]) for subsample in subsamples)
    log(assessment, actor, "archive.written", f"Archived {len(items)} items and {votes:,} human codes as {path.name}.")
    versions = sum(subsample["version"] is not None for subsample in subsamples)
    return {"file": path.name, "items": len(items), "history": votes, "versions": versions}


def _item(item: Item, history: IO[bytes]) -> Json:
    stimulus = Stimulus.objects.filter(item=item).first()
    return _fields(item, layout.ITEM) | {
        "codes": [_fields(code, layout.CODE) for code in item.codes.all()],
        "stimulus": stimulus
        and {"content": base64.b64encode(stimulus.content).decode(), "description": stimulus.description},
        "subsamples": [_subsample(subsample, history) for subsample in item.subsamples.order_by("language")],
    }


def _subsample(subsample: Subsample, history: IO[bytes]) -> Json:
    untrained = untrained_of(subsample)
    examples = sorted([*examples_of(subsample), *untrained], key=lambda example: example.id or 0)
    aside = {example.id for example in untrained}
    names = {pk: rest for pk, *rest in subsample.responses.values_list("pk", "external_id", "person_id")}
    for example in examples:
        assert example.id is not None
        response_id, person_id = names[example.id]
        row = {
            # Delivery systems start their ids again in each cycle.
            "response_id": f"{subsample.item.assessment.key}/{response_id}",
            "person_id": person_id,
            "item": subsample.item.key,
            "language": subsample.language,
            "text": example.answer.text,
            "context": example.answer.context,
            "code": example.evidence_code,
            "sampled": example.representative or example.id in aside,
        }
        history.write(json.dumps(row).encode() + b"\n")
    # A version whose evidence has fallen must not code the next cycle, not even until it is trained again.
    version = None if subsample.paused or subsample.outdated else subsample.live_version
    return _fields(subsample, layout.SUBSAMPLE) | {
        "ids": [example.id for example in examples],
        "rulings": [[example.id, example.code] for example in examples if example.code != example.evidence_code],
        "pages": [[example.id, example.page] for example in examples if example.page],
        "untrained": [example.id for example in untrained],
        "version": _fields(version, layout.VERSION) if version and not version.pruned else None,
        "transformer": subsample.transformer_part,
        "stale": bool(subsample.stale),
    }


def _fields(row: Model, names: tuple[str, ...]) -> Json:
    return {name: getattr(row, name) for name in names}
