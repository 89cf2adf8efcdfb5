"""What an export is asked for, and what it wrote."""

from dataclasses import asdict, dataclass, field

from scoring.cascade.records import Json, Missing

ATTEMPTS = ("first", "last")
STATES = ("amended", "closing")


@dataclass(frozen=True)
class ExportRequest:
    """An empty filter takes everything."""

    layout: str = "long"
    batches: tuple[str, ...] = ()
    """Names or ids."""
    domains: tuple[str, ...] = ()
    languages: tuple[str, ...] = ()
    history: bool | None = None
    """Whether responses that arrived coded are in it. By default they are, except in a matrix."""
    zero: tuple[Missing, ...] | None = None
    """The kinds of missing that a matrix of scores counts as 0. By default, its layout's."""
    keep: tuple[str, ...] = ()
    """The subgroups, or `language`, that a matrix has as columns."""
    attempt: str = ""
    """Which of a person's answers to one item a matrix takes: one of `ATTEMPTS`. Without it, two are refused."""
    state: str = "amended"
    """One of `STATES`: closed batches with their amendments, or as they were closed."""

    @classmethod
    def from_json(cls, saved: Json) -> "ExportRequest":
        values: Json = {name: tuple(value) if isinstance(value, list) else value for name, value in saved.items()}
        values["zero"] = None if saved.get("zero") is None else tuple(map(Missing, saved["zero"]))
        return cls(**values)


@dataclass
class ExportResult:
    file: str
    layout: str
    rows: int = 0
    waiting: int = 0
    """Responses in it that have no code yet."""
    provisional: int = 0
    """Codes in it that are not final."""
    unconfirmed: int = 0
    """Machine codes in it that a forced close made final before their batch's audit confirmed them."""
    amended: int = 0
    """Responses in it that were amended after closing. The state at closing has their old codes."""
    warnings: list[str] = field(default_factory=list)

    def to_json(self) -> Json:
        return asdict(self)
