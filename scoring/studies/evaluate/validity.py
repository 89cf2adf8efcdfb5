"""Whether machine codes can stand in for human ones: shift, the screen, subgroups, and people's own agreement."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import asdict, replace

from scoring.cascade.records import Json, Policy, Question
from scoring.measures import mean_shift, prmse, proportion
from scoring.measures.fairness import SMALLEST_CELL, SubgroupDifference, screen, subgroup_differences
from scoring.measures.intervals import weighted_mean
from scoring.studies.evaluate.subsample import SubsampleResult
from scoring.studies.outcomes import is_blank, score_of
from scoring.studies.summary import SubsampleAgreement, average
from scoring.tables.codes import as_number
from scoring.tables.reading.coded import CodedRow

SMALLEST_SCREENED = 30
"""A smaller subgroup of one subsample would fail the screen by chance alone."""


def human_agreement(question: Question, rows: Sequence[CodedRow], policy: Policy) -> SubsampleAgreement:
    """`score_1` against `score_2`, or the code against `score_2` where the subsample has no `score_1`."""
    pairs = [pair for pair in _ratings([row for row in rows if not is_blank(row)]) if pair[0] and pair[1]]
    scores = {code: _score(question, code) for pair in pairs for code in pair if code}
    return SubsampleAgreement.of(
        replace(question, scores=scores), policy, [(first or "", second) for first, second in pairs]
    )


def validity(result: SubsampleResult, humans: SubsampleAgreement) -> Json:
    """One subsample's figures. All but `shift`, the change in the mean of all its scores, cover machine codes alone."""
    question, written, machine = result.question, result.written, result.by_machine
    human, system = _scores(result)
    differences = [group.difference for group in _differences(result).values() if group.n >= SMALLEST_SCREENED]
    ratings = [[_score(question, code) for code in pair] for pair in _ratings([outcome.row for outcome in machine])]
    twice = sum(None not in pair for pair in ratings)
    everyone = [score_of(question, outcome.row.code) for outcome in written]
    final = [score_of(question, outcome.final_code) for outcome in written]
    shift = mean_shift(everyone, final)
    return {
        "human_mean": weighted_mean(everyone, [score is not None for score in final]).value,
        "shift": asdict(shift if machine else replace(shift, low=None, high=None)),
        "machine_shift": asdict(mean_shift(human, system)),
        "human_human": average([humans]),
        "prmse": prmse(system, ratings) if twice >= SMALLEST_SCREENED else None,
        "screen": {
            line.name: {"value": line.value, "limit": line.limit, "passed": line.passed}
            for line in screen(human, system, human_qwk=humans.qwk, differences=differences)
        },
    }


def subgroup_figures(results: Sequence[SubsampleResult], policy: Policy) -> Json:
    """By column and subgroup: effort reduction, machine agreement, and the difference of standardised means."""
    agreements: dict[tuple[str, str], list[bool | None]] = defaultdict(list)
    differences = defaultdict(list)
    for result in results:
        for outcome in result.written:
            agreed = policy.agrees(result.question.scores, outcome.row.code, outcome.verdict.code)
            for cell in outcome.row.subgroups.items():
                agreements[cell].append(agreed if outcome.by_machine else None)
        for cell, group in _differences(result).items():
            differences[cell].append(group)
    figures: Json = {}
    for column, name in sorted(agreements, key=lambda cell: (cell[0], as_number(cell[1]) or 0, cell[1])):
        found, groups = agreements[column, name], differences[column, name]
        coded = len(found) - found.count(None)
        enough = coded >= SMALLEST_CELL
        difference = weighted_mean([group.difference for group in groups], [group.n for group in groups]).value
        figures.setdefault(column, {})[name] = {
            "n": len(found) if len(found) >= SMALLEST_CELL else None,
            "effort_reduction": coded / len(found) if len(found) >= SMALLEST_CELL else None,
            "agreement": asdict(proportion(found.count(True), coded)) if enough else None,
            "difference": difference if enough else None,
        }
    return figures


def _ratings(rows: Sequence[CodedRow]) -> list[tuple[str | None, str | None]]:
    # Beside `score_1` the code is often the two ratings' mean or a majority, and so no rating of its own.
    separate = any(row.score_1 for row in rows)
    return [(row.score_1 if separate else row.code, row.score_2) for row in rows]


def _score(question: Question, code: str | None) -> float | None:
    """A rater may have given a score that no final code has."""
    return score_of(question, code) if code is None or code in question.scores else as_number(code)


def _scores(result: SubsampleResult) -> tuple[list[float | None], list[float | None]]:
    """The human's and the machine's, for the machine-coded responses."""
    question, machine = result.question, result.by_machine
    return [score_of(question, o.row.code) for o in machine], [score_of(question, o.verdict.code) for o in machine]


def _differences(result: SubsampleResult) -> dict[tuple[str, str], SubgroupDifference]:
    """By column and subgroup."""
    (human, system), labels = _scores(result), [outcome.row.subgroups for outcome in result.by_machine]
    return {
        (column, name): group
        for column in dict.fromkeys(column for own in labels for column in own)
        for name, group in subgroup_differences(human, system, [own.get(column) for own in labels]).items()
    }
