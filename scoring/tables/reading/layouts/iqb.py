"""The exports of IQB's Testcenter and coding-box. An item is one variable of one unit."""

import json
import re
from collections.abc import Iterator
from functools import cached_property
from typing import Any, ClassVar

from scoring.cascade.records import Missing, Source
from scoring.errors import flag
from scoring.tables.codes import Meaning
from scoring.tables.names import RESPONSE_ROLES, recognise, tidy
from scoring.tables.problems import Problems, listing
from scoring.tables.reading.files.grid import Row, as_text
from scoring.tables.reading.files.table import Table
from scoring.tables.reading.layouts.base import Layout, picker
from scoring.tables.reading.mapping import ColumnMap, RawResponse
from scoring.tables.reading.scales.proposals import IQB_INVALID

_PROFILE: dict[str, tuple[Meaning, str]] = {
    "-99": (Missing.OMITTED, ""),
    IQB_INVALID: (0.0, "Invalid response"),
    "-97": (Missing.INVALID, "Coding impossible"),
    "-96": (Missing.NOT_REACHED, ""),
    "-94": (Missing.NOT_ADMINISTERED, ""),
}
"""The missing codes of coding-box's standard profile."""
_NO_TEXT = re.compile(
    r"(?!text-[fa])(text|image|audio|video|button|frame|radio|checkbox|dropdown|drop-list|slider|likert)[\w-]*?_\d"
)
"""How the unit editor names its other elements, unless the author gives another name."""
_ATTACHMENTS = ("data:", "UEsDB")
"""Drawings and GeoGebra files, which the player stores as strings."""


class _Iqb(Layout):
    needs: ClassVar[tuple[str, ...]]

    @classmethod
    def recognises(cls, table: Table, given: ColumnMap) -> bool:
        return set(cls.needs) - {"text"} <= set(recognise(table.header, cls.roles))

    def declared(self, item: str, code: str) -> tuple[Meaning | None, str]:
        return _PROFILE.get(code) or super().declared(item, code)

    def lacks(self) -> str | None:
        for role in self.needs:
            if not self.mapping.columns.get(role):
                return (
                    f"this {self.title} export has no column {self.roles[role][0]}. "
                    "Export the responses themselves, with their values; a table of codes alone has nothing to import"
                )
        return None


class Testcenter(_Iqb):
    name = "testcenter"
    title = "IQB Testcenter"
    roles = {
        "login": ("loginname",),
        "login_code": ("code",),
        "group": ("groupname",),
        "booklet": ("bookletname",),
        "unit": ("unitname",),
        "responses": ("responses",),
        "language": RESPONSE_ROLES["language"],
    }
    needs = ("login", "unit", "responses")

    def entries(self, rows: Iterator[Row], problems: Problems) -> Iterator[RawResponse]:
        table, mapping = self.table, self.mapping
        fields = picker(table, [mapping.columns.get(role) for role in self.roles])
        subgroups = picker(table, mapping.keep)
        is_text = self._text_variables
        for number, cells in rows:
            login, login_code, group, booklet, unit, responses, language = fields(cells)
            variables = _variables(unit, responses)
            if variables is None or not (tidy(login) and tidy(unit)):
                problems.add(number, "it lacks a login or a unit, or its responses are not Testcenter's JSON.")
                continue
            person = _joined(login, login_code, group)
            for item, variable in variables.items():
                if is_text[item]:
                    text, about = as_text(variable.get("value")), (language, _joined(person, booklet), person)
                    entry = RawResponse(number, item, text, *about, subgroups=subgroups(cells))
                    yield _with_status(entry, str(variable.get("status")))
        if others := [item for item, text in is_text.items() if not text]:
            table.grid.notes.append(f"Variables that hold no text were left out: {listing(others)}.")

    @cached_property
    def _text_variables(self) -> dict[str, bool]:
        """Only the whole file tells an unanswered text field from a picture or a set of check boxes."""
        fields = picker(self.table, [self.mapping.columns["unit"], self.mapping.columns["responses"]])
        is_text: dict[str, bool] = {}
        shown: set[str] = set()
        stored = {item.key for item in self.stored}
        for _, cells in self.table.rows(Problems(self.table.name)):
            for item, variable in (_variables(*fields(cells)) or {}).items():
                value = variable.get("value")
                typed = isinstance(value, str) and not value.startswith(_ATTACHMENTS)
                is_text[item] = is_text.get(item) or typed
                if value is not None or (item not in stored and _NO_TEXT.match(str(variable["id"]))):
                    shown.add(item)
        # A variable that everybody skipped does not show what it is. Leaving it out would lose their omissions.
        return {item: text or item not in shown for item, text in is_text.items()}


class CodingBox(_Iqb):
    name = "coding-box"
    title = "IQB coding-box"
    roles = {
        "login": ("person_login",),
        "login_code": ("person_code",),
        "group": ("person_group",),
        "booklet": ("booklet_name",),
        "unit": ("unit_key", "unit"),
        "variable": ("variable_id", "variable"),
        "text": ("value",),
        "status": ("status_v1",),
        # Version 2 is the manual coding. Versions 1 and 3 are the autocoder's, and so are never history.
        "code": ("code_v2",),
        "score": ("score_v2",),
        "language": RESPONSE_ROLES["language"],
    }
    needs = ("login", "unit", "variable", "text")

    def entries(self, rows: Iterator[Row], problems: Problems) -> Iterator[RawResponse]:
        table, mapping = self.table, self.mapping
        fields = picker(table, [mapping.columns.get(role) for role in self.roles])
        subgroups = picker(table, mapping.keep)
        if mapping.columns.get("code", "code_v2").lower() == "code_v2":
            table.grid.notes.append(
                "Only code_v2, the manual coding, counts as history. The autocoder's code_v1 and code_v3 were left "
                f"out; if people gave them, say so{flag('--column code=code_v1')}."
            )
        same_version = mapping.columns.get("code", "")[-2:] == mapping.columns.get("score", "")[-2:]
        for number, cells in rows:
            login, login_code, group, booklet, unit, variable, text, status, code, score, language = fields(cells)
            person = _joined(login, login_code, group)
            entry = RawResponse(
                number,
                f"{tidy(unit)}_{tidy(variable)}" if tidy(unit) and tidy(variable) else "",
                text,
                language,
                _joined(person, booklet),
                person,
                code=code,
                score=score if code and same_version else "",
                sampled="false",  # people coded what the autocoder could not
                subgroups=subgroups(cells),
            )
            yield _with_status(entry, tidy(status))


def _with_status(entry: RawResponse, status: str) -> RawResponse:
    """Says why a response has neither a text nor a code."""
    if status == "INVALID" and not (entry.text.strip() or entry.code):
        return entry._replace(code=IQB_INVALID, source=Source.BLANK)
    return entry._replace(missing=Missing.NOT_REACHED) if status == "NOT_REACHED" else entry


def _joined(*parts: str) -> str:
    return "@".join(filter(None, map(tidy, parts)))


def _variables(unit: str, responses: str) -> dict[str, dict[str, Any]] | None:
    """The unit's variables by item, each in its latest state. None if the cell is not Testcenter's."""
    found = {}
    try:
        for chunk in sorted(json.loads(responses.strip() or "[]"), key=lambda chunk: chunk.get("ts") or 0):
            content = chunk.get("content") or "[]"
            content = json.loads(content) if isinstance(content, str) else content
            for variable in content if isinstance(content, list) else ():
                parts = (tidy(unit), chunk.get("subForm"), variable["id"])
                found["_".join(str(part) for part in parts if part)] = variable
    except (ValueError, TypeError, KeyError, AttributeError, RecursionError):
        return None
    return found
