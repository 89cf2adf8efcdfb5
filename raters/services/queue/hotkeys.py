"""Chooses what a rater types for each code."""

import re
from collections.abc import Iterable, Sequence
from itertools import chain
from typing import NamedTuple

from scoring.services.coding.guides import CodeEntry, Guide

TYPABLE = re.compile(r"-?[0-9]{1,3}(\.[0-9]{1,2})?|[a-eg-rt-z][a-eg-rt-z0-9]?")
"""Short numbers and letters. F flags and S skips."""
SPARE = "1234567890abcdeghijklmnopqrtuvwxyz"


class CodeButton(NamedTuple):
    entry: CodeEntry
    key: str
    enter: bool


def hotkeys(codes: Sequence[str]) -> dict[str, str]:
    """A short code is typed as it is. A longer one gets a spare key, or two when those run out."""
    keys: dict[str, str] = {}
    for code in codes:
        if TYPABLE.fullmatch(code.lower()) and code.lower() not in keys.values():
            keys[code] = code.lower()
    rest = [code for code in codes if code not in keys]
    free = [key for key in SPARE if not any(taken.startswith(key) for taken in keys.values())]
    spare = free if len(rest) <= len(free) else chain.from_iterable((key + last for last in SPARE) for key in free)
    return keys | dict(zip(rest, spare, strict=False))


def needs_enter(key: str, keys: Iterable[str]) -> bool:
    """Beside `11`, a typed `1` may be the start of it."""
    return any(other != key and other.startswith(key) for other in keys)


def code_buttons(guide: Guide) -> list[CodeButton]:
    keys = hotkeys([entry.code for entry in guide.codes])
    paired = ((entry, keys.get(entry.code, "")) for entry in guide.codes)
    return [CodeButton(entry, key, needs_enter(key, keys.values())) for entry, key in paired]
