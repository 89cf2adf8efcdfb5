"""The mapping step's form: one choice for each column, read from a request and shown again."""

from collections.abc import Iterable
from dataclasses import dataclass, replace

from django.http import QueryDict
from django.utils.translation import gettext_lazy as _

from scoring.cascade.records import Missing
from scoring.services.imports.uploads.preview import Preview
from scoring.tables.codes import as_number, canonical_code
from scoring.tables.questions import ImportQuestion, Questions
from scoring.tables.reading.files.table import Table
from scoring.tables.reading.layouts.wide_columns import holds_personal_data
from scoring.tables.reading.mapping import EMPTY_MEANINGS, HTML_CHOICES, ColumnMap
from scoring.tables.reading.options import code_scores, missing_codes
from scoring.tables.reading.responses import layout_of

SHOWN_COLUMNS = 500
"""Any further ones keep what was proposed for them."""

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
    names = ("layout", "language", "item", "encoding", "sheet", "separator")
    typed = {name: form.get(name, "").strip() or None for name in names}
    said = form.get("meanings", "").split()
    scored = [pair for pair in said if as_number(canonical_code(pair.partition("=")[2])) is not None]
    choices = ColumnMap(
        empty=Missing(form["empty"]) if form.get("empty") in EMPTY_MEANINGS else None,  # type: ignore[arg-type]
        html=form.get("html") if form.get("html") in HTML_CHOICES else None,
        missing=missing_codes(pair for pair in said if pair not in scored),
        scores=code_scores(scored),
        replies=replies_in(form),
    )
    return replace(choices, **typed)  # type: ignore[arg-type]


def meanings_of(choices: ColumnMap) -> str:
    """What the field for single codes shows."""
    missing = [f"{code}={kind or 'score'}" for code, kind in choices.missing.items()]
    return " ".join(missing + [f"{code}={score:g}" for code, score in choices.scores.items()])


def replies_in(form: QueryDict) -> dict[str, str]:
    return {name.removeprefix("reply:"): form.get(name, "") for name in form if name.startswith("reply:")}


def shown_for(choices: ColumnMap) -> str:
    """Column choices hold only for the layout and the header that they were made for."""
    headed = "headed" * (choices.replies.get("header") == "yes")
    parts = (choices.layout, choices.encoding, choices.sheet, choices.separator, headed)
    return "|".join(part or "" for part in parts)


def is_edited(choices: ColumnMap, form: QueryDict) -> bool:
    """Whether the user has set a column by hand. Until then, the columns follow the replies."""
    places = (name.removeprefix("use-") for name in form if name.startswith("use-"))
    changed = any(f"{form[f'use-{at}']}:{form.get(f'item-{at}', '')}" != form.get(f"was-{at}") for at in places)
    return form.get("shown_for") == shown_for(choices) and (changed or bool(form.get("edited")))


def with_columns(choices: ColumnMap, form: QueryDict, table: Table) -> ColumnMap:
    layout = layout_of(table, choices)
    columns = dict.fromkeys(layout.roles, "")
    groups: dict[str, dict[str, str]] = {"answers": {}, "codes": {}, "keep": {}}
    for position, header in enumerate(layout.table.header):
        proposed, proposed_item = _use_of(header, layout.mapping)
        use, item = form.get(f"use-{position}", proposed), form.get(f"item-{position}", proposed_item)
        if use in groups:
            groups[use][header] = item
        elif use in columns and (not columns[use] or not form.get(f"was-{position}", "").startswith(f"{use}:")):
            columns[use] = header  # of two columns with one role, the one that was just chosen takes it
    wide = {"answers": groups["answers"], "codes": groups["codes"]} if layout.wide else {}
    return replace(choices, columns=columns, keep=tuple(groups["keep"]), **wide)  # type: ignore[arg-type]


def columns_of(found: Preview) -> list[Column]:
    if not found.layout:
        return []
    people = found.layout.body
    return [
        Column(
            position,
            header,
            people.examples(header),
            *_use_of(header, found.mapping),
            holds_personal_data(people, header),
        )
        for position, header in enumerate(people.header[:SHOWN_COLUMNS])
    ]


def shown_questions(questions: Iterable[ImportQuestion], replies: Questions) -> list[tuple[ImportQuestion, str | None]]:
    """Each with the reply that is selected."""
    return [(question, replies.chosen(question)) for question in questions]


def uses_of(found: Preview) -> list[tuple[str, object]]:
    if not found.layout:
        return []
    wide = [("answers", _("Responses to an item")), ("codes", _("Codes of an item"))] if found.layout.wide else []
    roles = [(role, ROLE_LABELS[role]) for role in found.layout.roles if role in ROLE_LABELS]
    return [("", _("Leave out")), *wide, *roles, ("keep", _("Keep as a subgroup"))]


def _use_of(header: str, mapping: ColumnMap) -> tuple[str, str]:
    for use, items in (("answers", mapping.answers), ("codes", mapping.codes)):
        if items and header in items:
            return use, items[header]
    role = next((role for role, column in mapping.columns.items() if column == header and role in ROLE_LABELS), "")
    return role or ("keep" if header in mapping.keep else ""), ""
