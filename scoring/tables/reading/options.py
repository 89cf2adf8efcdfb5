"""Reads a mapping from the options that the commands and the API take, such as `text=Antwort`."""

from collections.abc import Iterable, Mapping
from typing import Any

from scoring.cascade.records import Missing
from scoring.errors import OmethiError
from scoring.tables.codes import USUAL_MISSING, Uncoded, as_number, canonical_code, missing_kind, usual_missing_kind
from scoring.tables.reading.mapping import ColumnMap

_AS_GIVEN = ("layout", "language", "item", "html", "header", "separator", "encoding", "sheet", "confirm")


def mapping_of(options: Mapping[str, Any]) -> ColumnMap:
    """`options` has the flags of `omethi import` as its keys."""
    answers = [pair.rsplit("=", 1) if "=" in pair else (pair, "") for pair in options["answer"]]
    return ColumnMap(
        columns=column_roles(options["column"]),
        answers=dict(sorted(answers, key=lambda pair: bool(pair[1]))) or None,
        codes=dict(pair.rsplit("=", 1) for pair in _pairs(options["codes"], "codes", "HEADER=ITEM")) or None,
        keep=tuple(options["keep"]),
        empty=options["empty"] and Missing(options["empty"]),
        missing=missing_codes(options["missing"]),
        scores=code_scores(options["score"]),
        **{name: options[name] for name in _AS_GIVEN},
    )


def column_roles(pairs: list[str]) -> dict[str, str]:
    split = (pair.split("=", 1) for pair in _pairs(pairs, "column", "ROLE=HEADER"))
    return {role.strip().lower(): header for role, header in split}


def missing_codes(given: Iterable[str]) -> dict[str, Missing | Uncoded | None]:
    """From `9=omitted`, `9`, `9=score`, `-1=uncoded`, `-99=text` or `none`."""
    missing: dict[str, Missing | Uncoded | None] = {}
    for pair in (part.strip() for listed in given for part in listed.split(",")):
        cell, _, word = pair.partition("=")
        code = canonical_code(cell)
        if pair == "none":
            missing = {usual: None for codes in (*USUAL_MISSING.values(), ("6", "-1")) for usual in codes} | missing
        elif word in ("score", "text"):
            missing[code] = None
        elif word == Uncoded.UNCODED:
            missing[code] = Uncoded.UNCODED
        else:
            missing[code] = missing_kind(word or usual_missing_kind(code) or Missing.OMITTED)
    return missing


def code_scores(pairs: list[str]) -> dict[str, float]:
    """From `correct=1`."""
    scores = {}
    for code, number in (pair.rsplit("=", 1) for pair in _pairs(pairs, "score", "CODE=NUMBER")):
        if (score := as_number(canonical_code(number))) is None:
            raise OmethiError(f"The score of code {code!r} must be a number, and is {number!r}.")
        scores[canonical_code(code)] = score
    return scores


def _pairs(pairs: list[str], option: str, form: str) -> list[str]:
    for pair in pairs:
        if "=" not in pair:
            raise OmethiError(f"--{option} takes {form}, and got {pair!r}.")
    return pairs
