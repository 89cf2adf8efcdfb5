"""The observations that rater statistics are computed from."""

from collections.abc import Mapping
from datetime import date
from typing import NamedTuple, TypeAlias

MACHINE = 0
"""Stands in an audit where a rater's id would."""

Scales: TypeAlias = Mapping[int, Mapping[str, float | None]]
"""For each item, the score of each code. A missing code has none."""


class MultipleCoding(NamedTuple):
    """The blind codes of one response, in the order in which they were given."""

    item: int
    subsample: int
    day: date
    raters: tuple[int, ...]
    codes: tuple[str, ...]
