"""How a guide changed between two versions, and which responses were coded before one."""

from collections.abc import Iterator
from dataclasses import dataclass
from difflib import SequenceMatcher
from typing import Any, Literal

import regex
from django.db.models import Count, Exists, OuterRef, Q, QuerySet
from django.utils.translation import gettext as _

from scoring.models import Batch, GuideVersion, Purpose, Rating, Response, Subsample

# Scripts without spaces are compared by the character.
TOKEN = regex.compile(r"\s+|[\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}]\p{M}*|\w+|.")
CONTEXT = 80
"""Characters that stand on either side of a change."""
LONGEST_COMPARED = 3000
"""Tokens. Matching them takes quadratic time, so a longer changed passage is shown whole."""

Piece = tuple[Literal["same", "removed", "added"], str]


@dataclass(frozen=True)
class Change:
    part: Literal["stem", "picture", "text", "code", "references"]
    pieces: list[Piece]
    code: str = ""


def changes(subsample: Subsample, older: int, newer: int) -> list[Change]:
    """Empty if either version does not exist."""
    versions = dict(subsample.guide_versions.filter(number__in=(older, newer)).values_list("number", "content"))
    if older not in versions or newer not in versions:
        return []
    old, new = _passages(versions[older]), _passages(versions[newer])
    found = [
        Change(part, list(_compare(old.get((part, code), ""), new.get((part, code), ""))), code)
        for part, code in new | old
        if old.get((part, code)) != new.get((part, code))
    ]
    return found + [Change("picture", [])] * (versions[older]["picture"] != versions[newer]["picture"])


def versions_of(subsample: Subsample) -> list[tuple[GuideVersion, int]]:
    """Newest first, each with the number of people's codes that stand under it."""
    live = Rating.objects.filter(response__subsample=subsample, withdrawn_at=None).order_by()
    counts = dict(live.values_list("guide_version").annotate(Count("pk")))
    versions = subsample.guide_versions.defer("content").order_by("-number")
    return [(version, counts.get(version.number, 0)) for version in versions]


def coded_before(subsample: Subsample, number: int, *, with_rulings: bool) -> QuerySet[Response]:
    """In open batches. Where a lead has ruled, only the ruling's version counts. Imported history has none."""
    given = Rating.objects.filter(response=OuterRef("pk"), withdrawn_at=None, user__isnull=False)
    older = given.filter(Q(guide_version__lt=number) | Q(guide_version=None))
    ruling = Q(purpose=Purpose.ADJUDICATION)
    chosen = Q(Exists(older), ~Exists(given.filter(ruling)))
    if with_rulings:
        chosen |= Q(Exists(older.filter(ruling)))
    return subsample.responses.filter(chosen, batch__state=Batch.State.OPEN).order_by("pk")


def _passages(content: dict[str, Any]) -> dict[tuple[Any, str], str]:
    passages = {("stem", ""): content["stem"], ("text", ""): content["text"]}
    for entry in content["codes"]:
        score = _("No score") if entry["score"] is None else _("Score %(score)s") % {"score": f"{entry['score']:g}"}
        lines = (entry["label"], entry["description"], entry["example"], score)
        passages["code", entry["code"]] = "\n".join(filter(None, lines))
    return passages | {("references", ""): "\n".join(content["references"])}


def _compare(old: str, new: str) -> Iterator[Piece]:
    """By lines, and by words within the lines that differ."""
    pieces: list[Piece] = []
    for kind, before, after in _blocks(old.splitlines(keepends=True), new.splitlines(keepends=True)):
        words = TOKEN.findall(before), TOKEN.findall(after)
        finer = kind != "equal" and max(map(len, words)) <= LONGEST_COMPARED
        for part, gone, come in _blocks(*words) if finer else [(kind, before, after)]:
            if part != "equal":
                pieces += [("removed", gone), ("added", come)]
            elif pieces and pieces[-1][0] == "same":
                pieces[-1] = ("same", pieces[-1][1] + gone)
            else:
                pieces.append(("same", gone))
    for place, (mark, text) in enumerate(pieces):
        if mark == "same" and len(text) > 3 * CONTEXT:
            text = f"{text[:CONTEXT] if place else ''} … {text[-CONTEXT:] if place < len(pieces) - 1 else ''}"
        if text:
            yield mark, text


def _blocks(old: list[str], new: list[str]) -> Iterator[tuple[str, str, str]]:
    matcher = SequenceMatcher(str.isspace, old, new)
    for kind, old_from, old_to, new_from, new_to in matcher.get_opcodes():
        yield kind, "".join(old[old_from:old_to]), "".join(new[new_from:new_to])
