"""A study with its options and its table, as the commands and the site both ask for it. Cheap to import."""

from collections.abc import Collection, Iterable, Mapping
from dataclasses import asdict, dataclass, field
from enum import StrEnum
from pathlib import Path
from typing import Self

from scoring.cascade.cascade import POLICIES
from scoring.cascade.records import COMPONENTS, Json, Policy, Progress
from scoring.cascade.reference.graders import TECHNIQUES, Task
from scoring.cascade.storage.resources import Resources
from scoring.errors import OmethiError
from scoring.studies.plan.projection import DoubleCoding
from scoring.studies.reports.report import StudyResult
from scoring.tables.names import fold
from scoring.tables.reading.coded import CodedTable, read_coded_table
from scoring.tables.reading.mapping import ColumnMap
from scoring.tables.reading.options import code_scores, missing_codes
from scoring.tables.reading.responses import open_responses

MAX_RESPONSES = 100_000
MAX_SEED = 2**31 - 1
USUAL_SUBGROUPS = ("gender", "sex", "age", "country")


class Study(StrEnum):
    EVALUATE = "evaluate"
    SIMULATE = "simulate"
    COMPARE = "compare"
    PLAN = "plan"


@dataclass(frozen=True)
class StudyRequest:
    study: Study
    policy: Policy = field(default_factory=Policy)
    seed: int = 0
    techniques: tuple[str, ...] = ()
    """Those to compare, or else the reference component's one. None named means the default."""
    task: str | None = None
    responses: int = 0
    """For a plan: the new ones in each subsample."""
    double_coding: DoubleCoding = field(default_factory=DoubleCoding)

    def __post_init__(self) -> None:
        policy = self.policy
        _choose("policy", [policy.name], POLICIES)
        _choose("component", policy.components, COMPONENTS)
        _choose("technique", self.techniques, TECHNIQUES)
        _choose("task", [self.task] if self.task else [], list(Task))
        if not policy.components:
            raise OmethiError(f"Name at least one component of {', '.join(COMPONENTS)}.")
        for name, share in (("target", policy.target), ("assurance", policy.assurance)):
            if not 0 < share < 1:
                raise OmethiError(f"The {name} is a share above 0 and below 1, such as 0.95, and cannot be {share:g}.")
        if policy.audit_rate is not None and not 0 <= policy.audit_rate <= 1:
            raise OmethiError(f"The audit rate is a share from 0 to 1, and cannot be {policy.audit_rate:g}.")
        if policy.floor is not None and not 0 <= policy.floor <= policy.target:
            raise OmethiError(f"The floor is a share from 0 to the target, and cannot be {policy.floor:g}.")
        if self.study == Study.PLAN and not 0 < self.responses <= MAX_RESPONSES:
            raise OmethiError(f"A plan takes 1 to {MAX_RESPONSES:,} responses a subsample, not {self.responses}.")
        if not 0 <= self.seed <= MAX_SEED:
            raise OmethiError(f"The seed is a whole number from 0 to {MAX_SEED}, and cannot be {self.seed}.")

    @property
    def takes_classes(self) -> bool:
        """Whether it can do with codes that have no score."""
        return self.study == Study.COMPARE and self.task != Task.REGRESSION

    def to_json(self) -> Json:
        return asdict(self)

    @classmethod
    def from_json(cls, saved: Json) -> Self:
        policy = Policy(**saved["policy"] | {"components": tuple(saved["policy"]["components"])})
        planned = saved.get("responses", 0), DoubleCoding(**saved.get("double_coding", {}))
        return cls(Study(saved["study"]), policy, saved["seed"], tuple(saved["techniques"]), saved["task"], *planned)

    def run(self, table: CodedTable, resources: Resources, progress: Progress) -> StudyResult:
        if self.study == Study.COMPARE:
            from scoring.studies.compare.study import compare

            techniques, task = self.techniques or None, Task(self.task) if self.task else None
            return compare(table, resources, techniques=techniques, task=task, seed=self.seed, progress=progress)
        technique = self.techniques[0] if self.techniques else "hybrid"
        if self.study == Study.SIMULATE:
            from scoring.studies.simulate.study import simulate

            return simulate(table, self.policy, resources, seed=self.seed, technique=technique, progress=progress)
        from scoring.studies.evaluate.study import evaluate

        return evaluate(table, self.policy, resources, seed=self.seed, technique=technique, progress=progress)


@dataclass(frozen=True)
class TableSource:
    """How to read a coded table."""

    columns: Mapping[str, str] = field(default_factory=dict)
    language: str | None = None
    encoding: str | None = None
    keep: tuple[str, ...] = ()
    """The columns of subgroups. None named means the usual ones that the table has."""
    sheet: str | None = None
    item: str | None = None
    missing: tuple[str, ...] = ()
    """Such as `9=omitted`."""
    separator: str | None = None
    scores: tuple[str, ...] = ()
    """Such as `correct=1`."""

    def read(self, path: Path, items: Path | None, request: StudyRequest) -> CodedTable:
        keep = self.keep
        if not keep:
            given = ColumnMap(columns=self.columns, encoding=self.encoding, sheet=self.sheet, separator=self.separator)
            header = open_responses(path, given).header
            keep = tuple(column for column in header if fold(column) in USUAL_SUBGROUPS)
        options: Json = {"keep": keep, "missing": missing_codes(self.missing), "scores": code_scores(list(self.scores))}
        return read_coded_table(path, items=items, as_classes=request.takes_classes, **vars(self) | options)

    def check(self, path: Path, items: Path | None, request: StudyRequest) -> None:
        """Raises what `read` would, and keeps nothing."""
        self.read(path, items, request)


def _choose(kind: str, chosen: Iterable[str], known: Collection[str]) -> None:
    for name in chosen:
        if name not in known:
            raise OmethiError(f"There is no {kind} '{name}'. Choose from {', '.join(known)}.")
