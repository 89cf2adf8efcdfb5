"""Chooses the answers that a coder sees together. It needs no model but their sentence vectors."""

from collections.abc import Sequence

import numpy as np

from scoring.cascade.classifiers.kernels.similarity import Features, Kernel
from scoring.cascade.records import Answer

PAGE_SIZE = 8
RIDGE = 0.3


def similarities(answers: Sequence[Answer], language: str, vectors: np.ndarray) -> np.ndarray:
    """Of each answer with each, as the SVM sees them. Where `vectors` has no columns, by their wording alone."""
    features = Features.of(answers, language, vectors)
    return Kernel(features)(features)


def next_page(similar: np.ndarray, codes: Sequence[str | None]) -> list[int]:
    """Positions of answers whose code is None, and that are likely to get the same one.

    Until two codes have been given, they are close to each other and far from what is coded. After that they are
    the surest answers of the code that is predicted most often.
    """
    waiting = np.flatnonzero([code is None for code in codes])
    coded = np.flatnonzero([code is not None for code in codes])
    given = [code for code in codes if code is not None]
    if len(set(given)) < 2 or not len(waiting):
        return waiting[_neighbourhood(similar[np.ix_(waiting, waiting)], similar[np.ix_(waiting, coded)])].tolist()
    targets = (np.array(given)[:, None] == np.unique(given)).astype(float)
    base = targets.mean(axis=0)
    weights = np.linalg.solve(similar[np.ix_(coded, coded)] + RIDGE * np.eye(len(coded)), targets - base)
    chances = base + similar[np.ix_(waiting, coded)] @ weights
    commonest = np.bincount(chances.argmax(axis=1)).argmax()
    lead = chances[:, commonest] - np.delete(chances, commonest, axis=1).max(axis=1)
    return waiting[np.argsort(-lead, kind="stable")[:PAGE_SIZE]].tolist()


def _neighbourhood(among: np.ndarray, to_coded: np.ndarray) -> np.ndarray:
    if not len(among):
        return np.zeros(0, int)
    nearest = np.argsort(-among, axis=1, kind="stable")[:, :PAGE_SIZE]
    density = np.take_along_axis(among, nearest, axis=1).mean(axis=1)
    return nearest[np.argmax(density - to_coded.max(axis=1, initial=0))]
