"""The calibration sample: responses that people code in the order of their random draws, as evidence of quality."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from heapq import nsmallest
from operator import attrgetter

from scoring.cascade.evidence import Evidence
from scoring.cascade.policies.looks import GAP_SHARE
from scoring.cascade.records import Answer, Case, Example, Policy

_by_draw = attrgetter("draw", "id")


def draw_calibration(cases: Sequence[Case], size: int) -> frozenset[int]:
    """The ids that bring the sample up to `size`.

    A response joins by its draw alone, whether people or the machine have coded it already: leaving out either
    would bias the sample. Only one that was coded in a group is passed over, since its code is no evidence.
    """
    members = sum(case.in_sample and (case.vote is not None or not (case.imported or case.closed)) for case in cases)
    if members >= size:
        return frozenset()
    candidates = (case for case in cases if not (case.in_sample or case.imported or case.closed or case.page))
    return frozenset(case.id for case in nsmallest(size - members, candidates, key=_by_draw))


def representative(cases: Sequence[Case]) -> set[int]:
    """The ids of the coded responses that are, as things stand, a random sample of the responses."""
    chosen: set[int] = set()
    drawn: dict[int, list[Case]] = defaultdict(list)
    for case in cases:
        if case.in_sample and not case.imported:
            drawn[case.batch].append(case)
        elif case.in_sample and _is_coded(case):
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
            blind_code=case.blind_code if case.blind_code != case.vote else None,
            page=case.page,
        )
        for case in cases
        if case.vote is not None
    ]


def untrained_of(cases: Sequence[Case], answers: Mapping[int, Answer]) -> list[Example]:
    """The sample's members that have lost their vote. Leaving out what a lead doubted would flatter the evidence."""
    sample = representative(cases)
    return [
        Example(answers[case.id], case.blind_code, id=case.id)
        for case in cases
        if case.id in sample and case.vote is None and case.blind_code
    ]


def calibrated_batch(cases: Sequence[Case], evidence: Evidence, policy: Policy) -> int | None:
    """The batch from which a promise's whole sample was drawn, if there is one and it has not outgrown that sample."""
    if policy.name != "assured" or not evidence.automated:
        return None
    sample = representative(cases)
    members = [case for case in cases if case.id in sample]
    batches = {case.batch for case in members}
    if len(batches) != 1 or any(case.imported for case in members):
        return None
    [batch], last = batches, max(case.draw for case in members)
    in_reach = sum(case.batch == batch and case.draw <= last and not case.imported for case in cases)
    return batch if len(members) >= (1 - GAP_SHARE) * in_reach else None


def _is_coded(case: Case) -> bool:
    return case.vote is not None or case.blind_code is not None


def _coded_prefix(members: Sequence[Case]) -> list[int]:
    """Votes further on than the raters have come were given for another reason, such as a large group."""
    end = gaps = 0
    for position, case in enumerate(members, start=1):
        if not _is_coded(case):
            gaps += 1
        elif gaps <= GAP_SHARE * position:
            end = position
    return [case.id for case in members[:end] if _is_coded(case)]
