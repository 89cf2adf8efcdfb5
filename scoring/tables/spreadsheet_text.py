"""Keeps a text from running as a formula, in a way that can be undone."""

import re

_FORMULA = re.compile(r"'*(?:[\t\r]|\s*[=+\-@＝＋－＠])")
_PLAIN_NUMBER = re.compile(r"[+-]?\d+(?:[.,]\d+)?", re.ASCII)
_UNSTORABLE = re.compile("[\0\ud800-\udfff]")


def escape(text: str) -> str:
    """Puts an apostrophe before what a spreadsheet would run. A plain number, such as the code -99, is left alone."""
    return "'" + text if _FORMULA.match(text) and not _PLAIN_NUMBER.fullmatch(text) else text


def unescape(text: str) -> str:
    return text[1:] if text[:1] == "'" and escape(text[1:]) == text else text


def is_storable(text: str) -> bool:
    """Whether every database can hold the text."""
    return not _UNSTORABLE.search(text)
