"""Reads a mapping from the options that the commands and the API take, such as `text=Antwort`."""

from collections.abc import Iterable, Mapping
from typing import Any

from scoring.cascade.records import Missing
from scoring.errors import OmethiError
from scoring.tables.codes import USUAL_MISSING, canonical_code, missing_kind, usual_missing_kind
from scoring.tables.reading.mapping import ColumnMap


def mapping_of(options: Mapping[str, Any]) -> ColumnMap:
    """`options` has the flags of `omethi import` as its keys."""
    answers = [pair.rsplit("=", 1) if "=" in pair else (pair, "") for pair in options["answer"]]
    return ColumnMap(
        layout=options["layout"],
        columns=column_roles(options["column"]),
        answers=dict(answers) or None,
        codes=dict(pair.rsplit("=", 1) for pair in _pairs(options["codes"], "codes", "HEADER=ITEM")) or None,
        keep=tuple(options["keep"]),
        language=options["language"],
        item=options["item"],
        empty=options["empty"] and Missing(options["empty"]),
        missing=missing_codes(options["missing"]),
        encoding=options["encoding"],
        sheet=options["sheet"],
        confirm=options["confirm"],
    )


def column_roles(pairs: list[str]) -> dict[str, str]:
    split = (pair.split("=", 1) for pair in _pairs(pairs, "column", "ROLE=HEADER"))
    return {role.strip().lower(): header for role, header in split}


def missing_codes(given: Iterable[str]) -> dict[str, Missing | None]:
    """From `9=omitted`, `9`, `9=score` or `none`."""
    missing: dict[str, Missing | None] = {}
    for pair in (part.strip() for listed in given for part in listed.split(",")):
        cell, _, word = pair.partition("=")
        code = canonical_code(cell)
        if pair == "none":
            missing = {usual: None for codes in USUAL_MISSING.values() for usual in codes} | missing
        elif word == "score":
            missing[code] = None
        else:
            missing[code] = missing_kind(word or usual_missing_kind(code) or Missing.OMITTED)
    return missing


def _pairs(pairs: list[str], option: str, form: str) -> list[str]:
    for pair in pairs:
        if "=" not in pair:
            raise OmethiError(f"--{option} takes {form}, and got {pair!r}.")
    return pairs
