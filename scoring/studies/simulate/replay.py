"""Replays one subsample from no codes at all, through production's own routing, queue order and retraining rules."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import replace
from heapq import heapify, heappop, heappush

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
from scoring.cascade.routing.calibration import examples_of, representative
from scoring.cascade.routing.dispatch import dispatch, place_match
from scoring.cascade.routing.retraining import should_fine_tune, should_retrain
from scoring.cascade.routing.verdicts import falls_short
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
        self._audits: list[bool] = []
        self._votes = 0

    def run(self, ask: Callable[[int], str], progress: Progress = no_progress) -> None:
        """Codes until nothing waits."""

        def report(share: float, message: str) -> None:
            progress(self._votes / max(len(self.cases), 1), message)

        self._train(report)
        self.backlog.append(len(self._ranks))
        while self._ranks:
            rank, id_ = heappop(self._queue)
            if self._ranks.get(id_) != rank:
                continue
            reason = self.cases[id_].reason
            self._record(id_, ask(id_))
            if self._is_due(after_calibration=reason == Reason.CALIBRATION):
                self._train(report)
            elif not self._ranks and self._audit_is_short():
                self._dispatch()
            self.backlog.append(len(self._ranks))

    def _audit_is_short(self) -> bool:
        """A live FLM release draws audits by the rate alone, so the minimum is made up at the end."""
        return self.policy.audit_rate > 0 and sum(case.audited for case in self.cases) < self.policy.audit_minimum

    def _is_due(self, *, after_calibration: bool) -> bool:
        evidence = self.cascade.evidence
        return should_retrain(
            evidence.trained_on,
            self._votes,
            waiting=len(self._ranks),
            sample=len(representative(self.cases)) if after_calibration else 0,
            sample_wanted=evidence.sample_wanted,
        )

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
        for id_ in routed.sample:
            self.cases[id_] = replace(self.cases[id_], in_sample=True)
        for id_, placement in routed.placements.items():
            self._place(id_, placement)
        self._queue = [(rank, id_) for id_, rank in self._ranks.items()]
        heapify(self._queue)

    def _place(self, id_: int, placement: Placement) -> None:
        case, reason = self.cases[id_], placement.verdict.reason
        self.cases[id_] = replace(case, reason=reason, audited=case.audited or placement.audit_of is not None)
        self.verdicts[id_] = placement.audit_of or placement.verdict
        if reason is None:
            self._ranks.pop(id_, None)
        else:
            self._ranks[id_] = placement.rank
            heappush(self._queue, (placement.rank, id_))

    def _record(self, id_: int, code: str) -> None:
        case = self.cases[id_] = replace(self.cases[id_], vote=code, reason=None, movable=False)
        del self._ranks[id_]
        self._votes += 1
        if case.audited and not self.paused:
            self._audits.append(self.policy.agrees(self.question.scores, code, self.verdicts[id_].code))
            if falls_short(self._audits, self.policy.target):
                self.paused = True
                self._dispatch()
        if self.cascade.matches and not self.paused:
            self._decide_group([self.cases[member] for member in self._groups[case.key]])

    def _decide_group(self, group: Sequence[Case]) -> None:
        votes: dict[str, int] = defaultdict(int)
        for case in group:
            if case.vote is not None:
                votes[case.vote] += 1
        if verdict := match(votes):
            for case in group:
                contradicted = case.movable and case.reason is None and self.verdicts[case.id].code != verdict.code
                if contradicted or case.reason in (Reason.UNTRAINED, Reason.UNCERTAIN):
                    self._place(case.id, place_match(case, verdict, self.policy))
        elif any(c.movable and not c.audited and self.verdicts[c.id].source == Source.FLM for c in group):
            self._dispatch()
