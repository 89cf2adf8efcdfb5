"""What a cascade version knows about its own quality, in the form that pages show."""

from dataclasses import asdict, dataclass
from typing import Self

from scoring.cascade.records import Json


@dataclass(frozen=True)
class ComponentNote:
    """Whether a component codes, and why."""

    component: str
    used: bool
    why: str
    threshold: float | None = None


@dataclass(frozen=True)
class CurvePoint:
    """What coding everything at or above a confidence would give on held-out responses."""

    threshold: float
    effort: float
    agreement: float
    bound: float


@dataclass(frozen=True)
class Suspect:
    """A human code that a classifier which never saw it confidently disputes; `code` is the classifier's."""

    example_id: int | None
    code: str
    confidence: float


@dataclass(frozen=True)
class Evidence:
    """Every figure comes from responses that were held out of the model that coded them, or is None."""

    summary: str
    """One sentence: why the subsample is or is not automated."""
    automated: bool = False
    trained_on: int = 0
    sample_size: int = 0
    """The held-out responses behind the figures."""
    agreement: float | None = None
    lower_bound: float | None = None
    expected_effort: float | None = None
    threshold: float | None = None
    """The point to mark on the curve."""
    codes_needed: int | None = None
    """The fewest further random codes with which it could clear, were none of them wrong. None once it has these."""
    sample_wanted: int = 0
    """The size that the calibration sample should grow to; 0 if it need not grow."""
    warnings: tuple[str, ...] = ()
    components: tuple[ComponentNote, ...] = ()
    curve: tuple[CurvePoint, ...] = ()
    labels: tuple[str, ...] = ()
    confusion: tuple[tuple[int, ...], ...] = ()
    """Human codes in rows and held-out predictions in columns, both in the order of `labels`."""
    suspects: tuple[Suspect, ...] = ()

    def to_json(self) -> Json:
        return asdict(self)

    @classmethod
    def from_json(cls, saved: Json) -> Self:
        nested: Json = {
            "warnings": tuple(saved.get("warnings", ())),
            "components": tuple(ComponentNote(**note) for note in saved.get("components", ())),
            "curve": tuple(CurvePoint(**point) for point in saved.get("curve", ())),
            "labels": tuple(saved.get("labels", ())),
            "confusion": tuple(tuple(row) for row in saved.get("confusion", ())),
            "suspects": tuple(Suspect(**suspect) for suspect in saved.get("suspects", ())),
        }
        return cls(**(saved | nested))
