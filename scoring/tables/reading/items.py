"""Reads an items file or a codebook."""

import math
from dataclasses import dataclass, field, replace
from pathlib import Path

from scoring.cascade.languages import canonical_language
from scoring.errors import OmethiError
from scoring.tables import limits
from scoring.tables.codes import (
    MISSING_KINDS,
    CodeSpec,
    Scheme,
    as_number,
    canonical_code,
    is_no_code,
    missing_kind,
    usual_missing_kind,
)
from scoring.tables.names import ITEM_ROLES, fold, recognise, tidy
from scoring.tables.problems import Problems, excerpt, listing
from scoring.tables.reading.files.table import open_table
from scoring.tables.spreadsheet_text import is_storable, unescape

REFERENCE_SEPARATOR = " || "


@dataclass(frozen=True)
class ItemWording:
    """An item's texts in one language."""

    stem: str = ""
    guide: str = ""
    references: tuple[str, ...] = ()

    def over(self, other: "ItemWording") -> "ItemWording":
        """These texts, and the other's where these are empty."""
        return ItemWording(self.stem or other.stem, self.guide or other.guide, self.references or other.references)


@dataclass
class ItemSpec:
    """What a file says about one item."""

    key: str
    domain: str = ""
    codes: dict[str, CodeSpec] = field(default_factory=dict)
    bounds: tuple[float, float] | None = None
    wordings: dict[str, ItemWording] = field(default_factory=dict)
    """By language. The wording under "" is for every language."""
    code_wordings: dict[str, dict[str, dict[str, str]]] = field(default_factory=dict)
    """By language and code, the `label` and `description` that only this language has."""

    def stand_in(self, code: str) -> dict[str, str]:
        """For a code with no general wording: the English one, or that of the file's one language."""
        worded = {tag: codes[code] for tag, codes in self.code_wordings.items() if code in codes}
        return next((texts for tag, texts in worded.items() if len(worded) == 1 or tag.split("-")[0] == "en"), {})

    def wording(self, language: str) -> ItemWording:
        """The wording for `de-AT` falls back on that for `de`, and then on the general one."""
        found = ItemWording()
        for tag in (language, language.split("-")[0], ""):
            found = found.over(self.wordings.get(tag, ItemWording()))
        return found

    def scheme(self) -> Scheme:
        return Scheme(self.key, dict(self.codes), declared=bool(self.codes), bounds=self.bounds)


def read_items(
    path: Path, *, name: str | None = None, encoding: str | None = None, notes: list[str] | None = None
) -> dict[str, ItemSpec]:
    """The items of a file with one row an item, an item and language, or a code. What was guessed joins `notes`."""
    table = open_table(path, name=name, encoding=encoding, roles=ITEM_ROLES)
    columns = recognise(table.header, ITEM_ROLES)
    if "item" not in columns:
        raise OmethiError(f"{table.name} needs a column called item. {table.describe_columns()}")
    if "text" in (header.lower() for header in table.header) and "question" not in columns:
        raise OmethiError(
            f"{table.name} has a column text, so it holds responses. An item's wording goes under question."
        )
    table.refuse_twins(columns.values())
    positions = {role: table.positions[column] for role, column in columns.items()}
    items: dict[str, ItemSpec] = {}
    problems = Problems(table.name)
    rows = [(n, {role: unescape(cells[at]) for role, at in positions.items()}) for n, cells in table.rows(problems)]
    if "code" in columns and "score" not in columns:
        _score_long_scales([row for _, row in rows])
    for number, row in rows:
        try:
            _add_row(items, row)
        except OmethiError as error:
            problems.add(number, str(error))
    problems.refuse_if_any()
    if not items:
        raise OmethiError(f"{table.name} has a header but no items.")
    if notes is not None:
        notes += table.grid.notes
        if unused := [column for column in table.header if column not in columns.values()]:
            notes.append(f"These columns of {table.name} were left out: {listing(unused)}.")
    domains: dict[str, str] = {}
    for item in items.values():
        # Figures are reported by domain, so `Science` and `science ` must not become two.
        item.domain = domains.setdefault(item.domain.casefold().rstrip("."), item.domain)
        if item.codes:
            item.bounds = None
        elif item.bounds:
            low, high = item.bounds
            for score in sorted({low, high, *range(math.ceil(low), int(high) + 1)}):
                item.codes[f"{score:g}"] = CodeSpec(f"{score:g}", float(score))
    return items


def _score_long_scales(rows: list[dict[str, str]]) -> None:
    """In a codebook without scores, a 7, 8 or 9 that continues the item's scale is no missing code."""
    listed = {(tidy(row["item"]), canonical_code(row["code"])) for row in rows}
    for row in rows:
        item, code = tidy(row["item"]), canonical_code(row["code"])
        named_missing = row.get("missing", "").strip() or fold(row.get("label", "")) in MISSING_KINDS
        continues = code in ("7", "8", "9") and all((item, str(step)) in listed for step in range(5, int(code)))
        if continues and not named_missing:
            row["score"] = code


def _add_row(items: dict[str, ItemSpec], row: dict[str, str]) -> None:
    key, domain = tidy(row["item"]), tidy(row.get("domain", ""))
    if not key:
        raise OmethiError("the item is empty. Fill it in, or delete the row.")
    if key.lower() in ("total", "summe", "gesamt") and not row.get("question", "").strip():
        raise OmethiError(
            f"{excerpt(key)} looks like a row of totals. Delete it or, if it is an item, give its question."
        )
    if not any(map(str.isalnum, key)):
        raise OmethiError(f"{excerpt(key)} is no item: an item's name has a letter or a digit. Delete the row.")
    if max(len(key), len(domain)) > limits.NAME_LENGTH:
        raise OmethiError(f"an item or a domain has at most {limits.NAME_LENGTH} characters.")
    if not all(map(is_storable, row.values())):
        raise OmethiError("a cell holds a NUL or half a character. Check the file's encoding.")
    item = items.setdefault(key, ItemSpec(key))
    if domain and item.domain not in ("", domain):
        raise OmethiError(f"item {key} is in domain {excerpt(domain)} here, and in {excerpt(item.domain)} above.")
    item.domain = domain or item.domain
    language = canonical_language(tag) if (tag := tidy(row.get("language", ""))) else ""
    _add_wording(item, language, row)
    if bounds := _bounds(row):
        if item.bounds not in (None, bounds):
            raise OmethiError(f"item {key} has another range of scores above. Its codes are the same in all languages.")
        item.bounds = bounds
    if code := _code(row, item.codes if language else {}):
        _add_code(item, language, code)


def _add_code(item: ItemSpec, language: str, code: CodeSpec) -> None:
    known = item.codes.setdefault(code.value, replace(code, label="", description=""))
    if (known.score, known.missing) != (code.score, code.missing):
        raise OmethiError(f"code {excerpt(code.value)} of item {item.key} has another score above.")
    if len(item.codes) > limits.CODES_PER_ITEM:
        raise OmethiError(f"item {item.key} has over {limits.CODES_PER_ITEM} codes.")
    if not language:
        label, description = known.label or code.label, known.description or code.description
        item.codes[code.value] = replace(known, label=label, description=description)
    elif texts := {name: text for name, text in (("label", code.label), ("description", code.description)) if text}:
        item.code_wordings.setdefault(language, {}).setdefault(code.value, texts)


def _add_wording(item: ItemSpec, language: str, row: dict[str, str]) -> None:
    references = tuple(filter(None, map(str.strip, row.get("reference_answer", "").split("||"))))
    new = ItemWording(row.get("question", "").strip(), row.get("guide", "").strip(), references)
    old = item.wordings.get(language, ItemWording())
    for part, here, above in (("question", new.stem, old.stem), ("guide", new.guide, old.guide)):
        if here and above and here != above:
            raise OmethiError(f"item {item.key} has another {part} above. Give each language its own row and tag.")
    joined = tuple(dict.fromkeys(old.references + new.references))
    item.wordings[language] = ItemWording(references=joined).over(new).over(old)


def _score(row: dict[str, str], role: str) -> float | None:
    cell = canonical_code(row.get(role, ""))
    if is_no_code(cell):
        return None
    if (number := as_number(cell)) is None:
        raise OmethiError(f"{role} {excerpt(cell)} is not a number.")
    return number


def _bounds(row: dict[str, str]) -> tuple[float, float] | None:
    low, high = _score(row, "min_score"), _score(row, "max_score")
    if high is None:
        if low is not None:
            raise OmethiError("there is a min_score but no max_score.")
        return None
    if not 0 <= high - (low or 0) < limits.CODES_PER_ITEM:
        raise OmethiError(f"max_score must be from 0 to {limits.CODES_PER_ITEM - 1} above min_score.")
    return low or 0.0, high


def _code(row: dict[str, str], known: dict[str, CodeSpec]) -> CodeSpec | None:
    """A translation of a `known` code need not repeat its score."""
    value = canonical_code(row.get("code", row.get("score", "")))
    if not value:
        if row.get("label", "").strip() and "code" in row:
            raise OmethiError("there is a label but no code.")
        return None
    if len(value) > limits.CODE_LENGTH or not value.isprintable():
        raise OmethiError(f"{excerpt(value)} is no code: a code is one line of up to {limits.CODE_LENGTH} characters.")
    label, description = row.get("label", "").strip(), row.get("description", "").strip()
    if len(label) > limits.NAME_LENGTH:
        raise OmethiError(f"a label has at most {limits.NAME_LENGTH} characters. Longer text goes under description.")
    score = _score(row, "score")
    if row.get("missing", "").strip():
        if score is not None:
            raise OmethiError(f"code {excerpt(value)} is a missing code, so it cannot have a score.")
        return CodeSpec(value, None, label, description, missing_kind(row["missing"]))
    if score is not None:
        return CodeSpec(value, score, label, description)
    if value in known:
        return replace(known[value], label=label, description=description)
    kind = MISSING_KINDS.get(fold(label)) or usual_missing_kind(value)
    if kind and ("score" in row or value not in ("7", "8", "9") or label):
        return CodeSpec(value, None, label, description, kind)
    if "score" not in row and len(value) == 1 and not kind and (score := as_number(value)) is not None:
        return CodeSpec(value, score, label, description)
    raise OmethiError(
        f"code {excerpt(value)} has no score. Give one under score or, for a missing code, its kind under missing "
        "(omitted, not_reached, not_administered or invalid)."
    )
