"""Which character and word n-grams each text holds, as hashed sets, and how much two such sets overlap.

Saved models hold these hashes: a change to them needs a new `FORMAT` in each component that saves them.
"""

import unicodedata
from collections.abc import Iterable, Sequence
from itertools import pairwise

import numpy as np
from scipy.sparse import csr_array

from scoring.cascade.languages import base_language
from scoring.cascade.matching.normaliser import words
from scoring.cascade.storage.fingerprints import checksum

BITS = 22
MAX_CHARACTERS = 3000
MULTIPLIER = np.uint64(0x9E3779B97F4A7C15)

SYLLABIC_LANGUAGES = ("zh", "yue", "ja", "ko")
"""One of their characters says as much as several letters."""


def character_ngrams(texts: Sequence[str], language: str) -> csr_array:
    """A row of ones for each text. The n-grams run across words, and so keep some of their order."""
    shortest, longest = (1, 3) if base_language(language) in SYLLABIC_LANGUAGES else (2, 6)
    rows = []
    for text in texts:
        plain = " ".join(unicodedata.normalize("NFC", text[:MAX_CHARACTERS].casefold()).split())
        points = np.frombuffer(f" {plain} ".encode("utf-32-le", "surrogatepass"), "<u4").astype(np.uint64)
        hashes = [(points + np.uint64(1)) * MULTIPLIER]
        for size in range(1, longest):
            hashes.append((hashes[-1][:-1] ^ points[size:]) * MULTIPLIER)
        rows.append(np.concatenate(hashes[shortest - 1 :]) >> np.uint64(64 - BITS))
    return _sets(rows)


def word_ngrams(texts: Sequence[str], language: str) -> csr_array:
    """A row of ones for each text: its words, and its pairs of neighbouring words."""
    split = (words(text[:MAX_CHARACTERS], language) or [""] for text in texts)
    return hashed_sets([*single, *map(" ".join, pairwise(single))] for single in split)


def hashed_sets(rows: Iterable[Iterable[str]]) -> csr_array:
    """A row of ones for each collection of strings."""
    return _sets([np.array([checksum(gram) >> (32 - BITS) for gram in row]) for row in rows])


class Overlap:
    """The cosine of any sets with these. Common n-grams, which are nearly all the work, go through a dense product."""

    def __init__(self, sets: csr_array) -> None:
        columns, counts = np.unique(sets.indices, return_counts=True)
        is_common = counts > max(8, sets.shape[0] // 25)
        self._common, self._rare = columns[is_common], columns[~is_common]
        unit = _unit_length(sets)
        self._dense = unit[:, self._common].toarray().T
        self._sparse = unit[:, self._rare].T.tocsr()

    def cosines(self, sets: csr_array) -> np.ndarray:
        unit = _unit_length(sets)
        return unit[:, self._common].toarray() @ self._dense + (unit[:, self._rare] @ self._sparse).toarray()


def _sets(rows: Sequence[np.ndarray]) -> csr_array:
    ordered = [np.sort(row.astype(np.int32)) for row in rows]
    distinct = [row[np.concatenate(([True], row[1:] != row[:-1]))] if len(row) else row for row in ordered]
    return ones_at(np.concatenate(distinct), np.cumsum([0, *map(len, distinct)], dtype=np.int32))


def ones_at(hashes: np.ndarray, starts: np.ndarray) -> csr_array:
    return csr_array((np.ones(len(hashes), np.float32), hashes, starts), shape=(len(starts) - 1, 2**BITS))


def _unit_length(sets: csr_array) -> csr_array:
    sizes = np.diff(sets.indptr)
    return csr_array((np.repeat(sizes**-0.5, sizes).astype(np.float32), sets.indices, sets.indptr), shape=sets.shape)
