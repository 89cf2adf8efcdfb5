"""Replays one pool from no codes at all, through production's own routing, retraining, pooling and audits."""

from collections.abc import Callable, Sequence

from scoring.cascade.cascade import pooled
from scoring.cascade.records import Example, Policy, Progress, Question, no_progress
from scoring.cascade.reference.training import MAX_HISTORY, train_reference, wants_reference
from scoring.cascade.routing.retraining import should_train_reference
from scoring.cascade.storage.resources import Resources
from scoring.errors import ModelUnavailable
from scoring.studies.audits import read_audits
from scoring.studies.simulate.subsample import SubsampleReplay


class Replay:
    """One batch, and a rater for each subsample. They take the head of their queue in turn. Training takes no time.

    `ask` takes a subsample's position and a response's, and is the only way to a human code. `earlier` holds what
    people coded in the pools that were replayed before.
    """

    def __init__(
        self,
        subsamples: Sequence[SubsampleReplay],
        policy: Policy,
        resources: Resources,
        *,
        earlier: Sequence[tuple[Question, Sequence[Example]]] = (),
        technique: str = "hybrid",
        seed: int = 0,
    ) -> None:
        self.subsamples, self.policy, self.resources = subsamples, policy, resources
        self.earlier, self.technique, self.seed = earlier, technique, seed
        self._graded = [one for one in subsamples if one.question.references and wants_reference(policy)]
        self._grader_votes: int | None = None

    def run(self, ask: Callable[[int, int], str], progress: Progress = no_progress) -> None:
        """Codes until nothing waits."""
        total = sum(len(one.cases) for one in self.subsamples)

        def report(share: float, message: str) -> None:
            progress(sum(one.votes for one in self.subsamples) / max(total, 1), message)

        self._train(self.subsamples, report)
        self._read_audits()
        for one in self.subsamples:
            one.backlog.append(one.waiting.total())
        while busy := [(at, one) for at, one in enumerate(self.subsamples) if one.waiting.total()]:
            for at, one in busy:
                if (id_ := one.next_response()) is None:
                    continue
                if one.record(id_, ask(at, id_)):
                    self._train([one], report)
                    self._train_reference(report)
                if one.verdict_due or not one.waiting.total():
                    self._read_audits()
                one.backlog.append(one.waiting.total())

    def _train(self, due: Sequence[SubsampleReplay], progress: Progress) -> None:
        for one in due:
            others = [examples for question, examples in self.earlier if question.item == one.question.item]
            one.train(len(self.subsamples), others, progress)
        self._pool()

    def _pool(self) -> None:
        members = [one for one in self.subsamples if not one.paused]
        sizes = [len(one.cases) for one in members]
        for one, cascade in zip(members, pooled([one.cascade for one in members], sizes, self.policy), strict=True):
            if cascade is not one.cascade:
                one.move_to(cascade)

    def _train_reference(self, progress: Progress) -> None:
        votes = sum(one.votes for one in self._graded)
        served = [one for one in self._graded if one.votes <= MAX_HISTORY]
        if not (any(one.undecided for one in served) and should_train_reference(self._grader_votes, votes)):
            return
        self._grader_votes, language = votes, served[0].question.language
        lessons = [(question, examples) for question, examples in self.earlier if question.language == language]
        lessons += [(one.question, one.examples()) for one in self._graded]
        try:
            part = train_reference(
                lessons, self.policy, self.resources, technique=self.technique, seed=self.seed, progress=progress
            )
        except ModelUnavailable as error:
            served[0].warnings.append(str(error))
            self._graded = []
            return
        for one in served:
            one.reference = part
        self._train(served if part else [], progress)

    def _read_audits(self) -> None:
        read_audits(self.subsamples, self.policy, self._pool)
        for one in self.subsamples:
            one.verdict_due = False
