"""Replays one subsample from no codes at all, through production's own routing, queue order and retraining rules."""

from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from dataclasses import replace
from heapq import heapify, heappop, heappush, nsmallest
from typing import Any

from scoring.cascade.cascade import Cascade
from scoring.cascade.classifiers.fine_tuning import can_fine_tune, fine_tune
from scoring.cascade.matching.flm import match
from scoring.cascade.records import (
    Answer,
    Case,
    Example,
    Json,
    Placement,
    Policy,
    Progress,
    Question,
    Reason,
    Source,
    Verdict,
    no_progress,
)
from scoring.cascade.routing.calibration import calibrated_batch, examples_of
from scoring.cascade.routing.dispatch import UNDECIDED, dispatch, place_group
from scoring.cascade.routing.queue_order import sample_rank
from scoring.cascade.routing.retraining import should_fine_tune, should_retrain
from scoring.cascade.routing.verdicts import (
    DrawnAudit,
    MachineCode,
    Stratum,
    VerdictState,
    audit_draw,
    next_audits,
    outdates_audits,
    refuted_alone,
    verdict_on,
)
from scoring.cascade.storage.resources import Resources
from scoring.errors import ModelUnavailable


class Replay:
    """One batch, and one rater who always takes the head of the queue. Training takes no time.

    A response is known by its position. `ask` is the only way to its human code.
    """

    def __init__(
        self,
        question: Question,
        answers: Sequence[Answer],
        draws: Sequence[float],
        policy: Policy,
        resources: Resources,
        seed: int = 0,
    ) -> None:
        self.question, self.policy, self.resources, self.seed = question, policy, resources, seed
        self.answers = dict(enumerate(answers))
        self.cases = [Case(id_, batch=0, draw=draw, key="") for id_, draw in enumerate(draws)]
        self.verdicts: dict[int, Verdict] = {}
        """Each response's last verdict. An audited one keeps the machine code as it was when drawn."""
        self.backlog: list[int] = []
        """The responses that waited before the first code, and after each."""
        self.versions = 0
        self.paused = False
        self.warnings: list[str] = []
        self.cascade: Cascade
        self._classified: dict[int, Verdict] = {}
        self._transformer: Json | None = None
        self._may_fine_tune = Source.TRANSFORMER in policy.components
        self._ranks: dict[int, float] = {}
        self._queue: list[tuple[float, int]] = []
        self._groups: dict[str, list[int]] = {}
        self._audits: dict[int, DrawnAudit] = {}
        self._discarded = 0
        self._verdict_due = self._calibrated = False
        self._coded: dict[int, MachineCode] = {}
        self._waiting: Counter[str] = Counter()
        self._votes = 0

    def run(self, ask: Callable[[int], str], progress: Progress = no_progress) -> None:
        """Codes until nothing waits."""

        def report(share: float, message: str) -> None:
            progress(self._votes / max(len(self.cases), 1), message)

        self._train(report)
        self._read_audits()
        self.backlog.append(len(self._ranks))
        while self._ranks:
            rank, id_ = heappop(self._queue)
            if self._ranks.get(id_) != rank:
                continue
            reason = self.cases[id_].reason
            self._record(id_, ask(id_))
            trained_on, sample_grew = self.cascade.evidence.trained_on, reason == Reason.CALIBRATION
            if should_retrain(trained_on, self._votes - trained_on, self._waiting, sample_grew=sample_grew):
                self._train(report)
            if self._verdict_due or not self._ranks:
                self._read_audits()
            self.backlog.append(len(self._ranks))

    def _read_audits(self) -> None:
        """The subsample is a pool of its own here."""
        self._verdict_due = False
        while self.policy.audit_rate != 0 and not self.paused:
            undecided, lowest = sum(self._waiting[reason] for reason in UNDECIDED), self._lowest(1)
            audits, lowest_draw = list(self._audits.values()), lowest[0].draw if lowest else 1.0
            strata = [Stratum(0, len(self._coded), lowest_draw, audits, self._calibrated, undecided)]
            if refuted_alone(strata, self.policy) or verdict_on(strata, self.policy).state == VerdictState.REFUTED:
                self.paused = True
                self._discard_audits()
                self._dispatch()
            elif drawn := next_audits(strata, lambda _, count: self._lowest(count), self.policy):
                for code in drawn:
                    self._audits[code.response] = DrawnAudit(code.draw, None)
                    case = self._change(code.response, reason=Reason.AUDIT, audited=True)
                    self._enqueue(case.id, sample_rank(case))
            else:
                return

    def _lowest(self, count: int) -> list[MachineCode]:
        return nsmallest(count, self._coded.values())

    def _change(self, id_: int, **changes: Any) -> Case:
        self._waiting[self.cases[id_].reason or ""] -= 1
        case = self.cases[id_] = replace(self.cases[id_], **changes)
        self._waiting[case.reason or ""] += 1
        del self._waiting[""]
        self._coded.pop(id_, None)
        return case

    def _discard_audits(self) -> None:
        for id_, audit in self._audits.items():
            self._discarded += audit.agreed is not None
            reason = Reason.UNCERTAIN if audit.agreed is None else None
            self._change(id_, audited=False, reason=reason)
            self.verdicts[id_] = Verdict(reason=Reason.AUDIT)
        self._audits = {}

    def _train(self, progress: Progress) -> None:
        examples = examples_of(self.cases, self.answers)
        self._fine_tune(examples, progress)
        self.cascade = Cascade.fit(
            self.question,
            examples,
            self.policy,
            self.resources,
            previous=self.cascade if self.versions else None,
            transformer=self._transformer,
            waiting=len(self.cases) - self._votes,
            seed=self.seed,
            progress=progress,
        )
        self.versions += 1
        self.warnings = list(dict.fromkeys([*self.warnings, *self.cascade.evidence.warnings]))
        keys = {answer: self.cascade.normaliser.key(answer) for answer in set(self.answers.values())}
        self.cases = [replace(case, key=keys[self.answers[case.id]]) for case in self.cases]
        self._groups = defaultdict(list)
        for case in self.cases:
            self._groups[case.key].append(case.id)
        open_ids = [case.id for case in self.cases if case.vote is None]
        verdicts = self.cascade.classify([self.answers[id_] for id_ in open_ids], progress)
        self._classified = dict(zip(open_ids, verdicts, strict=True))
        self._dispatch()

    def _fine_tune(self, examples: Sequence[Example], progress: Progress) -> None:
        trained_on = self._transformer["trained_on"] if self._transformer else None
        due = should_fine_tune(trained_on, self._votes, waiting=len(self._ranks))
        if self._may_fine_tune and due and can_fine_tune(examples):
            try:
                self._transformer = fine_tune(
                    self.question, examples, self.resources, seed=self.seed, progress=progress
                )
            except ModelUnavailable as error:
                self._may_fine_tune = False
                self.warnings.append(str(error))

    def _dispatch(self) -> None:
        routed = dispatch(self.cases, self._classified, self.cascade, self.policy, paused=self.paused)
        codes = [(self.verdicts[id_].code or "", routed.placements[id_].verdict.code) for id_ in self._coded]
        if self._audits and codes and outdates_audits(codes):
            self._discard_audits()
            routed = dispatch(self.cases, self._classified, self.cascade, self.policy, paused=self.paused)
        self._calibrated = calibrated_batch(self.cases, self.cascade.evidence, self.policy) is not None
        self._verdict_due = True
        for id_ in routed.sample:
            self.cases[id_] = replace(self.cases[id_], in_sample=True)
        for id_, placement in routed.placements.items():
            self._place(id_, placement)
        self._queue = [(rank, id_) for id_, rank in self._ranks.items()]
        heapify(self._queue)

    def _place(self, id_: int, placement: Placement) -> None:
        reason = placement.verdict.reason
        case = self._change(id_, reason=reason)
        self.verdicts[id_] = placement.verdict
        if reason is None:
            self._coded[id_] = MachineCode(audit_draw(case.draw, self._discarded), id_, 0)
            self._ranks.pop(id_, None)
        else:
            self._enqueue(id_, placement.rank)

    def _enqueue(self, id_: int, rank: float) -> None:
        self._ranks[id_] = rank
        heappush(self._queue, (rank, id_))

    def _record(self, id_: int, code: str) -> None:
        case = self._change(id_, vote=code, reason=None, movable=False)
        del self._ranks[id_]
        self._votes += 1
        if case.audited:
            agreed = self.policy.agrees(self.question.scores, code, self.verdicts[id_].code)
            self._audits[id_] = self._audits[id_]._replace(agreed=agreed)
            self._verdict_due = True
        if self.cascade.matches and not self.paused:
            self._decide_group([self.cases[member] for member in self._groups[case.key]])

    def _decide_group(self, group: Sequence[Case]) -> None:
        matched = match(Counter(case.vote for case in group if case.vote is not None))
        placements = place_group(((case, self.verdicts[case.id]) for case in group if not case.audited), matched)
        for id_, placement in placements.items():
            self._place(id_, placement)
        self._verdict_due |= bool(placements)
        if placements and not matched:
            self._dispatch()
