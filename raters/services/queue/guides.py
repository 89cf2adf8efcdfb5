"""What a rater reads beside a response: the stem, the guide and the codes, in the subsample's language."""

import hashlib
from dataclasses import dataclass
from functools import cached_property

from scoring.models import Code, Subsample
from scoring.services.coding.ledger import codes_of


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
    revision: int

    @cached_property
    def version(self) -> str:
        """Changes with anything that the rater reads, by whichever door it was edited."""
        return hashlib.sha256(repr(self).encode()).hexdigest()[:12]


def guide_of(subsample: Subsample, known: list[Code] | None = None) -> Guide:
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
        revision=subsample.guide_revision,
    )
