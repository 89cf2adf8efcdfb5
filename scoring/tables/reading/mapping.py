"""Says what each column of a responses file means."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass, field
from typing import NamedTuple

from scoring.cascade.records import Json, Missing

EMPTY_MEANINGS = (Missing.NOT_ADMINISTERED.value, Missing.OMITTED.value)


@dataclass(frozen=True)
class ColumnMap:
    """The user's choices for one file. What is left out is guessed."""

    layout: str | None = None
    columns: Mapping[str, str] = field(default_factory=dict)
    """The header for each role, such as {"text": "Antwort"}. An empty header turns a guess off."""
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
    missing: Mapping[str, Missing | None] = field(default_factory=dict)
    """The kind of each missing code. None says that a code such as 9 is a score."""
    encoding: str | None = None
    sheet: str | None = None
    replies: Mapping[str, str] = field(default_factory=dict)
    """The reply to each question that a page has shown, by its key."""
    confirm: bool = False
    """Whether the proposals for all other questions are accepted."""

    def to_json(self) -> Json:
        return asdict(self) | {"keep": list(self.keep)}

    @classmethod
    def from_json(cls, saved: Json) -> "ColumnMap":
        missing, empty = saved.get("missing", {}), saved.get("empty")
        return cls(
            **{
                **saved,
                "keep": tuple(saved.get("keep", ())),
                "empty": Missing(empty) if empty else None,
                "missing": {code: Missing(kind) if kind else None for code, kind in missing.items()},
            }
        )


class Entry(NamedTuple):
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
