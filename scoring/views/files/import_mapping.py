"""The mapping step's form: one choice for each column, read from a request and shown again."""

import re
from dataclasses import dataclass, replace

from django.http import QueryDict
from django.utils.translation import gettext_lazy as _

from scoring.cascade.records import Missing
from scoring.errors import OmethiError
from scoring.services.imports.preview import Preview
from scoring.tables.reading.files.table import Table
from scoring.tables.reading.layouts import LAYOUTS
from scoring.tables.reading.layouts.wide_columns import holds_personal_data
from scoring.tables.reading.mapping import ColumnMap

SHOWN_COLUMNS = 500
"""Any further ones keep what was guessed for them."""

ROLE_LABELS = {
    "response_id": _("Response id"),
    "person_id": _("Person id"),
    "item": _("Item"),
    "language": _("Language"),
    "text": _("Text"),
    "context": _("Context"),
    "code": _("Code"),
    "score": _("Score of the code"),
    "missing_kind": _("Kind of missing"),
    "source": _("Source"),
    "rater": _("Rater"),
    "confidence": _("Confidence"),
    "sampled": _("In a random sample"),
    "score_1": _("First rater’s code"),
    "score_2": _("Second rater’s code"),
    "login": _("Login"),
    "login_code": _("Login code"),
    "group": _("Group"),
    "booklet": _("Booklet"),
    "unit": _("Unit"),
    "variable": _("Variable"),
    "responses": _("Responses"),
    "status": _("Status"),
}
MISSING_LABELS = {
    Missing.OMITTED: _("Omitted"),
    Missing.NOT_REACHED: _("Not reached"),
    Missing.NOT_ADMINISTERED: _("Not administered"),
    Missing.INVALID: _("Invalid"),
}


@dataclass(frozen=True)
class Column:
    """A line of the form."""

    position: int
    header: str
    examples: list[str]
    use: str
    item: str
    personal: bool


def file_choices(form: QueryDict) -> ColumnMap:
    """The choices that do not depend on the file's columns."""
    typed = {name: form.get(name, "").strip() or None for name in ("layout", "language", "item", "encoding", "sheet")}
    kinds = {str(kind): kind for kind in Missing}
    missing = {name[8:]: kinds.get(form.get(name, "")) for name in form if name.startswith("missing:")}
    return replace(
        ColumnMap(empty=kinds.get(form.get("empty", "")), missing=missing, replies=replies_in(form)), **typed
    )  # type: ignore[arg-type]


def replies_in(form: QueryDict) -> dict[str, str]:
    return {name.removeprefix("reply:"): form.get(name, "") for name in form if name.startswith("reply:")}


def shown_for(choices: ColumnMap) -> str:
    """Column choices hold only for the layout and the header that they were made for."""
    return f"{choices.layout}|{choices.encoding or ''}|{choices.sheet or ''}"


def with_columns(choices: ColumnMap, form: QueryDict, table: Table) -> ColumnMap:
    if choices.layout not in LAYOUTS or form.get("shown_for") != shown_for(choices):
        return choices
    layout = LAYOUTS[choices.layout]
    guessed = layout.guess(table, choices)
    columns = dict.fromkeys(layout.roles, "")
    groups: dict[str, dict[str, str]] = {"answers": {}, "codes": {}, "keep": {}}
    for position, header in enumerate(table.header):
        guess, guessed_item = _use_of(header, guessed)
        use, item = form.get(f"use-{position}", guess), form.get(f"item-{position}", guessed_item)
        if use in groups:
            groups[use][header] = item
        elif use in columns and (not columns[use] or form.get(f"was-{position}") != use):
            columns[use] = header  # of two columns with one role, the one that was just chosen takes it
    wide = {"answers": groups["answers"], "codes": groups["codes"]} if layout.wide else {}
    return replace(choices, columns=columns, keep=tuple(groups["keep"]), **wide)  # type: ignore[arg-type]


def columns_of(found: Preview) -> list[Column]:
    if not (table := found.table) or not found.layout:
        return []
    people = replace(table, sample=found.layout.body(table))
    return [
        Column(
            position,
            header,
            [cell[:80] for cell in dict.fromkeys(people.values(header)) if cell.strip()][:3],
            *_use_of(header, found.mapping),
            holds_personal_data(people, header),
        )
        for position, header in enumerate(table.header[:SHOWN_COLUMNS])
    ]


def uses_of(found: Preview) -> list[tuple[str, object]]:
    if not found.layout:
        return []
    wide = [("answers", _("Responses to an item")), ("codes", _("Codes of an item"))] if found.layout.wide else []
    roles = [(role, ROLE_LABELS[role]) for role in found.layout.roles if role in ROLE_LABELS]
    return [("", _("Leave out")), *wide, *roles, ("keep", _("Keep as a subgroup"))]


def without_flags(message: str | OmethiError) -> str:
    """A message as a page shows it, where the form has a field for each of the command's flags."""
    return re.sub(r" \(--[a-z][^()]*\)", "", str(message))


def _use_of(header: str, mapping: ColumnMap) -> tuple[str, str]:
    for use, items in (("answers", mapping.answers), ("codes", mapping.codes)):
        if items and header in items:
            return use, items[header]
    role = next((role for role, column in mapping.columns.items() if column == header and role in ROLE_LABELS), "")
    return role or ("keep" if header in mapping.keep else ""), ""
