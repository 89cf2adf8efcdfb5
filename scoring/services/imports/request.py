"""What an import is asked to do, and what it did."""

from collections.abc import Iterable, Mapping
from dataclasses import asdict, dataclass, field
from enum import StrEnum
from pathlib import Path

from scoring.cascade.records import Json
from scoring.tables.reading.mapping import ColumnMap


class OnConflict(StrEnum):
    """What to do with a row whose id is stored with another text or code."""

    REFUSE = "refuse"
    KEEP = "keep"
    REPLACE = "replace"
    ADD = "add"


@dataclass(frozen=True)
class ImportRequest:
    """Responses from a file or from `rows`, an items file, or both."""

    path: Path | None = None
    rows: Iterable[Mapping[str, object]] | None = None
    """Records with the long layout's columns as their keys."""
    name: str = ""
    """What messages call the responses. Its extension, if it has one, gives the file's format."""
    items: Path | None = None
    items_name: str = ""
    batch: str = ""
    mapping: ColumnMap = field(default_factory=ColumnMap)
    on_conflict: OnConflict = OnConflict.REFUSE
    dry_run: bool = False
    append: bool = False
    """Whether the responses join the open batch of that name, if there is one."""

    @property
    def title(self) -> str:
        if self.rows is not None:
            return self.name or "posted rows"
        if self.path:
            return self.name or self.path.name
        return self.items_name or (self.items.name if self.items else "")


@dataclass
class ImportResult:
    """What changed or, for a dry run, what would."""

    assessment: str
    dry_run: bool
    layout: str = ""
    batch: int | None = None
    """The new batch's id. There is none where no response was added."""
    batch_name: str = ""
    added: int = 0
    history: int = 0
    to_code: int = 0
    blank: int = 0
    machine_coded: int = 0
    unchanged: int = 0
    """Rows that were there already."""
    conflicts: int = 0
    replaced: int = 0
    described: int = 0
    """Stored responses that got new subgroups."""
    new_items: int = 0
    changed_items: int = 0
    dropped_columns: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)

    def to_json(self) -> Json:
        return asdict(self)

    def summary(self) -> str:
        counts = {
            "to be coded": self.to_code,
            "coded by people": self.history,
            "blank": self.blank,
            "coded by a machine": self.machine_coded,
        }
        kinds = ", ".join(f"{count:,} {kind}" for kind, count in counts.items() if count)
        verb = "Would add" if self.dry_run else "Added"
        parts = [
            f"{verb} {self.added:,} {'response' if self.added == 1 else 'responses'}{f' ({kinds})' * bool(kinds)}."
        ]
        others = {
            "Already there": self.unchanged,
            "Conflicts": self.conflicts,
            "Replaced": self.replaced,
            "Given subgroups": self.described,
            "New items": self.new_items,
            "Changed items": self.changed_items,
        }
        return " ".join(parts + [f"{what}: {count:,}." for what, count in others.items() if count])
