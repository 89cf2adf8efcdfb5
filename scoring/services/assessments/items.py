"""Edits an item's name, and what raters read about it: its stem, guide, reference answers and stimulus."""

from functools import partial
from typing import Any, NamedTuple

from django.db import transaction
from django.db.models import F, QuerySet
from django.utils.translation import gettext as _

from scoring.errors import OmethiError
from scoring.models import Item, Stimulus, Subsample, User
from scoring.services.activity import log
from scoring.services.coding.ledger import lock_subsamples
from scoring.services.coding.rescoring import request_routing, request_training
from scoring.services.jobs.apart import read_apart
from scoring.tables.names import tidy
from scoring.tables.reading.uploads import image_header

MOST_PIXELS = 25_000_000
"""Every rater's browser unpacks the image, at four bytes a pixel."""
LARGEST_STIMULUS = 5 * 2**20
# No SVG: it can carry scripts.
IMAGE_TYPES = {"PNG": "image/png", "JPEG": "image/jpeg", "MPO": "image/jpeg", "GIF": "image/gif", "WEBP": "image/webp"}


class Picture(NamedTuple):
    content: bytes
    content_type: str


@transaction.atomic
def edit_item(item: Item, *, actor: User | None, **fields: Any) -> None:
    """Set the name, domain or way of coding, or the stem, guide and references of each language without its own."""
    lock_subsamples(item.subsamples.all())
    _rename(item, tidy(fields.pop("key", "")) or item.key, actor)
    stem = item.stem
    if changed := _save(item, fields):
        _pass_on(item.subsamples.all(), changed - {"domain", "by_groups"})
        log(item.assessment, actor, "item.edited", f"Edited item {item.key}: {', '.join(sorted(changed))}.")
    if "domain" in changed:  # It joins another pool, whose evidence and audits are then read again.
        request_routing(item.subsamples.all())
    if "stem" in changed:
        _save(item, {"former_stems": with_former(item.former_stems, stem)})


def with_former(former: list[str], outgoing: str) -> list[str]:
    return [*former, outgoing] if outgoing and outgoing not in former else former


def _rename(item: Item, key: str, actor: User | None) -> None:
    if key == item.key:
        return
    if not key.isprintable() or not any(map(str.isalnum, key)):
        raise OmethiError(_("An item's name is one line, with a letter or a digit."))
    others = item.assessment.items.exclude(pk=item.pk).only("key", "former_keys", "assessment")
    if any(other.key == key for other in others):
        raise OmethiError(_("There is an item %(item)s already. Choose another name.") % {"item": key})
    for other in others:  # a name in a file means the item that bore it last
        _save(other, {"former_keys": [name for name in other.former_keys if name not in (key, item.key)]})
    log(item.assessment, actor, "item.renamed", f"Renamed item {item.key} to {key}.")
    _save(item, {"key": key, "former_keys": [name for name in with_former(item.former_keys, item.key) if name != key]})
    # The reference grader knows its items by name. The live versions go on coding until it has been trained again.
    graded = list(item.subsamples.filter(reference_part__isnull=False).values_list("pk", flat=True))
    _grade_anew(Subsample.objects.filter(pk__in=graded))


@transaction.atomic
def edit_wording(subsample: Subsample, *, actor: User | None, **fields: Any) -> None:
    """Set one language's stem, guide, references and code wording."""
    stem = subsample.stem
    if changed := _save(subsample, fields):
        if "stem" in changed:
            _save(subsample.item, {"former_stems": with_former(subsample.item.former_stems, stem)})
        _pass_on(subsample.row, changed)
        told = ", ".join(sorted(changed)).replace("_", " ")
        log(subsample.item.assessment, actor, "item.edited", f"Edited {subsample}: {told}.")


def revise_guides(subsamples: QuerySet[Subsample]) -> None:
    """Make raters read the guide again before their next code."""
    subsamples.update(guide_revision=F("guide_revision") + 1)


def _save(row: Item | Subsample, fields: dict[str, Any]) -> set[str]:
    changed = {name for name, value in fields.items() if getattr(row, name) != value}
    for name in changed:
        setattr(row, name, fields[name])
    row.save(update_fields=changed)
    return changed


def _pass_on(subsamples: QuerySet[Subsample], changed: set[str]) -> None:
    if changed:
        revise_guides(subsamples)
    if changed & {"stem", "references"}:
        # The reference component grades against them.
        _grade_anew(subsamples)


def _grade_anew(subsamples: QuerySet[Subsample]) -> None:
    subsamples.update(reference_part=None)
    request_training(subsamples)


@transaction.atomic
def set_stimulus(item: Item, *, picture: Picture, description: str = "", actor: User | None) -> None:
    image = picture._asdict() | {"description": description}
    Stimulus.objects.update_or_create(item=item, defaults=image)
    revise_guides(item.subsamples.all())
    log(item.assessment, actor, "item.stimulus", f"Set the stimulus of item {item.key}.")


@transaction.atomic
def describe_stimulus(item: Item, *, description: str, actor: User | None) -> None:
    if Stimulus.objects.filter(item=item).exclude(description=description).update(description=description):
        log(item.assessment, actor, "item.stimulus", f"Described the stimulus of item {item.key}.")


@transaction.atomic
def remove_stimulus(item: Item, *, actor: User | None) -> None:
    if Stimulus.objects.filter(item=item).delete()[0]:
        revise_guides(item.subsamples.all())
        log(item.assessment, actor, "item.stimulus", f"Removed the stimulus of item {item.key}.")


def read_picture(content: bytes) -> Picture:
    """Call it before any transaction, since it waits for another process."""
    if len(content) > LARGEST_STIMULUS:
        raise OmethiError(_("The image is larger than 5 MB. Save it at a smaller size."))
    if (header := read_apart(_("The image"), partial(image_header, content))) is None:
        raise OmethiError(_("This file cannot be read as an image. Save it as PNG, JPEG, GIF or WebP."))
    if header.width * header.height > MOST_PIXELS:
        message = _("The image has %(width)d × %(height)d pixels. Scale it down to at most 25 million.")
        raise OmethiError(message % {"width": header.width, "height": header.height})
    return Picture(content, IMAGE_TYPES[header.format])
