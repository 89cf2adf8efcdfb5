"""Sorts an item's answers into a few themes by meaning."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array
from sklearn.cluster import KMeans
from sklearn.preprocessing import normalize

from scoring.cascade.classifiers.kernels.ngrams import character_ngrams
from scoring.cascade.matching.normaliser import normalise_context
from scoring.cascade.records import Answer

MOST_THEMES = 16
SPELLING_COLUMNS = 1024


@dataclass(frozen=True)
class Themes:
    """A row for each answer."""

    numbers: np.ndarray
    typicality: np.ndarray
    """Its cosine with the middle of its theme."""
    closeness: np.ndarray | None
    """Its cosine with the nearest reference answer."""


def themes_of(answers: Sequence[Answer], vectors: np.ndarray, references: np.ndarray) -> Themes:
    """By k-means on the vectors' directions. Answers that explain different selections are kept apart."""
    directions = normalize(vectors)
    contexts = [normalise_context(answer.context) for answer in answers]
    common = [context for context, _count in Counter(contexts).most_common(MOST_THEMES)]
    points = np.hstack([directions, np.array(contexts)[:, None] == np.array(common)]).astype(np.float32)
    count = min(max(round((len(set(answers)) / 2) ** 0.5), 2), MOST_THEMES, len(np.unique(points, axis=0)))
    numbers = KMeans(count, n_init=4, random_state=0).fit_predict(points)
    middles = normalize([directions[numbers == number].sum(axis=0) for number in range(count)])
    closeness = (directions @ normalize(references).T).max(axis=1) if len(references) else None
    return Themes(numbers, (directions * middles[numbers]).sum(axis=1), closeness)


def spelling_vectors(texts: Sequence[str], language: str) -> np.ndarray:
    """For a site without a sentence model: each text's character n-grams, hashed into few columns."""
    grams = character_ngrams(texts, language)
    folded = (grams.data, grams.indices % SPELLING_COLUMNS, grams.indptr)
    return csr_array(folded, shape=(len(texts), SPELLING_COLUMNS)).toarray()
