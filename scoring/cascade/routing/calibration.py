"""The calibration sample: responses that people code in the order of their random draws, as evidence of quality."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from heapq import nsmallest
from operator import attrgetter

from scoring.cascade.records import Answer, Case, Example

GAP_SHARE = 0.03
"""The share of the sample that may lack a code, so that a flag or a forgotten lease does not hold up the rest."""

_by_draw = attrgetter("draw", "id")


def draw_calibration(cases: Sequence[Case], size: int) -> frozenset[int]:
    """The ids that bring the sample up to `size`.

    A response joins by its draw alone, whether people or the machine have coded it already: leaving out either
    would bias the sample.
    """
    members = sum(case.in_sample and (case.vote is not None or not (case.imported or case.closed)) for case in cases)
    if members >= size:
        return frozenset()
    candidates = (case for case in cases if not (case.in_sample or case.imported or case.closed))
    return frozenset(case.id for case in nsmallest(size - members, candidates, key=_by_draw))


def representative(cases: Sequence[Case]) -> set[int]:
    """The ids of the votes that are, as things stand, a random sample of the responses."""
    chosen: set[int] = set()
    drawn: dict[int, list[Case]] = defaultdict(list)
    for case in cases:
        if case.in_sample and not case.imported:
            drawn[case.batch].append(case)
        elif case.in_sample and case.vote is not None:
            chosen.add(case.id)
    for members in drawn.values():
        chosen.update(_coded_prefix(sorted(members, key=_by_draw)))
    return chosen


def examples_of(cases: Sequence[Case], answers: Mapping[int, Answer]) -> list[Example]:
    """The votes among `cases`, each marked with how it came to be coded."""
    sample = representative(cases)
    return [
        Example(
            answers[case.id],
            case.vote,
            representative=case.id in sample,
            id=case.id,
            picked=not (case.id in sample or case.imported or case.closed or case.audited),
        )
        for case in cases
        if case.vote is not None
    ]


def _coded_prefix(members: Sequence[Case]) -> list[int]:
    """Votes further on than the raters have come were given for another reason, such as a large group."""
    end = gaps = 0
    for position, case in enumerate(members, start=1):
        if case.vote is None:
            gaps += 1
        elif gaps <= GAP_SHARE * position:
            end = position
    return [case.id for case in members[:end] if case.vote is not None]
