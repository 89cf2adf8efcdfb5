"""The techniques by name, what each one's model offers, and which encoders serve a language."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from importlib import import_module
from pkgutil import resolve_name
from types import ModuleType

import numpy as np

from scoring.cascade.languages import base_language
from scoring.cascade.records import Json, Progress
from scoring.cascade.reference.graders.pairs import Pair
from scoring.cascade.storage.resources import Resources
from scoring.errors import ModelUnavailable, OmethiError


class Model(ABC):
    """A technique's model. With `classes` 0 it predicts a share of full credit, otherwise a class's index."""

    predicted_together = 1024
    settings: Json
    """Under `encoders`, the pretrained models that it builds on; under `warnings`, if present, what it had to omit."""

    def __init__(self, resources: Resources) -> None:
        self.resources = resources

    @abstractmethod
    def fit(self, pairs: Sequence[Pair], targets: np.ndarray, classes: int, seed: int, progress: Progress) -> None: ...

    @abstractmethod
    def predict(self, pairs: Sequence[Pair], progress: Progress) -> np.ndarray:
        """A row for each pair: the probability of each class, or one column with the share of credit."""

    @abstractmethod
    def weights(self) -> dict[str, np.ndarray]: ...

    @abstractmethod
    def restore(self, settings: Json, weights: dict[str, np.ndarray]) -> None:
        """Takes the place of `fit` for a saved model."""


@dataclass(frozen=True)
class Technique:
    description: str
    model_class: str
    """Imported only when asked for, since most need torch."""

    def new_model(self, resources: Resources) -> Model:
        return resolve_name(f"{__package__}.{self.model_class}")(resources)


TECHNIQUES = {
    "word2vec": Technique("Word2vec vectors trained on the coded responses", "word_level:Word2vec"),
    "bilstm": Technique("Word vectors learned together with the head", "word_level:Bilstm"),
    "bert": Technique("BERT's token vectors, frozen", "token_level:Bert"),
    "bert-finetuned": Technique("BERT, its upper layers fine-tuned with the head", "token_level:FineTunedBert"),
    "sbert": Technique("A sentence encoder's vector for each text", "text_level:Sbert"),
    "openai": Technique("An embeddings service's vector for each text", "text_level:OpenAi"),
    "hybrid": Technique("Kernels over sentence vectors, entailment and wording", "hybrid:Hybrid"),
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
