"""Reads raters' blind codes. Answers to exemplars are no ratings, so none of them can arrive here."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import NamedTuple

from django.db.models import Avg, Count, Q
from django.utils import timezone

from raters.services.selection import Selection
from scoring.measures.reliability.agreement import Agreement, agreement, patterns_of
from scoring.measures.reliability.records import MACHINE, MultipleCoding, Scales
from scoring.models import Audit
from scoring.services.figures.humans import blind_codes
from scoring.services.figures.pace import BREAK_SECONDS


@dataclass(frozen=True)
class Observations:
    scales: Scales
    against_first: bool = False
    """They are one rater's, whose code comes first and is held against each other one."""
    sample: list[MultipleCoding] = field(default_factory=list)
    """The reliability sample's responses that two or more raters have coded."""
    audits: list[MultipleCoding] = field(default_factory=list)
    """A rater's code, then the machine's as it was when the audit was drawn."""

    def agreement(self, comparisons: Iterable[MultipleCoding]) -> Agreement:
        return agreement(patterns_of(comparisons), self.scales, against_first=self.against_first)

    def by_rater(self) -> dict[int, "Observations"]:
        """Each rater's part, with their own code first."""
        parts: dict[int, Observations] = defaultdict(lambda: Observations(self.scales, against_first=True))
        for one in self.sample:
            parts[one.raters[0]].sample.append(one)
            for at in range(1, len(one.raters)):
                raters, codes = one.raters[at:] + one.raters[:at], one.codes[at:] + one.codes[:at]
                parts[raters[0]].sample.append(MultipleCoding(one.item, one.subsample, one.day, raters, codes))
        for one in self.audits:
            parts[one.raters[0]].audits.append(one)
        return parts


class Pace(NamedTuple):
    codes: int
    seconds: float | None


def paces(selection: Selection) -> dict[int, Pace]:
    timed = Avg("seconds", filter=Q(seconds__gt=0, seconds__lte=BREAK_SECONDS))
    rows = selection.live_ratings().values_list("user_id").annotate(Count("pk"), mean=timed)
    return {user: Pace(codes, seconds) for user, codes, seconds in rows}


def observe(selection: Selection) -> Observations:
    found, zone = Observations(selection.assessment.scores_by_item()), timezone.get_current_timezone()
    machine = dict(Audit.objects.filter(**selection.lookups()).values_list("response_id", "code"))
    for one in blind_codes(selection.ratings()):
        day = one.last_at.astimezone(zone).date()
        if selection.since and day < selection.since:
            continue
        if one.sampled:
            found.sample.append(MultipleCoding(one.item, one.subsample, day, one.raters, one.codes))
        if one.response in machine:
            raters, codes = (one.raters[0], MACHINE), (one.codes[0], machine[one.response])
            found.audits.append(MultipleCoding(one.item, one.subsample, day, raters, codes))
    return found
