"""Edits what raters read about an item: its stem, guide, reference answers and stimulus."""

from io import BytesIO
from typing import Any

from django.db import transaction
from django.db.models import F, QuerySet
from django.utils.translation import gettext as _
from PIL import Image

from scoring.errors import OmethiError
from scoring.models import Item, Stimulus, Subsample, User
from scoring.services.activity import log
from scoring.services.coding.ledger import lock_subsamples
from scoring.services.coding.rescoring import request_training

LARGEST_STIMULUS = 5 * 2**20
# No SVG: it can carry scripts.
IMAGE_TYPES = {"PNG": "image/png", "JPEG": "image/jpeg", "MPO": "image/jpeg", "GIF": "image/gif", "WEBP": "image/webp"}


@transaction.atomic
def edit_item(item: Item, *, actor: User | None, **fields: Any) -> None:
    """Set the domain, or the stem, guide and references of every language that has none of its own."""
    lock_subsamples(item.subsamples.all())
    if changed := _save(item, fields):
        _pass_on(item.subsamples.all(), changed - {"domain"})
        log(item.assessment, actor, "item.edited", f"Edited item {item.key}: {', '.join(sorted(changed))}.")


@transaction.atomic
def edit_wording(subsample: Subsample, *, actor: User | None, **fields: Any) -> None:
    """Set one language's stem, guide, references and code wording."""
    if changed := _save(subsample, fields):
        _pass_on(Subsample.objects.filter(pk=subsample.pk), changed)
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
        subsamples.update(reference_part=None)
        request_training(subsamples)


@transaction.atomic
def set_stimulus(item: Item, *, content: bytes, description: str = "", actor: User | None) -> None:
    image = {"content": content, "content_type": _image_type(content), "description": description}
    Stimulus.objects.update_or_create(item=item, defaults=image)
    revise_guides(item.subsamples.all())
    log(item.assessment, actor, "item.stimulus", f"Set the stimulus of item {item.key}.")


@transaction.atomic
def remove_stimulus(item: Item, *, actor: User | None) -> None:
    if Stimulus.objects.filter(item=item).delete()[0]:
        revise_guides(item.subsamples.all())
        log(item.assessment, actor, "item.stimulus", f"Removed the stimulus of item {item.key}.")


def _image_type(content: bytes) -> str:
    if len(content) > LARGEST_STIMULUS:
        raise OmethiError(_("The image is larger than 5 MB. Save it at a smaller size."))
    try:
        with Image.open(BytesIO(content), formats=["PNG", "JPEG", "GIF", "WEBP"]) as image:
            image.verify()
            return IMAGE_TYPES[image.format or ""]
    except (OSError, SyntaxError, ValueError, Image.DecompressionBombError) as error:
        raise OmethiError(_("This file cannot be read as an image. Save it as PNG, JPEG, GIF or WebP.")) from error
