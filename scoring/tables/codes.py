"""Reads codes as people write them, and holds each item's set of codes."""

import re
import unicodedata
from collections.abc import Iterable
from dataclasses import dataclass, field
from decimal import Decimal
from enum import StrEnum

from scoring.cascade.records import Missing
from scoring.errors import OmethiError
from scoring.tables.names import fold, tidy
from scoring.tables.problems import excerpt

USUAL_MISSING = {
    Missing.OMITTED: ("9", "99", "999", "-9", "-99"),
    Missing.INVALID: ("8", "98", "998", "-8", "-98", "-97", "-95"),
    Missing.NOT_ADMINISTERED: ("7", "97", "997", "-7", "-94"),
    Missing.NOT_REACHED: ("r", "R", "96", "-96"),
}
"""The missing codes of PISA, TIMSS and IQB studies."""
MISSING_KINDS = {fold(kind): kind for kind in Missing}
"""By their folded names."""

_NUMBER = re.compile(r"([+-]?)(\d*)(?:[.,](\d*))?", re.ASCII)
_NO_CODE = {"", "na", "n/a", "#n/a", "nan", "null", "none", "#null!", "<na>", ".", "-"}


class Uncoded(StrEnum):
    """What a code can stand for besides a score or a kind of missing: that nobody has coded the response yet."""

    UNCODED = "uncoded"


Meaning = float | Missing | Uncoded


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
    if kind := MISSING_KINDS.get(fold(word)):
        return kind
    raise OmethiError(f"{excerpt(word)} is not a kind of missing. The kinds are {', '.join(Missing)}.")


def usual_missing_kind(code: str) -> Missing | None:
    return next((kind for kind, codes in USUAL_MISSING.items() if code in codes), None)


def is_no_code(cell: str) -> bool:
    """Whether the cell is empty, or is how a program writes an empty one."""
    return tidy(cell).casefold() in _NO_CODE


@dataclass
class Scheme:
    """One item's codes while a file is read."""

    item: str
    codes: dict[str, CodeSpec] = field(default_factory=dict)
    declared: bool = False
    """Someone listed the codes, so history cannot add to them."""
    bounds: tuple[float, float] | None = None
    """The lowest and highest score of an item that was declared by them. Half points in between are codes too."""

    def scored(self) -> list[str]:
        """The settled codes that have a score."""
        return [code.value for code in self.codes.values() if code.score is not None]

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

    def respelt(self, code: str, others: Iterable[str] = ()) -> str | None:
        """The one code of the item, or of `others`, that this is another spelling of."""
        number = as_number(code)
        if number is None:
            alike = [known for known in {*self.codes, *others} if known.casefold() == code.casefold()]
        else:  # A spreadsheet turns 01 into 1. Only a list of the codes can tell that from a code of its own.
            alike = [known for known in self.codes if self.declared and as_number(known) == number]
        return alike[0] if len(alike) == 1 else None


def missing_code(value: str, kind: Missing, label: str = "") -> CodeSpec:
    return CodeSpec(value, None, label or kind_label(kind), missing=kind)


def kind_label(kind: str) -> str:
    return kind.replace("_", " ").capitalize()


def in_code_order(codes: Iterable[str]) -> list[str]:
    return sorted(codes, key=lambda code: ((number := as_number(code)) is None, number or 0, code))
