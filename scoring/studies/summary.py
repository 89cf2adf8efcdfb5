"""The figures that `evaluate` and `simulate` share, for the whole table and for its parts."""

import math
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Self

from scoring.cascade.records import COMPONENTS, Json, Policy, Question, Source
from scoring.cascade.routing.verdicts import expected_audits
from scoring.measures import proportion, qwk
from scoring.measures.intervals import weighted_mean
from scoring.studies.outcomes import Outcome, score_of
from scoring.studies.subsamples import Key, grouped, pools_of
from scoring.tables.reading.coded import CodedTable

NO_DOMAIN = "(none)"


@dataclass(frozen=True)
class SubsampleAgreement:
    """How one set of codes in one subsample compares with the human's."""

    n: int
    agreed: int
    scored: int
    """The pairs in which neither is a missing code."""
    qwk: float | None

    @classmethod
    def of(cls, question: Question, policy: Policy, pairs: Sequence[tuple[str, str | None]]) -> Self:
        """From pairs of the human's code and the other one."""
        scores = [(score_of(question, human), score_of(question, other)) for human, other in pairs]
        scores = [pair for pair in scores if None not in pair]
        agreed = sum(policy.agrees(question.scores, human, other) for human, other in pairs)
        return cls(len(pairs), agreed, len(scores), qwk([a for a, _ in scores], [b for _, b in scores]))


def average(parts: Sequence[SubsampleAgreement]) -> Json:
    """Means over subsamples, weighted by size.

    QWK is never taken over the rows of several items at once: their different means would pass for agreement.
    """
    share = proportion(sum(part.agreed for part in parts), sum(part.n for part in parts))
    kappa = weighted_mean([part.qwk for part in parts], [part.scored for part in parts])
    return {
        "n": share.n,
        "accuracy": share.value,
        "accuracy_low": share.low,
        "accuracy_high": share.high,
        "accuracy_se": _share_error([(part.agreed, part.n) for part in parts]),
        "qwk": kappa.value,
        "qwk_se": kappa.standard_error,
    }


def _share_error(counts: Sequence[tuple[int, int]]) -> float | None:
    """Between subsamples, but at least the binomial error: a few subsamples can look alike by chance."""
    mean = weighted_mean([hits / n if n else None for hits, n in counts], [n for _, n in counts])
    if mean.value is None:
        return None
    binomial = math.sqrt(max(mean.value * (1 - mean.value), 0) / sum(n for _, n in counts))
    return max(mean.standard_error or 0.0, binomial)


@dataclass(frozen=True)
class _Subsample:
    item: str
    language: str
    domain: str
    blank: int
    audits: float
    machine: SubsampleAgreement
    overall: SubsampleAgreement
    components: Mapping[str, SubsampleAgreement]
    alone: Mapping[str, SubsampleAgreement]


def summarise(
    table: CodedTable,
    outcomes: Iterable[Outcome],
    policy: Policy,
    *,
    expect_audits: bool = False,
    alone: Mapping[Key, Mapping[str, SubsampleAgreement]] | None = None,
) -> Json:
    """The study's JSON. Blank responses are counted under `blank`, and in no other figure.

    With `expect_audits`, for a study that draws none, net effort reduction is charged those the policy would draw.
    `alone` holds, by subsample, each classifier's agreement had it coded every response.
    """
    groups = grouped(outcomes, lambda outcome: (outcome.row.item, outcome.row.language))
    measured = {key: _measure(table, group, policy, (alone or {}).get(key, {})) for key, group in groups.items()}
    if expect_audits:
        for pool in pools_of(table, groups):
            machine = [measured[key].machine for key in pool]
            audits = expected_audits([one.n for one in machine], average(machine)["accuracy"] or 0.0, policy)
            measured |= {key: replace(measured[key], audits=count) for key, count in zip(pool, audits, strict=True)}
    parts = list(measured.values())

    def by(name: Callable[[_Subsample], str]) -> Json:
        return {key: _figures(group) for key, group in grouped(parts, name).items()}

    return {
        **_figures(parts),
        "by_domain": by(lambda part: part.domain),
        "by_language": by(lambda part: part.language),
        "by_item": by(lambda part: part.item),
        "subsamples": [
            {"item": part.item, "language": part.language, "domain": part.domain, **_figures([part])} for part in parts
        ],
    }


def _measure(
    table: CodedTable,
    outcomes: list[Outcome],
    policy: Policy,
    alone: Mapping[str, SubsampleAgreement],
) -> _Subsample:
    item, language = outcomes[0].row.item, outcomes[0].row.language
    question = table.questions[item, language]
    written = [outcome for outcome in outcomes if not outcome.blank]
    machine = [outcome for outcome in written if outcome.by_machine]

    def agreement(coded: Iterable[Outcome]) -> SubsampleAgreement:
        return SubsampleAgreement.of(question, policy, [(outcome.row.code, outcome.verdict.code) for outcome in coded])

    return _Subsample(
        item=item,
        language=language,
        domain=table.domains.get(item) or NO_DOMAIN,
        blank=len(outcomes) - len(written),
        audits=sum(outcome.audited for outcome in machine),
        machine=agreement(machine),
        overall=SubsampleAgreement.of(
            question, policy, [(outcome.row.code, outcome.final_code) for outcome in written]
        ),
        components={name.value: agreement(o for o in machine if o.verdict.source == name) for name in COMPONENTS},
        alone=alone,
    )


def _figures(parts: Sequence[_Subsample]) -> Json:
    n, machine = sum(part.overall.n for part in parts), sum(part.machine.n for part in parts)
    counts = Counter({name.value: sum(part.components[name].n for part in parts) for name in COMPONENTS})
    counts[Source.RATER.value] = n - machine

    def share(count: float) -> float | None:
        return count / n if n else None

    figures = {
        "n": n,
        "blank": sum(part.blank for part in parts),
        "effort_reduction": share(machine),
        "effort_reduction_se": _share_error([(part.machine.n, part.overall.n) for part in parts]),
        "net_effort_reduction": share(machine - sum(part.audits for part in parts)),
        "shares": {source: share(count) for source, count in counts.items()},
        "machine": average([part.machine for part in parts]),
        "overall": average([part.overall for part in parts]),
        "components": {name.value: average([part.components[name] for part in parts]) for name in COMPONENTS},
    }
    if classifiers := dict.fromkeys(name for part in parts for name in part.alone):
        figures["alone"] = {
            name: average([part.alone[name] for part in parts if name in part.alone]) for name in classifiers
        }
    return figures
