"""How often the promise is missed on items whose true agreement is known.

Only the models are made up. A response has a difficulty, which sets the model's confidence and its true chance to be
wrong. Planning, pooling, calibration, routing and retraining are production's own.
"""

import argparse
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import ClassVar, Self
from unittest.mock import patch

import numpy as np

from scoring.cascade import Answer, Cascade, Example, Policy, Question, Resources, Source
from scoring.cascade.cascade import pooled
from scoring.cascade.components import REGISTRY, Prediction
from scoring.cascade.matching.normaliser import Normaliser
from scoring.cascade.records import Json
from scoring.studies.simulate.replay import Replay
from scoring.studies.simulate.subsample import SubsampleReplay

Curve = Callable[[np.ndarray], np.ndarray]
GRID = np.linspace(0, 1, 4001)
DEFAULT = Policy(components=(Source.SVM,), audit_rate=0)
SHARED = replace(DEFAULT, floor=0.9)
NO_FILES = Resources(Path())


def _rising(difficulty: np.ndarray) -> np.ndarray:
    return 0.003 + 0.45 * difficulty**4


def _flat(agreement: float) -> tuple[Curve, Curve]:
    return (lambda difficulty: 1 - 0.1 * difficulty), (lambda difficulty: 1 - agreement + 0 * difficulty)


TRUTHS: dict[str, tuple[Curve, Curve]] = {
    **{f"{100 * agreement:g}%": _flat(agreement) for agreement in (0.99, 0.949, 0.94, 0.93, 0.899)},
    "calibrated": (lambda difficulty: 1 - _rising(difficulty), _rising),
    "overconfident": (lambda difficulty: 1 - _rising(difficulty) / 10, lambda difficulty: 0.03 + 0.1 * difficulty),
    "worst where surest": (lambda difficulty: 1 - _rising(difficulty), lambda difficulty: 0.09 - 0.07 * difficulty),
}
"""The confidence and the chance of an error, by difficulty. A percentage is right so often at every confidence."""


@dataclass(frozen=True)
class KnownModel:
    """It always gives code 1. A response's text is its difficulty, and the item's key names its truth."""

    truth: str
    out_of_fold: Sequence[Prediction] = ()
    warnings: ClassVar = ()

    @classmethod
    def fit(cls, question: Question, examples: Sequence[Example], *_: object, **__: object) -> Self:
        """Each refit shakes the confidences, as a real one reorders the sample."""
        exact = np.array([float(example.answer.text) for example in examples])
        shaken = exact + np.random.default_rng([len(exact), int(1e9 * exact[0])]).normal(0, 0.03, len(exact))
        return cls(question.item, _predictions(question.item, 1 - np.abs(1 - np.abs(shaken))))

    def predict(self, answers: Sequence[Answer], *_: object) -> list[Prediction]:
        return _predictions(self.truth, np.array([float(answer.text) for answer in answers]))

    def save(self) -> Json:
        return {"truth": self.truth}

    @classmethod
    def load(cls, part: Json, _: Resources) -> Self:
        return cls(part["truth"])


class _NoGuard:
    @classmethod
    def fit(cls, *_: object) -> Self:
        return cls()

    def unusual(self, answers: Sequence[Answer]) -> list[None]:
        return [None] * len(answers)

    def save(self, _: Resources) -> None:
        return None


@contextmanager
def known_models() -> Iterator[None]:
    """The texts are numbers, so the guard and the normaliser have nothing to read. Pages' curves are left out too."""
    with (
        patch.dict(REGISTRY, svm=f"{__name__}:KnownModel"),
        patch("scoring.cascade.cascade.Guard", _NoGuard),
        patch("scoring.cascade.policies.cross_validation.Guard", _NoGuard),
        patch.object(Normaliser, "key", lambda _, answer: answer.text),
        patch("scoring.cascade.cascade.normaliser_for", lambda *_: Normaliser("en", (), frozenset())),
        patch("scoring.cascade.policies.assured.curve", lambda *_: ()),
    ):
        yield


def _predictions(truth: str, difficulty: np.ndarray) -> list[Prediction]:
    return [Prediction("1", confidence, {}) for confidence in TRUTHS[truth][0](difficulty).tolist()]


def _item(truth: str, size: int, rng: np.random.Generator) -> tuple[Question, list[Example]]:
    difficulty = rng.random(size)
    codes = np.where(rng.random(size) < TRUTHS[truth][1](difficulty), "0", "1").tolist()
    examples = [Example(Answer(repr(one)), code) for one, code in zip(difficulty.tolist(), codes, strict=True)]
    return Question(truth, "en", {"0": 0, "1": 1}), examples


@dataclass(frozen=True)
class Run:
    """For each subsample, how many responses the machine codes and how many errors it truly makes."""

    coded: np.ndarray
    errors: np.ndarray

    @classmethod
    def of(cls, cascades: Sequence[Cascade], waiting: Sequence[int]) -> Self:
        counts = []
        for cascade, size in zip(cascades, waiting, strict=True):
            stage = cascade.stages[0] if cascade.stages else None
            if stage is None or stage.threshold is None:
                counts.append((0.0, 0.0))
                continue
            confidence, risk = TRUTHS[stage.parts["svm"]["truth"]]
            accepted = confidence(GRID) >= stage.threshold
            counts.append((size * accepted.mean(), size * (accepted * risk(GRID)).mean()))
        return cls(*np.array(counts).T)

    def pool_misses(self, target: float = DEFAULT.target) -> bool:
        return bool(self.errors.sum() > (1 - target) * self.coded.sum())

    def below(self, floor: float) -> np.ndarray:
        return self.errors > (1 - floor) * self.coded


def from_history(
    pool: Sequence[tuple[str, int, int]], policy: Policy, runs: int, *, trained: int = 500, seed: int = 0
) -> Iterator[Run]:
    """Each subsample is a truth, a history and a batch. Pools are drawn from so many `trained` of each kind."""
    rng, stock = np.random.default_rng(seed), {}
    for truth, history, _ in dict.fromkeys(pool):
        items = (_item(truth, history, rng) for _ in range(trained))
        stock[truth, history] = [Cascade.fit(*item, policy, NO_FILES, pool_size=len(pool)) for item in items]
    waiting = [batch for *_, batch in pool]
    for run in range(runs):
        if len(pool) == 1:
            drawn = [stock[pool[0][:2]][run % trained]]
        else:
            orders = {kind: iter(rng.permutation(trained).tolist()) for kind in stock}
            drawn = [stock[truth, history][next(orders[truth, history])] for truth, history, _ in pool]
        yield Run.of(pooled(drawn, waiting, policy), waiting)


def _replayed(
    truths: Sequence[str], size: int, policy: Policy, rng: np.random.Generator, history: int = 0
) -> list[SubsampleReplay]:
    """A pool when its raters have finished. The first responses of each subsample are its `history`."""
    items, subsamples = [_item(truth, size, rng) for truth in truths], []
    for question, examples in items:
        one = SubsampleReplay(question, [e.answer for e in examples], rng.random(size).tolist(), policy, NO_FILES)
        for at, example in enumerate(examples[:history]):
            one.cases[at] = replace(one.cases[at], vote=example.code, imported=True, in_sample=True, movable=False)
        one.votes = history
        subsamples.append(one)
    Replay(subsamples, policy, NO_FILES).run(lambda at, position: items[at][1][position].code)
    return subsamples


def from_nothing(truths: Sequence[str], size: int, policy: Policy, runs: int, *, seed: int = 0) -> Iterator[Run]:
    """The versions that code when the raters have finished."""
    rng = np.random.default_rng(seed)
    for _ in range(runs):
        subsamples = _replayed(truths, size, policy, rng)
        shares = Run.of([one.cascade for one in subsamples], [1] * len(subsamples))
        left = np.array([size - one.votes for one in subsamples])
        yield Run(left * (shares.coded > 0), left * shares.errors / np.maximum(shares.coded, 1e-9))


def after_history(truth: str, history: int, batch: int, runs: int, *, seed: int = 0) -> Iterator[Run]:
    """History is tested first. Raters then code what a large batch leaves them, and the model is trained again."""
    rng = np.random.default_rng(seed)
    for _ in range(runs):
        [one] = _replayed([truth], history + batch, DEFAULT, rng, history)
        yield Run.of([one.cascade], [history + batch - one.votes])


def cases(runs: int, trained: int = 2000) -> dict[str, Callable[[], Iterator[float]]]:
    """For each run, whether it missed, or the share of its automated subsamples that did."""

    def missed(found: Iterator[Run]) -> Iterator[float]:
        return (run.pool_misses() for run in found)

    def automated(found: Iterator[Run]) -> Iterator[float]:
        return (bool(run.coded.any()) for run in found)

    def false_share(found: Iterator[Run]) -> Iterator[float]:
        return (run.below(DEFAULT.target).sum() / max(np.count_nonzero(run.coded), 1) for run in found)

    def history(pool: Sequence[tuple[str, int, int]], policy: Policy) -> Iterator[Run]:
        return from_history(pool, policy, runs, trained=trained if len(pool) > 1 else runs)

    alone = replace(DEFAULT, floor=0)
    hidden = [("89.9%", 200, 200), *[("99%", 200, 200)] * 9]
    uneven = [("93%", 100, 2000), *[("99%", 200, 200)] * 4]
    return {
        **{
            f"one item, {truth}": lambda truth=truth: missed(history([(truth, 600, 600)], DEFAULT))
            for truth in ("94.9%", "calibrated", "overconfident", "worst where surest")
        },
        "pool, 94.9%": lambda: missed(history([("94.9%", 200, 200)] * 10, SHARED)),
        "pool, calibrated": lambda: missed(history([("calibrated", 200, 200)] * 10, SHARED)),
        "pool without a floor, 94.9%": lambda: missed(history([("94.9%", 30, 30)] * 30, alone)),
        "pool ruled by one large 93% item": lambda: missed(history(uneven, alone)),
        "89.9% hidden among 99%": lambda: (run.below(0.9)[0] for run in history(hidden, SHARED)),
        "100 items at 93%": lambda: automated(history([("93%", 200, 200)] * 100, DEFAULT)),
        "100 items at 93%, floor": lambda: automated(history([("93%", 200, 200)] * 100, SHARED)),
        "false among automated": lambda: false_share(history([("94.9%", 200, 200), ("99%", 200, 200)] * 10, DEFAULT)),
        "from nothing, 94.9%": lambda: missed(from_nothing(["94.9%"], 400, DEFAULT, runs)),
        "from nothing, 94.9% of 1,200": lambda: missed(from_nothing(["94.9%"], 1200, DEFAULT, runs)),
        "from nothing, calibrated": lambda: missed(from_nothing(["calibrated"], 400, DEFAULT, runs)),
        "from nothing, pool at 94.9%": lambda: missed(from_nothing(["94.9%"] * 4, 250, SHARED, runs)),
        "from nothing, pool calibrated": lambda: missed(from_nothing(["calibrated"] * 4, 250, SHARED, runs)),
        "history then a batch, 94.9%": lambda: missed(after_history("94.9%", 200, 400, runs)),
        "history then a batch, calibrated": lambda: missed(after_history("calibrated", 200, 400, runs)),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=500)
    parser.add_argument("--only", default="", help="the cases whose names hold this text")
    options = parser.parse_args()
    with known_models():
        for name, case in cases(options.runs).items():
            if options.only in name:
                print(f"{name}: {np.mean(list(case())):.1%}", flush=True)


if __name__ == "__main__":
    main()
