"""`sbert` and `openai`: one vector for each text, so the head reads a sequence of two."""

from abc import abstractmethod
from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor, nn

from scoring.cascade.records import Json, Progress
from scoring.cascade.reference.graders.embeddings_client import allowed_service, embed
from scoring.cascade.reference.graders.headed import Headed
from scoring.cascade.reference.graders.pairs import Pair
from scoring.cascade.reference.graders.techniques import encoders_for
from scoring.cascade.storage.pretrained import locate_saved, locate_sentence_model
from scoring.errors import ModelUnavailable

LENGTH = 8.0
"""Encoders differ in the length of their vectors. At length 1 the head learns too slowly for 20 epochs."""


class TextLevel(Headed):
    @abstractmethod
    def vectors(self, texts: Sequence[str], progress: Progress) -> np.ndarray: ...

    def inputs(self, pairs: Sequence[Pair], progress: Progress) -> list[Tensor]:
        vectors = self.vectors([text for pair in pairs for text in (pair.reference, pair.text)], progress)
        return list((LENGTH * nn.functional.normalize(torch.from_numpy(vectors))).split(2))


class Sbert(TextLevel):
    def describe(self, pairs: Sequence[Pair]) -> Json:
        languages = sorted({pair.question.language for pair in pairs})
        encoder = locate_sentence_model(encoders_for(languages, self.resources).sentence)
        return {"languages": languages, "encoders": [encoder.to_json()]}

    def vectors(self, texts: Sequence[str], progress: Progress) -> np.ndarray:
        configured = encoders_for(self.settings["languages"], self.resources).sentence
        return self.resources.embed(locate_saved(self.settings["encoders"][0], configured), texts, progress)


class OpenAi(TextLevel):
    """The service is always today's setting: a saved model carries neither an address nor a permission."""

    def describe(self, pairs: Sequence[Pair]) -> Json:
        return {"encoders": [{"name": allowed_service(self.resources).model}]}

    def vectors(self, texts: Sequence[str], progress: Progress) -> np.ndarray:
        trained_on = self.settings["encoders"][0]["name"]
        changed = ModelUnavailable(
            f"The embeddings service no longer gives the vectors of '{trained_on}' that this model was trained on. "
            "Train it again."
        )
        if allowed_service(self.resources).model != trained_on:
            raise changed
        vectors = embed(texts, self.resources, progress)
        if vectors.shape[1] != self.settings.get("width", vectors.shape[1]):
            raise changed
        return vectors
