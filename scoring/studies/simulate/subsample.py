"""One subsample in a replay: its responses, its queue and its cascade."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import replace
from heapq import heapify, heappop, heappush, nsmallest
from typing import Any

from scoring.cascade.cascade import Cascade
from scoring.cascade.classifiers.fine_tuning import can_fine_tune, fine_tune, wants_transformer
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
    Verdict,
)
from scoring.cascade.routing.calibration import calibrated_batch, examples_of
from scoring.cascade.routing.dispatch import UNDECIDED, dispatch, place_group
from scoring.cascade.routing.queue_order import sample_rank
from scoring.cascade.routing.retraining import should_fine_tune, should_retrain
from scoring.cascade.routing.verdicts import (
    DrawnAudit,
    MachineCode,
    Stratum,
    audit_draw,
    outdates_audits,
)
from scoring.cascade.storage.resources import Resources
from scoring.errors import ModelUnavailable


class SubsampleReplay:
    """A response is known by its position."""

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
        self.reference: Json | None = None
        self._transformer: Json | None = None
        self._may_fine_tune = wants_transformer(policy)
        self._ranks: dict[int, float] = {}
        self._queue: list[tuple[float, int]] = []
        self._groups: dict[str, list[int]] = {}
        self._audits: dict[int, DrawnAudit] = {}
        self._discarded = 0
        self.verdict_due = self._calibrated = False
        self._coded: dict[int, float] = {}
        """The audit draw of each machine code."""
        self._lowest_draw: float | None = None
        self.waiting: Counter[str] = Counter()
        self.votes = 0

    @property
    def undecided(self) -> int:
        return sum(self.waiting[reason] for reason in UNDECIDED)

    def examples(self) -> list[Example]:
        return examples_of(self.cases, self.answers)

    def next_response(self) -> int | None:
        while self._queue:
            rank, id_ = heappop(self._queue)
            if self._ranks.get(id_) == rank:
                return id_
        return None

    def move_to(self, cascade: Cascade) -> None:
        """Routes by the same models under another limit from the pool."""
        self.cascade = cascade
        self.versions += 1
        self._classified = {id_: cascade.reconsider(verdict) for id_, verdict in self._classified.items()}
        self._dispatch()

    def stratum(self, position: int) -> Stratum:
        if self._lowest_draw is None:
            self._lowest_draw = min(self._coded.values(), default=1.0)
        audits = list(self._audits.values())
        return Stratum(position, len(self._coded), self._lowest_draw, audits, self._calibrated, self.undecided)

    def lowest(self, position: int, count: int) -> list[MachineCode]:
        return nsmallest(count, (MachineCode(draw, id_, position) for id_, draw in self._coded.items()))

    def audit(self, code: MachineCode) -> None:
        self._audits[code.response] = DrawnAudit(code.draw, None)
        case = self._change(code.response, reason=Reason.AUDIT, audited=True)
        self._enqueue(case.id, sample_rank(case.draw))

    def pause(self) -> None:
        self.paused = True
        self._discard_audits()
        self._dispatch()

    def _change(self, id_: int, **changes: Any) -> Case:
        self.waiting[self.cases[id_].reason or ""] -= 1
        case = self.cases[id_] = replace(self.cases[id_], **changes)
        self.waiting[case.reason or ""] += 1
        del self.waiting[""]
        self._coded.pop(id_, None)
        self._lowest_draw = None
        return case

    def _discard_audits(self) -> None:
        for id_, audit in self._audits.items():
            self._discarded += audit.agreed is not None
            reason = Reason.UNCERTAIN if audit.agreed is None else None
            self._change(id_, audited=False, reason=reason)
            self.verdicts[id_] = Verdict(reason=Reason.AUDIT)
        self._audits = {}

    def train(self, pool_size: int, other_languages: Sequence[Sequence[Example]], progress: Progress) -> None:
        examples = self.examples()
        self._fine_tune(examples, progress)
        self.cascade = Cascade.fit(
            self.question,
            examples,
            self.policy,
            self.resources,
            previous=self.cascade if self.versions else None,
            other_languages=other_languages,
            transformer=self._transformer,
            reference=self.reference,
            pool_size=pool_size,
            waiting=len(self.cases) - self.votes,
            seed=self.seed,
            progress=progress,
        )
        self.versions += 1
        self.warnings = list(dict.fromkeys([*self.warnings, *self.cascade.evidence.warnings]))
        keys = {answer: self.cascade.normaliser.key(answer) for answer in set(self.answers.values())}
        self._groups = defaultdict(list)
        for id_, answer in self.answers.items():
            if (key := keys[answer]) != self.cases[id_].key:
                self.cases[id_] = replace(self.cases[id_], key=key)
            self._groups[key].append(id_)
        open_ids = [case.id for case in self.cases if case.vote is None]
        verdicts = self.cascade.classify([self.answers[id_] for id_ in open_ids], progress)
        self._classified = dict(zip(open_ids, verdicts, strict=True))
        self._dispatch()

    def _fine_tune(self, examples: Sequence[Example], progress: Progress) -> None:
        trained_on = self._transformer["trained_on"] if self._transformer else None
        due = should_fine_tune(trained_on, self.votes, waiting=len(self._ranks))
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
        self.verdict_due = True
        for id_ in routed.sample:
            self.cases[id_] = replace(self.cases[id_], in_sample=True)
        for id_, placement in routed.placements.items():
            self._place(id_, placement)
        self._queue = [(rank, id_) for id_, rank in self._ranks.items()]
        heapify(self._queue)

    def _place(self, id_: int, placement: Placement) -> None:
        case, reason = self.cases[id_], placement.verdict.reason
        if reason != case.reason or id_ not in self.verdicts:
            self._change(id_, reason=reason)
        self.verdicts[id_] = placement.verdict
        if reason is None:
            self._coded[id_], self._lowest_draw = audit_draw(case.draw, self._discarded), None
            self._ranks.pop(id_, None)
        else:
            self._enqueue(id_, placement.rank)

    def _enqueue(self, id_: int, rank: float) -> None:
        self._ranks[id_] = rank
        heappush(self._queue, (rank, id_))

    def record(self, id_: int, code: str) -> bool:
        """Takes a rater's code, and says whether that calls for training."""
        sample_grew = self.cases[id_].reason == Reason.CALIBRATION
        case = self._change(id_, vote=code, reason=None, movable=False)
        del self._ranks[id_]
        self.votes += 1
        if case.audited:
            agreed = self.policy.agrees(self.question.scores, code, self.verdicts[id_].code)
            self._audits[id_] = self._audits[id_]._replace(agreed=agreed)
            self.verdict_due = True
        if self.cascade.matches and not self.paused:
            self._decide_group([self.cases[member] for member in self._groups[case.key]])
        trained_on = self.cascade.evidence.trained_on
        return should_retrain(trained_on, self.votes - trained_on, self.waiting, sample_grew=sample_grew)

    def _decide_group(self, group: Sequence[Case]) -> None:
        matched = match(Counter(case.vote for case in group if case.vote is not None))
        placements = place_group(((case, self.verdicts[case.id]) for case in group if not case.audited), matched)
        for id_, placement in placements.items():
            self._place(id_, placement)
        self.verdict_due |= bool(placements)
        if placements and not matched:
            self._dispatch()
