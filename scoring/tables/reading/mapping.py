"""Says what each column of a responses file means."""

from collections.abc import Collection, Mapping
from dataclasses import asdict, dataclass, field, replace
from typing import NamedTuple

from scoring.cascade.records import Json, Missing
from scoring.tables.codes import Uncoded

EMPTY_MEANINGS = (Missing.NOT_ADMINISTERED.value, Missing.OMITTED.value)
HTML_CHOICES = ("words", "keep")
HEADER_CHOICES = ("yes", "no")
_KINDS = {str(kind): kind for kind in (*Missing, *Uncoded)}


@dataclass(frozen=True)
class ColumnMap:
    """The user's choices for one file. What is left out is known from the file, or asked."""

    layout: str | None = None
    columns: Mapping[str, str] = field(default_factory=dict)
    """The header for each role, such as {"text": "Antwort"}. An empty header turns a role off."""
    answers: Mapping[str, str] | None = None
    """For a wide table, the item whose texts each column holds."""
    codes: Mapping[str, str] | None = None
    """For a wide table, the item whose codes each column holds."""
    keep: tuple[str, ...] = ()
    """Columns that are stored as subgroups."""
    language: str | None = None
    """For rows that name none."""
    item: str | None = None
    """For a long table with no column of items."""
    empty: Missing | None = None
    """What an empty cell of a wide table means: not administered, or omitted."""
    missing: Mapping[str, Missing | Uncoded | None] = field(default_factory=dict)
    """The kind of each missing code. None says that a code such as 9 is a score, or an answer such as -99 a text."""
    scores: Mapping[str, float] = field(default_factory=dict)
    """For codes that are not their own score."""
    recalled: Collection[str] = ()
    """Those of `missing` that were given for an earlier file, whose items may have had another scale."""
    html: str | None = None
    """`words` turns an essay editor's markup into what it shows, and `keep` leaves it."""
    header: str | None = None
    """`yes` or `no`: whether the table has one."""
    separator: str | None = None
    encoding: str | None = None
    sheet: str | None = None
    replies: Mapping[str, str] = field(default_factory=dict)
    """The reply to each question that a page has shown, by its key."""
    confirm: bool = False
    """Whether the proposals for all other questions are accepted."""

    def with_columns(self, columns: Mapping[str, str]) -> "ColumnMap":
        """These choices, with further columns for the roles that they leave open."""
        further = {role: name for role, name in columns.items() if name and name not in self.columns.values()}
        return replace(self, columns={**further, **self.columns})

    def to_json(self) -> Json:
        return {name: value for name, value in asdict(self).items() if name != "recalled"} | {"keep": list(self.keep)}

    @classmethod
    def from_json(cls, saved: Json) -> "ColumnMap":
        missing, empty = saved.get("missing", {}), saved.get("empty")
        return cls(
            **{
                **saved,
                "keep": tuple(saved.get("keep", ())),
                "empty": Missing(empty) if empty else None,
                "missing": {code: _KINDS.get(kind) for code, kind in missing.items()},
            }
        )


class RawResponse(NamedTuple):
    """One response as a layout finds it, before any check. A tuple, since millions are made."""

    row: int
    item: str
    text: str
    language: str = ""
    response_id: str = ""
    person_id: str = ""
    context: str = ""
    code: str = ""
    score: str = ""
    """The code's score, in a file that has both."""
    missing_kind: str = ""
    source: str = ""
    rater: str = ""
    confidence: str = ""
    sampled: str = ""
    split: str = ""
    score_1: str = ""
    score_2: str = ""
    subgroups: tuple[str, ...] = ()
    """In the order of `ColumnMap.keep`."""
    missing: Missing | None = None
    """Why it has no text, where the layout knows."""
    anonymous: int = 0
    """For a wide table that names nobody, the person's place in it, from 1."""
