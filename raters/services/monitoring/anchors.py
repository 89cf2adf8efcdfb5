"""How far today's codes for an anchor set lie from the codes that it came with."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date
from statistics import fmean
from typing import NamedTuple

from django.utils import timezone

from raters.models import Assignment
from raters.services.monitoring.tables import grouped
from raters.services.selection import Selection
from scoring.measures import Estimate, mean_shift, proportion


class AnchorAnswer(NamedTuple):
    anchor: int
    item: str
    language: str
    rater: str
    day: date
    agreed: bool
    gap: float | None
    """The answer's score minus the anchor's; None if either is a missing code."""


@dataclass(frozen=True)
class Drift:
    """Many raters answer the same anchors, so the intervals count anchors and not answers."""

    answers: int
    agreement: Estimate
    shift: Estimate

    @property
    def direction(self) -> int:
        """1 if today's scores are clearly higher, -1 if clearly lower, else 0."""
        return ((self.shift.low or 0) > 0) - ((self.shift.high or 0) < 0)


def anchor_answers(selection: Selection) -> list[AnchorAnswer]:
    """An anchor without a code of its own is held to the one that most other raters gave, if there is one."""
    answers = Assignment.objects.filter(
        kind=Assignment.Kind.ANCHOR, state=Assignment.State.CODED, subsample__item__assessment=selection.assessment
    )
    votes: dict[int, Counter[str]] = defaultdict(Counter)
    for anchor, code in answers.filter(exemplar__code="").values_list("exemplar_id", "code"):
        votes[anchor][code] += 1
    subsamples = selection.subsamples().select_related("item").in_bulk()
    rows = answers.filter(subsample__in=selection.subsamples().values("pk"), **selection.period("coded_at"))
    scales, zone, found = selection.assessment.scores_by_item(), timezone.get_current_timezone(), []
    for anchor, own, subsample_id, rater, moment, code in rows.values_list(
        "exemplar_id", "exemplar__code", "subsample_id", "user__username", "coded_at", "code"
    ):
        right = own or _most_given(votes[anchor] - Counter([code]))
        if right is None or moment is None:
            continue
        subsample = subsamples[subsample_id]
        score, its_score = scales[subsample.item_id].get(code), scales[subsample.item_id].get(right)
        gap = None if score is None or its_score is None else score - its_score
        day = moment.astimezone(zone).date()
        found.append(AnchorAnswer(anchor, subsample.item.key, subsample.language, rater, day, code == right, gap))
    return found


def drift(answers: Sequence[AnchorAnswer]) -> Drift:
    agreed, gaps = defaultdict(list), defaultdict(list)
    for answer in answers:
        agreed[answer.anchor].append(answer.agreed)
        if answer.gap is not None:
            gaps[answer.anchor].append(answer.gap)
    shifts = [fmean(group) for group in gaps.values()]
    return Drift(
        len(answers), proportion(sum(map(fmean, agreed.values())), len(agreed)), mean_shift([0.0] * len(shifts), shifts)
    )


def drift_by(answers: Sequence[AnchorAnswer], attribute: str) -> list[tuple[str, Drift]]:
    return [(str(name), drift(group)) for name, group in sorted(grouped(answers, attribute).items())]


def _most_given(votes: Counter[str]) -> str | None:
    leading = votes.most_common(2)
    return leading[0][0] if len(leading) == 1 or (leading and leading[0][1] > leading[1][1]) else None
