"""Reads codes as people write them, and settles each item's set of codes."""

import re
import unicodedata
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, field
from decimal import Decimal
from itertools import pairwise

from scoring.cascade.records import Missing
from scoring.errors import OmethiError
from scoring.tables import limits
from scoring.tables.names import fold, tidy
from scoring.tables.problems import excerpt, listing

USUAL_MISSING = {
    Missing.OMITTED: ("9", "99", "999", "-9", "-99"),
    Missing.INVALID: ("8", "98", "998", "-8", "-98", "-97", "-95"),
    Missing.NOT_ADMINISTERED: ("7", "97", "997", "-7", "-94"),
    Missing.NOT_REACHED: ("r", "R", "96", "-96"),
}
"""The missing codes of PISA, TIMSS and IQB studies."""

_NUMBER = re.compile(r"([+-]?)(\d*)(?:[.,](\d*))?", re.ASCII)
_NO_CODE = {"", "na", "n/a", "#n/a", "nan", "null", "none", "#null!", "<na>", ".", "-"}
_CREDIT = {"correct", "right", "true", "yes", "fullcredit", "full", "richtig", "wahr"}
_PARTIAL_CREDIT = {"partial", "partialcredit", "partiallycorrect"}


@dataclass(frozen=True, slots=True)
class CodeSpec:
    """A code with its score, or the kind of missing that it stands for."""

    value: str
    score: float | None
    label: str = ""
    description: str = ""
    missing: Missing | None = None


def canonical_code(cell: str) -> str:
    """`1`, `1.0`, `1,0` and `+1` give `1`. Leading zeros stay, since `00` and `0` may be two codes."""
    code = unicodedata.normalize("NFKC", tidy(cell)).replace("−", "-").replace("٫", ".")
    code = re.sub(r"""^'(\d+)$|^="(\d+)"$""", r"\1\2", code)  # how people keep 01 from a spreadsheet
    digits = "".join(str(unicodedata.decimal(character, character)) for character in code)
    if re.fullmatch(r"[+-]?\d([.,]\d+)?[Ee][+-]\d\d", digits):  # a spreadsheet's scientific format
        digits = format(Decimal(digits.replace(",", ".")), "f")
    number = _NUMBER.fullmatch(digits)
    if not number or not (number[2] or number[3]):
        return tidy(cell)
    fraction = (number[3] or "").rstrip("0")
    magnitude = (number[2] or "0") + (f".{fraction}" if fraction else "")
    return f"-{magnitude}" if number[1] == "-" and magnitude.strip("0") else magnitude


def as_number(code: str) -> float | None:
    """The value of a canonical code, if it is a number."""
    return float(code) if re.fullmatch(r"-?\d{1,15}(\.\d+)?", code, re.ASCII) else None


def missing_kind(word: str) -> Missing:
    for kind in Missing:
        if fold(word) == fold(kind):
            return kind
    raise OmethiError(f"{excerpt(word)} is not a kind of missing. The kinds are {', '.join(Missing)}.")


def usual_missing_kind(code: str) -> Missing | None:
    return next((kind for kind, codes in USUAL_MISSING.items() if code in codes), None)


def is_no_code(cell: str) -> bool:
    """Whether the cell is empty, or is how a program writes an empty one."""
    return tidy(cell).casefold() in _NO_CODE


def guess_missing(codes: Collection[str], scores: Collection[str] = ()) -> dict[str, Missing]:
    """The usual missing codes among `codes` that stand too far from the others, and from known `scores`."""
    usual = {code: kind for code in sorted(codes) if (kind := usual_missing_kind(code)) and code not in scores}
    others = _numbers({*codes, *scores} - usual.keys())
    top = max((other for other in others if other <= 10), default=0)
    for step in (7, 8, 9):  # a sample may skip one step of a scale
        if str(step) in usual and 0 < step - top <= 2:
            top = step

    def stands_apart(code: str) -> bool:
        number = as_number(code)
        if number is None or number < 0:
            return not any(other < -1 for other in others)
        if number < 10:
            return number > top
        return not any(0.8 * number < other <= 1.1 * number + 1 and other != 79 for other in others)

    return {code: kind for code, kind in usual.items() if stands_apart(code)}


def _numbers(codes: Iterable[str]) -> list[float]:
    return sorted({number for code in codes if (number := as_number(code)) is not None})


def _shows_its_scale(codes: Iterable[str]) -> bool:
    """Whether the codes fill a short scale without a gap, so that other items' scales are no guide."""
    numbers = _numbers(code for code in codes if not usual_missing_kind(code))
    is_short = len(numbers) > 1 and numbers[0] <= 1 and numbers[-1] <= 4
    return is_short and all(high - low <= 1 for low, high in pairwise(numbers))


@dataclass
class Scheme:
    """One item's codes while a file is read."""

    item: str
    codes: dict[str, CodeSpec] = field(default_factory=dict)
    declared: bool = False
    """Someone listed the codes, so history cannot add to them."""
    bounds: tuple[float, float] | None = None
    """The lowest and highest score of an item that was declared by them. Half points in between are codes too."""
    found: dict[str, None] = field(default_factory=dict)
    """The codes that the file adds, until `settle` gives them scores."""
    meanings: dict[str, set[float | Missing]] = field(default_factory=dict)
    """The scores or kinds of missing that the file itself gives beside its codes."""

    def scored(self) -> list[str]:
        """The settled codes that have a score."""
        return [code.value for code in self.codes.values() if code.score is not None]

    def note_meaning(self, code: str, meaning: float | Missing | None) -> None:
        if code in self.found and meaning is not None:
            self.meanings.setdefault(code, set()).add(meaning)

    def stated(self) -> dict[str, float | Missing]:
        """A column of scores that differs within a code is about something else."""
        consistent = all(len(meanings) == 1 for meanings in self.meanings.values())
        return {code: next(iter(meanings)) for code, meanings in self.meanings.items()} if consistent else {}

    def code_for(self, kind: Missing) -> str:
        """The code for a kind of missing. An item without one gets one that cannot be taken for a score."""
        for code in self.codes.values():
            if code.missing is kind:
                return code.value
        top = max((code.score for code in self.codes.values() if code.score is not None), default=10)
        usual = [code for code in USUAL_MISSING[kind] if not 0 <= (as_number(code) or -1) <= 2 * top]
        value = next(code for code in (*usual, str(kind), f"{kind}_") if code not in self.codes)
        self.codes[value] = missing_code(value, kind)
        return value

    def respelt(self, code: str) -> str | None:
        """The one code of the item that this is another spelling of."""
        number = as_number(code)
        if number is None:
            alike = [known for known in (*self.codes, *self.found) if known.casefold() == code.casefold()]
        else:  # A spreadsheet turns 01 into 1. Only a list of the codes can tell that from a code of its own.
            alike = [known for known in self.codes if self.declared and as_number(known) == number]
        return alike[0] if len(alike) == 1 else None

    def resolve(self, cell: str, missing: Mapping[str, Missing | None]) -> str:
        """The item's code that a cell stands for, or "" for none."""
        code = canonical_code(cell)
        if not code or code in self.codes or code in self.found:
            return code
        if is_no_code(code) and not missing.get(code):
            return ""
        if known := self.respelt(code):
            return known
        number = as_number(code)
        within = self.bounds and number is not None and self.bounds[0] <= number <= self.bounds[1]
        if self.declared and not within and not missing.get(code):
            hint = (
                f" If it is a missing code, say so (--missing {code}={kind})."
                if (kind := usual_missing_kind(code))
                else ""
            )
            if number is not None and not number.is_integer() and not self.bounds:
                hint = " For part scores, import with an items file that has min_score and max_score (--items)."
            raise OmethiError(
                f"code {excerpt(code)} is not one of item {self.item}'s codes ({listing(list(self.codes))}).{hint}"
            )
        if len(code) > limits.CODE_LENGTH or not code.isprintable():
            raise OmethiError(
                f"{excerpt(code)} is no code: a code is one line of up to {limits.CODE_LENGTH} characters."
            )
        if len(self.codes) + len(self.found) >= limits.CODES_PER_ITEM:
            raise OmethiError(
                f"item {self.item} has over {limits.CODES_PER_ITEM} different codes. Is this the column of codes?"
            )
        self.found[code] = None
        return code

    def settle(self, missing: Mapping[str, Missing | None]) -> str | None:
        """Adds the codes that were found. Returns how their scores were guessed, if they are not plain numbers."""
        meanings = self.stated() | {code: kind for code, kind in missing.items() if kind and code in self.found}
        unknown = [code for code in self.found if code not in meanings]
        scores, guess = _scores([*self.scored(), *unknown]) if unknown else ({}, None)
        for code in in_code_order(self.found):
            meaning = meanings[code] if code in meanings else scores[code]
            self.codes[code] = missing_code(code, meaning) if isinstance(meaning, Missing) else CodeSpec(code, meaning)
        self.found, self.meanings = {}, {}
        return guess


def missing_code(value: str, kind: Missing) -> CodeSpec:
    return CodeSpec(value, None, kind.replace("_", " ").capitalize(), missing=kind)


def in_code_order(codes: Iterable[str]) -> list[str]:
    return sorted(codes, key=lambda code: ((number := as_number(code)) is None, number or 0, code))


def _scores(codes: list[str]) -> tuple[dict[str, float], str | None]:
    def any_like(pattern: str) -> bool:
        return any(re.fullmatch(pattern, code) for code in codes)

    has_zeros = any_like(r"[07]\d") and any_like(r"[1-3]\d") and not any_like(r"(?![0-3]\d?$|7\d$).*")
    # A spreadsheet has turned 00 into 0.
    lost_zeros = "0" in codes and len(codes) > 2 and any_like(r"\d[1-4]") and not any_like(r"(?!0$|[1-3][0-4]$).*")
    if has_zeros or lost_zeros:
        scores = {code: 0.0 if code[0] == "7" else float(code[0]) for code in codes}
        return scores, "two-digit codes were scored by their first digit, and 70 to 79 as 0"
    numbers = {code: as_number(code) for code in codes}
    full = 2.0 if any(fold(code) in _PARTIAL_CREDIT for code in codes) else 1.0
    words = dict.fromkeys(_PARTIAL_CREDIT, 1.0) | dict.fromkeys(_CREDIT, full)
    scores = {code: words.get(fold(code), 0.0) if number is None else number for code, number in numbers.items()}
    if None in numbers.values():
        return scores, "codes that are words were scored 0, except those that mean correct or partly correct"
    if any(low <= 2 and high >= 6 for low, high in pairwise(_numbers(codes))):
        return scores, "each code was taken as its own score, though the codes leap from 2 or less to 6 or more"
    if not any_like(r"(?![1-3][0-4]$).*"):
        return scores, "each code was taken as its own score, though all look like two-digit codes"
    return scores, None


def settle_schemes(schemes: Collection[Scheme], missing: Mapping[str, Missing | None]) -> list[str]:
    """Gives every code that history added a score or a kind of missing, and says what was guessed."""
    loose = [scheme for scheme in schemes if not scheme.declared]
    usual = guess_missing({code for s in loose for code in s.found}, {code for s in loose for code in s.scored()})
    taken: dict[str, Missing] = {}
    doubtful: list[str] = []
    overtaken = [f"{code} of item {scheme.item}" for scheme in loose for code in _overtaken(scheme)]
    guesses: dict[str, list[str]] = {}
    if unused := [scheme.item for scheme in schemes if scheme.meanings and not scheme.stated()]:
        guesses["the column of scores differs within a code, and was not used"] = unused
    for scheme in schemes:
        unsaid = set() if scheme.declared else scheme.found.keys() - scheme.stated().keys() - missing.keys()
        alone = guess_missing(scheme.found, scheme.scored())
        apart = alone if _shows_its_scale([*scheme.found, *scheme.scored()]) else usual
        guessed = {code: kind for code, kind in apart.items() if code in unsaid}
        taken |= guessed
        digits = unsaid & {"7", "8", "9"} - guessed.keys()
        if {"6", "10"} & {*scheme.found, *scheme.scored()}:
            digits = set()
        if digits := digits | {code for code in unsaid - guessed.keys() if (as_number(code) or 0) < 0}:
            doubtful.append(f"{', '.join(sorted(digits))} of item {scheme.item}")
        if guess := scheme.settle({**missing, **guessed}):
            guesses.setdefault(guess, []).append(scheme.item)
    notes = [f"For {listing(items, 5)}, {guess}. A codebook sets other scores." for guess, items in guesses.items()]
    for code in filter(missing.get, missing):
        if scored := [s.item for s in schemes if code in s.codes and s.codes[code].score is not None]:
            notes.append(
                f"Code {code} already has a score in {listing(scored, 5)}, and keeps it. Edit the item's codes."
            )
    if taken:
        named = ", ".join(f"{code} ({kind.replace('_', ' ')})" for code, kind in taken.items())
        notes.append(f"Taken as missing codes, with no score: {named}. If they are scores, say so (--missing none).")
    if doubtful:
        notes.append(f"Taken as scores: {listing(doubtful, 5)}. If they are missing codes, say so (--missing).")
    if overtaken:
        notes.append(
            f"Earlier imports made these missing codes, but the scale now reaches them: {listing(overtaken, 5)}. "
            "If they are scores, import an items file that says so."
        )
    return notes


def _overtaken(scheme: Scheme) -> list[str]:
    """The item's missing codes that stood apart from its scores until this file added more."""
    stored = [code.value for code in scheme.codes.values() if code.score is None]
    added = [code for code in scheme.found if not usual_missing_kind(code)]
    still_apart = guess_missing(stored, [*scheme.scored(), *added])
    return [code for code in guess_missing(stored, scheme.scored()) if code not in still_apart]
