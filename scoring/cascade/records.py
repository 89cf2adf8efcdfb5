"""The values that cross between the cascade, the studies and the site."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from enum import StrEnum
from typing import Any, TypeAlias

Json: TypeAlias = dict[str, Any]

Progress: TypeAlias = Callable[[float, str], None]
"""Takes the share done and a short phrase. It may raise, which cancels the work."""


def no_progress(share: float, message: str) -> None:
    """The progress callback for callers that do not watch."""


class Source(StrEnum):
    """Where a response's code came from."""

    IMPORTED = "imported"
    BLANK = "blank"
    FLM = "flm"
    TRANSFORMER = "transformer"
    SVM = "svm"
    REFERENCE = "reference"
    RATER = "rater"
    ADJUDICATION = "adjudication"


COMPONENTS = (Source.FLM, Source.TRANSFORMER, Source.SVM, Source.REFERENCE)
HUMAN_SOURCES = (Source.IMPORTED, Source.RATER, Source.ADJUDICATION)


class Reason(StrEnum):
    """Why a response waits for a person."""

    UNTRAINED = "untrained"
    UNCERTAIN = "uncertain"
    CALIBRATION = "calibration"
    AUDIT = "audit"
    RELIABILITY = "reliability"
    RETURNED = "returned"
    PAUSED = "paused"


class Missing(StrEnum):
    """The kinds of code that carry no score."""

    OMITTED = "omitted"
    NOT_REACHED = "not_reached"
    NOT_ADMINISTERED = "not_administered"
    INVALID = "invalid"


@dataclass(frozen=True, slots=True)
class Answer:
    """What a student wrote, and the selection that it explains, if any."""

    text: str
    context: str = ""


@dataclass(frozen=True, slots=True)
class Example:
    """An answer with the one code that people gave it."""

    answer: Answer
    code: str
    representative: bool = True
    """Whether it belongs to a random sample of the responses. Others train, but are no evidence of quality."""
    id: int | None = None
    picked: bool = False
    """People coded it out of an open batch for a reason other than chance, which changed what is left to code."""
    blind_code: str | None = None
    """Its first blind code, where a ruling or a later coding has replaced that."""
    page: int | None = None
    """The decision that coded it together with others. Such a code trains, but is never evidence."""

    @property
    def evidence_code(self) -> str:
        """What a prediction is held against. `code` only trains: a lead may have set it after seeing the machine's."""
        return self.blind_code or self.code


@dataclass(frozen=True)
class Question:
    """One item in one language."""

    item: str
    language: str
    scores: Mapping[str, float | None]
    """Every code of the item with its score; a missing code has none."""
    stem: str = ""
    references: tuple[str, ...] = ()


@dataclass(frozen=True)
class Policy:
    """When a component may code, and how much of its work people check."""

    name: str = "assured"
    components: tuple[str, ...] = COMPONENTS
    target: float = 0.95
    assurance: float = 0.9
    agree_on_score: bool = False
    """Whether two codes with one score count as agreeing."""
    audit_rate: float | None = None
    """The least share of machine codes to audit. With None it is what the verdict needs, and with 0 none at all."""
    audit_minimum: int = 0
    """Audits for each subsample and batch, unless the rate is 0."""
    floor: float | None = None
    """The agreement that each subsample must show by itself, while its pool shows the target. None is the target."""

    @property
    def own_target(self) -> float:
        """The floor in force."""
        return self.target if self.floor is None else min(self.floor, self.target)

    @property
    def shares_evidence(self) -> bool:
        """Whether the target is promised for the pool, and less for each subsample."""
        return self.name == "assured" and self.own_target < self.target

    @property
    def terms(self) -> Json:
        """What a promise is made for."""
        return {
            "target": self.target,
            "floor": self.own_target,
            "assurance": self.assurance,
            "agree_on_score": self.agree_on_score,
        }

    def asks_more_than(self, terms: Json) -> bool:
        """Whether a promise made on those terms falls short of this one."""
        floor = terms["floor" if "floor" in terms else "target"]
        lower = terms["target"] < self.target or terms["assurance"] < self.assurance or floor < self.own_target
        return lower or (terms["agree_on_score"] and not self.agree_on_score)

    def agrees(self, scores: Mapping[str, float | None], human: str, machine: str | None) -> bool:
        """Whether two codes agree, in the sense that is promised. A missing code agrees only with itself."""
        score = scores.get(human)
        return human == machine or (self.agree_on_score and score is not None and score == scores.get(machine or ""))


@dataclass(frozen=True, slots=True)
class Verdict:
    """A code with its source, or the reason for a deferral."""

    code: str | None = None
    source: Source | None = None
    reason: Reason | None = None
    confidence: float | None = None
    evidence: Json = field(default_factory=dict, compare=False)
    """Small and JSON-safe: what each component that looked at the response found."""


@dataclass(frozen=True, slots=True)
class Case:
    """One non-blank response of a subsample, as routing sees it."""

    id: int
    batch: int
    draw: float
    """Uniform in [0, 1), fixed at import. Every random sample derives from it."""
    key: str
    """Its match key under the cascade that routes."""
    vote: str | None = None
    """The human code that pools and training may use."""
    imported: bool = False
    """It arrived with a code, so its draw played no part in its being coded."""
    in_sample: bool = False
    """It is history that counts as a random sample, or an earlier dispatch put it in the calibration sample."""
    audited: bool = False
    reason: Reason | None = None
    """Why it waits now."""
    movable: bool = True
    """False when it has a human code, a lease, a lead's or the reliability sample's claim, or a closed batch."""
    closed: bool = False
    """No sample may wait for it or draw it: its batch is closed, or its code would be no evidence."""
    blind_code: str | None = None
    """Its first blind code, where a ruling or sending back may have displaced that."""
    page: int | None = None
    """The decision that coded it together with others."""


@dataclass(frozen=True, slots=True)
class Placement:
    """Where a response goes."""

    verdict: Verdict
    rank: float = 0.0
    """For a deferral: its place in the queue, lowest first, below `UNROUTED_RANK`."""


UNROUTED_RANK = 100.0
"""Plus its draw, the rank of a response that no cascade has seen yet."""


@dataclass(frozen=True)
class Dispatch:
    """The result of routing a subsample."""

    placements: Mapping[int, Placement]
    """By id, for the cases that routing may move."""
    sample: frozenset[int]
    """The ids that join the calibration sample, whether already coded or not."""
