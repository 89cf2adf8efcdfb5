"""The techniques by name, what each one's model offers, and which encoders serve a language."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from importlib import import_module
from types import ModuleType
from typing import Protocol, Self

import numpy as np

from scoring.cascade.languages import base_language
from scoring.cascade.records import Json, Progress
from scoring.cascade.reference.graders.pairs import Pair
from scoring.cascade.storage.resources import Resources
from scoring.errors import ModelUnavailable, OmethiError


class Model(Protocol):
    """A technique's trained model. With `classes` 0 it predicts a share of full credit, otherwise a class's index."""

    settings: Json
    """Under `encoders`, the pretrained models that it builds on; under `warnings`, if present, what it had to omit."""

    @classmethod
    def fit(
        cls,
        pairs: Sequence[Pair],
        targets: np.ndarray,
        classes: int,
        resources: Resources,
        seed: int,
        progress: Progress,
    ) -> Self: ...

    def predict(self, pairs: Sequence[Pair], progress: Progress) -> np.ndarray:
        """A row for each pair: the probability of each class, or one column with the share of credit."""

    def save(self) -> Json:
        """Writes its arrays to the store."""

    @classmethod
    def load(cls, saved: Json, resources: Resources) -> Self: ...


@dataclass(frozen=True)
class Technique:
    description: str
    module: str
    class_name: str

    def model_class(self) -> type[Model]:
        return getattr(import_module(f"{__package__}.{self.module}"), self.class_name)


TECHNIQUES = {
    "word2vec": Technique("Word2vec vectors trained on the coded responses", "word_level", "Word2vec"),
    "bilstm": Technique("Word vectors learned together with the head", "word_level", "Bilstm"),
    "bert": Technique("BERT's token vectors, frozen", "token_level", "Bert"),
    "bert-finetuned": Technique("BERT, its upper layers fine-tuned with the head", "token_level", "FineTunedBert"),
    "sbert": Technique("A sentence encoder's vector for each text", "text_level", "Sbert"),
    "openai": Technique("An embeddings service's vector for each text", "text_level", "OpenAi"),
    "hybrid": Technique("Kernels over sentence vectors, entailment and wording", "hybrid", "Hybrid"),
}
LOCAL_TECHNIQUES = tuple(name for name in TECHNIQUES if name != "openai")
"""Those that send no text anywhere."""


def technique_named(name: str) -> Technique:
    if name not in TECHNIQUES:
        raise OmethiError(f"There is no technique '{name}'. Choose from {', '.join(TECHNIQUES)}.")
    return TECHNIQUES[name]


@dataclass(frozen=True)
class Encoders:
    """Model names. Without an entailment model, that name is empty."""

    bert: str
    sentence: str
    entailment: str


def encoders_for(languages: Iterable[str], resources: Resources) -> Encoders:
    """The English models if all texts are English, and otherwise the multilingual ones."""
    if {base_language(language) for language in set(languages)} != {"en"}:
        return Encoders(resources.transformer_model, resources.sentence_model, "")
    english = resources.graders
    return Encoders(
        english.english_bert_model or resources.transformer_model,
        english.english_sentence_model or resources.sentence_model,
        english.english_entailment_model,
    )


def import_optional(module: str, technique: str) -> ModuleType:
    try:
        return import_module(module)
    except ImportError as error:
        raise ModelUnavailable(
            f"The technique {technique} needs a package that is not installed. Run: pip install {module.split('.')[0]}"
        ) from error
