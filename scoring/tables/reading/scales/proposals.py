"""What a code probably means. None of this is acted on until somebody confirms it."""

import re
from collections.abc import Collection, Iterable

from scoring.cascade.records import Missing
from scoring.tables.codes import Meaning, Uncoded, as_number, usual_missing_kind
from scoring.tables.names import fold

IQB_INVALID = "-98"
"""IQB calls it a missing code, and scores it 0."""

_CREDIT = re.compile(r"corr?e[ct]t?[aeo]?|right|true|yes|full(credit)?|richtig|wahr|ja|juste|vrai|oui|si|sim|cert[ao]")
_PARTIAL = re.compile(r"(partial|partly|partiel|parcial|parzial|teil).*")
_NO_CREDIT = re.compile(r"incorr?e[ct]t?[aeo]?|wrong|false|no(n|ne|credit)?|falsch|nein|faux|nao|errad[ao]|errat[ao]")


def missing_meaning(code: str) -> Meaning | None:
    """What the code stands for in PISA, TIMSS or IQB studies."""
    if code == IQB_INVALID:
        return 0.0
    return Missing.NOT_REACHED if code == "6" else usual_missing_kind(code)


def may_be_missing(code: str) -> bool:
    return missing_meaning(code) is not None or code[:1] == "-" or bool(re.fullmatch(r"([5-9])\1+", code))


def plain_scores(codes: Iterable[str]) -> list[float]:
    return [number for code in codes if not may_be_missing(code) and (number := as_number(code)) is not None]


def is_inside_scale(code: str, scores: Collection[float]) -> bool:
    """Whether the item's other scores leave no doubt: they lie closely on both sides, or it is the 6 after 5."""
    number = as_number(code)
    if number is None or number < 0:
        return False
    below = any(number / 3 <= score < number for score in scores)
    above = any(number < score <= 1.7 * number for score in scores)
    return (below and above) or (code == "6" and 5 in scores)


def continues_scale(code: str, codes: Collection[str], *, step: int = 3, settled: Collection[str] = ()) -> bool:
    """Whether the code is within `step` of the scale's top. A sample of responses may skip some scores."""
    number, scores = as_number(code), plain_scores(codes)
    scores += filter(None, map(as_number, settled))
    if number is None or number < 0:
        return False
    if number > 9:
        return any(0.8 * number < score <= 1.1 * number + 1 and score != 79 for score in scores)
    top = max((score for score in scores if score <= 10), default=0)
    for high in (6, 7, 8, 9):
        if str(high) in {*codes, code} and top >= 3 and 0 < high - top <= step:
            top = high
    return number <= top


def word_meaning(word: str, words: Iterable[str]) -> float | None:
    key = fold(word)
    if _CREDIT.fullmatch(key):
        return 2.0 if any(_PARTIAL.fullmatch(fold(other)) for other in words) else 1.0
    return 1.0 if _PARTIAL.fullmatch(key) else 0.0 if _NO_CREDIT.fullmatch(key) else None


def label_meaning(label: str) -> Missing | Uncoded | None:
    """The kind of missing that an SPSS value label names."""
    kinds: dict[str, Missing | Uncoded] = {
        "notreached|nichterreicht": Missing.NOT_REACHED,
        "notadministered|notapplicable|bydesign|validskip|nichtvorgelegt": Missing.NOT_ADMINISTERED,
        "omit|omission|noresponse|noanswer|blank|ausgelassen|keineantwort|keineangabe": Missing.OMITTED,
        "invalid|ungultig": Missing.INVALID,
        "not(yet)?(coded|scored)": Uncoded.UNCODED,
    }
    return next((kind for words, kind in kinds.items() if re.search(words, fold(label))), None)


def may_be_two_digit(codes: Collection[str]) -> bool:
    """Whether the codes fit a scheme such as PISA's 00, 11, 21 or TIMSS's 10, 20, 70."""
    marked = _any(r"[07]\d", codes) and _all(r"[0-3]\d?|7\d", codes)
    return marked or (_any(r"\d\d", codes) and _all(r"[0-2]|[1-3][0-4]", codes))


def seems_two_digit(codes: Collection[str]) -> bool:
    return _any(r"[07]\d|\d[1-4]", codes)


def first_digit_score(code: str) -> float:
    return 0.0 if code[0] == "7" else float(code[0])


def _any(pattern: str, codes: Iterable[str]) -> bool:
    return any(re.fullmatch(pattern, code) for code in codes)


def _all(pattern: str, codes: Iterable[str]) -> bool:
    return all(re.fullmatch(pattern, code) for code in codes)
