"""Writes a workbook's number as its format shows it: a student's `50%` or `1/2` is stored as 0.5."""

import math
import re
from collections.abc import Callable
from decimal import Decimal
from fractions import Fraction
from functools import lru_cache

BUILT_IN = {
    2: "0.00",
    4: "0.00",
    9: "0%",
    10: "0.00%",
    11: "0.00E+00",
    12: "# ?/?",
    13: "# ??/??",
    39: "0.00",
    40: "0.00",
}
"""The numbered formats of ECMA-376 that change how a number reads."""

_TOKEN = re.compile(
    r'"(?P<quoted>[^"]*)"|\\(?P<escaped>.)|\[\$(?P<currency>[^\]-]*)[^\]]*\]|\[[^\]]*\]|[_*].'
    r"|(?P<digits>(?:[#0?]+\\? +)?[#0?]+/[\d#?]+|[#0?.][#0?,.]*(?:[Ee][+-]0+)?|(?i:general))|(?P<other>.)",
    re.DOTALL,
)


@lru_cache(maxsize=1024)
def formatter(code: str) -> Callable[[float], str] | None:
    """None for a format that adds nothing, or that is a date's.

    A format never rounds, since the cell may be a score. Separators of thousands, which follow the viewer's locale,
    are left out, and so are the sections for negative numbers and zero, which may show `-` for a 0.
    """
    sides, digits, percent = ["", ""], "", False
    for token in _TOKEN.finditer(code):
        if token["other"] == ";":
            break
        if (token["other"] or " ") in "dDmMyYhHsS@" or (digits and token["digits"]):
            return None
        digits, percent = digits or token["digits"] or "", percent or token["other"] == "%"
        sides[bool(digits)] += token["quoted"] or token["escaped"] or token["currency"] or token["other"] or ""
    if not digits or (digits.lower() in ("general", "0") and not "".join(sides).strip()):
        return None

    def show(value: float) -> str:
        number = Decimal(f"{abs(value):.15g}") * (100 if percent else 1)
        body = _fraction(number, digits) if "/" in digits else _decimal(number, digits.upper())
        return f"{'-' * (value < 0)}{sides[0]}{body}{sides[1]}".strip()

    return show


def _decimal(number: Decimal, digits: str) -> str:
    digits, _, power = digits.partition("E+" if "E+" in digits else "E-")
    exponent = number.adjusted() if power and number else 0
    before, _, after = digits.partition(".")
    whole, _, part = f"{number.scaleb(-exponent):f}".partition(".")
    part = part.rstrip("0").ljust(after.count("0"), "0")
    return whole.zfill(before.count("0")) + f".{part}" * bool(part) + f"E{exponent:+0{len(power) + 1}}" * bool(power)


def _fraction(number: Decimal, digits: str) -> str:
    above, _, below = digits.partition("/")
    fixed = int(below) if below.isdigit() else 0
    denominator = fixed or Fraction(number).limit_denominator(max(10 ** len(below) - 1, 999)).denominator
    numerator = round(number * denominator)
    if not math.isclose(numerator / denominator, number, rel_tol=1e-12):
        return _decimal(number, "0")
    whole, rest = divmod(numerator, denominator) if " " in above else (0, numerator)
    return f"{whole or ''} {rest}/{denominator}".strip() if rest else str(whole)
