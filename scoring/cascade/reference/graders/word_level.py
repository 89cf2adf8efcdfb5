"""`word2vec` and `bilstm`: a vector for each word, after stemming and the removal of stop words."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np
import torch
from torch import Tensor, nn

from scoring.cascade.records import Json, Progress
from scoring.cascade.reference.graders.headed import Headed
from scoring.cascade.reference.graders.pairs import Pair, content_words
from scoring.cascade.reference.graders.techniques import import_optional
from scoring.cascade.storage.fingerprints import fingerprint

MAX_WORDS = 75
UNKNOWN, SEPARATOR, FIRST_WORD = range(3)
WORD2VEC_EPOCHS = 20
SPREAD = 0.2


class WordVectors(nn.Embedding):
    def forward(self, steps: Tensor, lengths: Sequence[int]) -> Tensor:
        return super().forward(steps[:, 0])


class Bilstm(Headed):
    """Learns its word vectors together with the head."""

    dimensions = 100

    def describe(self, pairs: Sequence[Pair]) -> Json:
        vocabulary = sorted({word for text in _texts(pairs) for word in text})
        return {"encoders": [], "vocabulary": self.resources.store.put({"words": np.array(vocabulary, np.uint64)})}

    def inputs(self, pairs: Sequence[Pair], progress: Progress) -> list[Tensor]:
        found = []
        for pair in pairs:
            reference, response = (
                [self.ids.get(word, UNKNOWN) for word in _words(text, pair.question.language)]
                for text in (pair.reference, pair.text)
            )
            found.append(torch.tensor([*reference, SEPARATOR, *response])[:, None])
        return found

    def reader(self, width: int) -> tuple[nn.Module, int]:
        vectors = WordVectors(FIRST_WORD + len(self.ids), self.dimensions, padding_idx=UNKNOWN)
        vectors.weight.data *= 0.1
        return vectors, self.dimensions

    @cached_property
    def ids(self) -> dict[int, int]:
        words = self.resources.store.get(self.settings["vocabulary"])["words"].tolist()
        return {word: number for number, word in enumerate(words, FIRST_WORD)}


class Word2vec(Bilstm):
    """Its word vectors are trained on the training texts beforehand, and then stay fixed."""

    dimensions = 200

    def prepare(self, pairs: Sequence[Pair], seed: int) -> None:
        models = import_optional("gensim.models", "word2vec")
        weight = self.network.reader.weight.requires_grad_(False)
        if not self.ids:
            return
        sentences = [[str(word) for word in text] for text in _texts(pairs)]
        trained = models.Word2Vec(
            sentences, vector_size=self.dimensions, sg=1, min_count=1, epochs=WORD2VEC_EPOCHS, workers=1, seed=seed
        )
        vectors = trained.wv[[str(word) for word in self.ids]]
        # Vectors from a small corpus share one large direction, which would hide their differences from the head.
        centred = vectors - vectors.mean(0)
        weight[FIRST_WORD:] = torch.from_numpy(centred * SPREAD / max(float(centred.std()), 1e-6))


def _texts(pairs: Sequence[Pair]) -> list[list[int]]:
    references = dict.fromkeys((text, pair.question.language) for pair in pairs for text in pair.question.references)
    responses = [(pair.text, pair.question.language) for pair in pairs]
    return [_words(text, language) for text, language in [*references, *responses]]


def _words(text: str, language: str) -> list[int]:
    """Hashes, so that a saved model holds no word that a student wrote."""
    return [int.from_bytes(fingerprint(word, 8)) for word in content_words(text, language)[:MAX_WORDS]]
