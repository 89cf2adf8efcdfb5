"""Turns a plan's codes into rater hours and a finish date. Raters work from Monday to Friday."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import date
from math import ceil

import numpy as np

from scoring.cascade.records import Json

USUAL_SECONDS = 10.0
MAX_DAYS = 25_000


@dataclass(frozen=True)
class Staffing:
    seconds: float
    """For one code."""
    start: date
    hours_a_day: float | None = None
    """Of one language's raters together."""
    deadlines: Mapping[str, date] = field(default_factory=dict)
    """By language."""

    def finish(self, codes: int) -> date | None:
        if not self.hours_a_day:
            return None
        days = min(ceil(round(self.hours(codes) / self.hours_a_day, 9)), MAX_DAYS)
        return date.fromisoformat(str(np.busday_offset(self.start, max(days - 1, 0), roll="forward")))

    def hours(self, codes: int) -> float:
        return codes * self.seconds / 3600

    def working_days(self, deadline: date) -> int:
        return max(int(np.busday_count(self.start, np.datetime64(deadline) + 1)), 0)


def scheduled(row: Json, staffing: Staffing) -> Json:
    """Languages are coded side by side, so the row finishes with the last of them.

    A language is `late` if its codes owed miss its deadline, and `at_risk` if only the top of their range does.
    """
    languages = {tag: _language(own, staffing, staffing.deadlines.get(tag)) for tag, own in row["by_language"].items()}
    days = ("finish", "latest_finish")
    return {
        **row,
        **_hours(row, staffing),
        **{name: max(filter(None, (own[name] for own in languages.values())), default=None) for name in days},
        **{name: any(own[name] for own in languages.values()) for name in ("late", "at_risk")},
        "by_language": languages,
    }


def _hours(figures: Json, staffing: Staffing) -> Json:
    names = {"hours": "codes_owed", "hours_low": "low", "hours_high": "high"}
    return {name: staffing.hours(figures[codes]) for name, codes in names.items()}


def _language(figures: Json, staffing: Staffing, deadline: date | None) -> Json:
    finish, latest = staffing.finish(figures["codes_owed"]), staffing.finish(figures["high"])
    days = staffing.working_days(deadline) if deadline else None
    late = bool(deadline and (not days or (finish and finish > deadline)))
    return {
        **figures,
        **_hours(figures, staffing),
        "finish": finish,
        "latest_finish": latest,
        "deadline": deadline,
        # Rounded up, so that the figure as shown meets the deadline.
        "hours_a_day_needed": ceil(round(10 * staffing.hours(figures["high"]) / days, 9)) / 10 if days else None,
        "late": late,
        "at_risk": not late and bool(deadline and latest and latest > deadline),
    }
