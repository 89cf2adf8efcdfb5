"""A response as it is compared with others, and when two texts count as one."""

import re
import unicodedata
from collections import Counter, defaultdict
from difflib import SequenceMatcher
from typing import NamedTuple

from scoring.cascade.matching.characters import without_piled_marks

_NO_LETTERS = re.compile(r"[\W_]+")
_SHORT = 8
_SHORTEST_EDITED = 3
_SIMILAR = 0.8
_COMPARED = 300
_PIECE = 6
_COMMON_PIECE = 20
_TRIED = 5


class Written(NamedTuple):
    """A tuple, since millions are made."""

    number: int
    """Its place in the file, or its id on the site."""
    response_id: str
    person: str
    key: str
    """Empty for a blank response, which is paired with the rest but proves nothing."""
    code: str
    """A person's code, if it has one."""


Pairs = list[tuple[Written, Written]]
"""Each copy with its original."""


def text_key(text: str, context: str) -> str:
    """Without case and spaces. Punctuation goes too, except from short texts, where `-5` is not `5`."""
    if not text.strip():
        return ""
    whole = (text + context).casefold()
    if not whole.isascii():
        whole = unicodedata.normalize("NFKC", without_piled_marks(whole))
    bare = "".join(whole.split())
    return bare if len(bare) < _SHORT or bare.isalnum() else _NO_LETTERS.sub("", bare) or bare


def not_blank(rows: list[Written]) -> list[Written]:
    return [row for row in rows if row.key]


def codes_agree(one: str, other: str) -> bool:
    return one == other or not (one and other)


def is_similar(one: str, other: str) -> bool:
    """Whether a small edit turns one key into the other."""
    if one == other:
        return True
    if min(len(one), len(other)) < _SHORTEST_EDITED:
        return False
    if one.startswith(other) or other.startswith(one):
        return 2 * min(len(one), len(other)) >= max(len(one), len(other))
    matcher = SequenceMatcher(None, one[:_COMPARED], other[:_COMPARED], autojunk=False)
    return matcher.quick_ratio() >= _SIMILAR and matcher.ratio() >= _SIMILAR


def similar_pairs(rows: list[Written], originals: list[Written]) -> Pairs:
    """Each row is tried on the few texts that share most of its rare pieces, so the cost stays linear."""
    free: dict[tuple[str, str], list[Written]] = defaultdict(list)
    for original in originals:
        free[original.key, original.code].append(original)
    holders: dict[str, list[tuple[str, str]]] = defaultdict(list)
    for key, code in free:
        for piece in _pieces(key, _PIECE // 2):
            holders[piece].append((key, code))
    pairs: Pairs = []
    taken: set[Written] = set()
    for row in (row for row in rows if row not in taken):
        shared = (holders.get(piece, ()) for piece in _pieces(row.key, 1))
        votes = Counter(one for found in shared if len(found) <= _COMMON_PIECE for one in found)
        ranked = sorted(
            (-count, abs(len(key) - len(row.key)), key, code)
            for (key, code), count in votes.items()
            if key != row.key and codes_agree(row.code, code)
        )
        for *_, key, code in ranked[:_TRIED]:
            while (left := free[key, code]) and left[-1] in taken:
                left.pop()
            if left and is_similar(row.key, key):
                pairs.append((row, left.pop()))
                taken.update(pairs[-1])
                break
    return pairs


def by_key(rows: list[Written]) -> dict[str, list[Written]]:
    groups: dict[str, list[Written]] = defaultdict(list)
    for row in rows:
        groups[row.key].append(row)
    return groups


def _pieces(key: str, step: int) -> list[str]:
    """One edit may touch every piece of a short text, so that also stands for itself with any one letter gone."""
    pieces = [key[start : start + _PIECE] for start in range(0, min(len(key), _COMPARED) - _PIECE + 1, step)]
    if len(key) < 3 * _PIECE:
        pieces += [key, *(key[:gone] + key[gone + 1 :] for gone in range(len(key)))]
    return pieces
