"""What `hybrid` reads from a pair: meaning, entailment, wording, and how these meet the reference answer's."""

from collections.abc import Callable, Sequence, Set
from dataclasses import dataclass
from functools import lru_cache
from itertools import groupby
from math import log1p

import numpy as np
from scipy.sparse import csr_array, vstack

from scoring.cascade.classifiers.kernels.columns import Columns
from scoring.cascade.classifiers.kernels.ngrams import character_ngrams, hashed_sets, word_ngrams
from scoring.cascade.matching.trigrams import trigrams
from scoring.cascade.progress import between
from scoring.cascade.records import Progress
from scoring.cascade.reference.graders.entailment import entailment_vectors
from scoring.cascade.reference.graders.pairs import Pair, content_words
from scoring.cascade.storage.fingerprints import fingerprint
from scoring.cascade.storage.pretrained import Pretrained
from scoring.cascade.storage.resources import Resources


@dataclass(frozen=True)
class PairFeatures(Columns):
    """A row for each pair. Without an entailment model, `entailment` has no columns."""

    items: np.ndarray
    meaning: np.ndarray
    difference: np.ndarray
    """The response's sentence vector less the reference answer's."""
    entailment: np.ndarray
    closeness: np.ndarray
    """A dozen figures that mean the same in every item, and so carry over to an item without history."""
    characters: csr_array
    words: csr_array
    stems: csr_array

    @classmethod
    def of(
        cls,
        pairs: Sequence[Pair],
        sentence: Pretrained,
        entailment: Pretrained | None,
        resources: Resources,
        progress: Progress,
    ) -> "PairFeatures":
        texts, references = [pair.text for pair in pairs], [pair.reference for pair in pairs]
        everything = [*texts, *references, *(pair.question.stem for pair in pairs)]
        vectors = resources.embed(sentence, everything, between(progress, 0, 0.5))
        response, reference, stem = np.split(_unit(vectors), 3)
        entailed = np.zeros((len(pairs), 0))
        if entailment:
            entailed = entailment_vectors(entailment, texts, references, resources, between(progress, 0.5, 1))
        # What a response shares with the question earns nothing, so it is also compared with that taken out.
        own, wanted = (_unit(one - _cosines(one, stem)[:, None] * stem) for one in (response, reference))
        cosines = [_cosines(response, reference), _cosines(response, stem), _cosines(own, wanted)]
        items = [repr((pair.question.item, pair.question.language)) for pair in pairs]
        return cls(
            np.array([int.from_bytes(fingerprint(item, 8)) for item in items], np.uint64),
            response.astype(np.float16),
            (response - reference).astype(np.float16),
            entailed.astype(np.float16),
            np.column_stack([[_overlaps(pair) for pair in pairs], *cosines]).astype(np.float32),
            *(_by_language(read, pairs) for read in (character_ngrams, word_ngrams, _stems)),
        )


def _overlaps(pair: Pair) -> list[float]:
    texts = (pair.text, pair.reference, pair.question.stem)
    own, wanted, asked = (_stem_set(text, pair.question.language) for text in texts)
    own_letters, wanted_letters, asked_letters = map(trigrams, texts)
    return [
        _covered(wanted, own),
        _covered(own, wanted),
        _covered(wanted - asked, own),
        _covered(own, asked),
        _covered(wanted_letters, own_letters),
        _covered(own_letters, wanted_letters),
        _covered(wanted_letters - asked_letters, own_letters),
        log1p(len(pair.text)),
        log1p(len(pair.text)) - log1p(len(pair.reference)),
    ]


def _covered(whole: Set[str], by: Set[str]) -> float:
    return len(whole & by) / max(len(whole), 1)


@lru_cache(maxsize=8192)
def _stem_set(text: str, language: str) -> frozenset[str]:
    return frozenset(content_words(text, language))


def _stems(texts: Sequence[str], language: str) -> csr_array:
    return hashed_sets(_stem_set(text, language) for text in texts)


def _by_language(read: Callable[[Sequence[str], str], csr_array], pairs: Sequence[Pair]) -> csr_array:
    runs = groupby(pairs, key=lambda pair: pair.question.language)
    return vstack([read([pair.text for pair in run], language) for language, run in runs], format="csr")


def _cosines(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    return np.einsum("ij,ij->i", first, second)


def _unit(vectors: np.ndarray) -> np.ndarray:
    """Scales to length 1, except a vector so short that it is only rounding error."""
    return vectors / np.maximum(np.linalg.norm(vectors, axis=1, keepdims=True), 1e-3)
