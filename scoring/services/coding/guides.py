"""What a rater reads beside a response: the stem, the guide and the codes, in the subsample's language."""

import hashlib
import json
from dataclasses import dataclass, replace
from typing import Any

from scoring.models import Code, Stimulus, Subsample
from scoring.services.coding.ledger import Ledger, codes_of, ledger_for


@dataclass(frozen=True)
class CodeEntry:
    code: str
    label: str
    score: float | None
    description: str
    example: str


@dataclass(frozen=True)
class Guide:
    stem: str
    text: str
    references: tuple[str, ...]
    codes: tuple[CodeEntry, ...]
    version: str = ""
    """Its number, counted within the subsample."""


def guide_of(subsample: Subsample, known: list[Code] | None = None) -> Guide:
    """A version begins when a changed guide is first read, so every door that edits one is covered."""
    guide = _wording(subsample, known)
    if subsample.guide_digest != _digest(guide, subsample):
        with ledger_for(subsample.pk) as ledger:
            guide = _publish(ledger)
            subsample.guide_digest = ledger.subsample.guide_digest
            subsample.guide_version = ledger.subsample.guide_version
    return replace(guide, version=str(subsample.guide_version))


def version_under(ledger: Ledger) -> int:
    return int(guide_of(ledger.subsample, ledger.codes).version)


def _publish(ledger: Ledger) -> Guide:
    subsample = ledger.subsample
    guide = _wording(subsample, ledger.codes)
    picture = Stimulus.objects.filter(item=subsample.item_id).values_list("content", flat=True).first()
    content = _content(guide) | {"picture": hashlib.sha256(picture).hexdigest() if picture else ""}
    latest = subsample.guide_versions.order_by("number").last()
    if latest is None or latest.content != content:
        latest = subsample.guide_versions.create(number=latest.number + 1 if latest else 1, content=content)
    subsample.guide_digest, subsample.guide_version = _digest(guide, subsample), latest.number
    subsample.save(update_fields=["guide_digest", "guide_version"])
    return guide


def _content(guide: Guide) -> dict[str, Any]:
    codes = [vars(entry) for entry in guide.codes]
    return {"stem": guide.stem, "text": guide.text, "references": list(guide.references), "codes": codes}


def _digest(guide: Guide, subsample: Subsample) -> str:
    """The revision stands in for the picture, which is too large to read for every code."""
    return hashlib.sha256(json.dumps([_content(guide), subsample.guide_revision]).encode()).hexdigest()[:16]


def _wording(subsample: Subsample, known: list[Code] | None) -> Guide:
    item = subsample.item
    codes = []
    for code in (code for code in known or codes_of(item) if not code.retired):
        own = subsample.code_wording.get(code.value, {})
        wording = {name: own.get(name) or getattr(code, name) for name in ("label", "description", "example")}
        codes.append(CodeEntry(code=code.value, score=code.score, **wording))
    return Guide(
        stem=subsample.stem or item.stem,
        text=subsample.guide or item.guide,
        references=tuple(subsample.references or item.references),
        codes=tuple(codes),
    )
