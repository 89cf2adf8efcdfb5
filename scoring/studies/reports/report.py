"""What a study returns, and how its figures are written."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from markupsafe import Markup

from scoring.cascade.records import Json
from scoring.measures import Estimate

UNDEFINED = "–"


@dataclass(frozen=True)
class Headline:
    """One of the few figures that open a report and stand on the study's page."""

    label: str
    value: str
    note: str = ""


@dataclass(frozen=True)
class ReportTable:
    caption: str
    header: Sequence[str]
    rows: Sequence[Sequence[object]]
    note: str = ""
    text_columns: int = 1
    """How many columns, from the left, hold names. The others hold figures."""


@dataclass(frozen=True)
class Chart:
    caption: str
    svg: Markup
    legend: Mapping[str, str] = field(default_factory=dict)
    """The colour of each series."""
    note: str = ""


@dataclass(frozen=True)
class Section:
    title: str
    blocks: Sequence[str | ReportTable | Chart]
    """A string is a paragraph."""


@dataclass(frozen=True)
class Report:
    title: str
    lead: str
    headlines: Sequence[Headline] = ()
    sections: Sequence[Section] = ()
    settings: Mapping[str, str] = field(default_factory=dict)
    """What it takes to repeat the run."""
    warnings: Sequence[str] = ()


@dataclass(frozen=True)
class StudyResult:
    summary: Json
    prediction_header: Sequence[str]
    predictions: Sequence[Sequence[Any]]
    report: Report


def percent(value: float | None) -> str:
    """A share to one decimal, which reads 100.0% or 0.0% only when it is exactly that."""
    if value is None:
        return UNDEFINED
    if 0.9995 <= value < 1 - 1e-9:
        return ">99.9%"
    return "<0.1%" if 1e-9 < value < 0.0005 else f"{value:z.1%}"


def decimal(value: float | None) -> str:
    return UNDEFINED if value is None else f"{value:z.3f}".replace("-", "−")


def with_interval(estimate: Estimate, write: Callable[[float | None], str] = decimal) -> str:
    if estimate.low is None or estimate.high is None:
        return write(estimate.value)
    return f"{write(estimate.value)} ({write(estimate.low)} to {write(estimate.high)})"


def with_error(value: float | None, error: float | None, write: Callable[[float | None], str] = decimal) -> str:
    return write(value) if value is None or (error or 0) < 1e-9 else f"{write(value)} ± {write(error)}"
