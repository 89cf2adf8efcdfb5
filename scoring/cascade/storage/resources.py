"""Where a cascade keeps its files, and which pretrained models it builds on."""

import os
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from scoring.cascade.records import Answer, Progress, no_progress
from scoring.cascade.storage.grader_settings import GraderSettings
from scoring.cascade.storage.pretrained import Pretrained, locate_sentence_model
from scoring.cascade.storage.store import GRACE_SECONDS, ModelStore
from scoring.cascade.storage.vectors import VectorCache

TRANSFORMER_MODEL = "FacebookAI/xlm-roberta-base"
SENTENCE_MODEL = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
MAX_GRADED_CHARACTERS = 4000
"""No encoder reads further, and a very long text would slow a reference grader's other features."""


def with_context(answer: Answer) -> str:
    """The text that an encoder reads: the selection, if any, then its explanation."""
    return f"{answer.context}: {answer.text}" if answer.context else answer.text


@dataclass(frozen=True)
class Resources:
    """A folder for models and vectors, and two pretrained models, each a hub name or a local folder."""

    folder: Path
    transformer_model: str = TRANSFORMER_MODEL
    sentence_model: str = SENTENCE_MODEL
    graders: GraderSettings = field(default_factory=GraderSettings)

    @property
    def store(self) -> ModelStore:
        return ModelStore(Path(self.folder) / "models")

    @property
    def vectors(self) -> VectorCache:
        return VectorCache(Path(os.environ.get("OMETHI_VECTORS") or Path(self.folder) / "vectors"))

    def embed(self, model: Pretrained | str, texts: Sequence[str], progress: Progress = no_progress) -> np.ndarray:
        """A float32 row for each text, not normalised. A name is a sentence model's. Raises `ModelUnavailable`."""
        found = locate_sentence_model(model) if isinstance(model, str) else model

        def compute(missing: Sequence[str]) -> np.ndarray:
            from scoring.cascade.storage.sentences import vectors_of

            return vectors_of(found, missing)

        return self.vectors.fetch(found.space, texts, compute, progress, "Embedding responses")

    def prune(self, keep: Collection[str], *, grace_seconds: float = GRACE_SECONDS) -> set[str]:
        """Deletes the model files not in `keep`, with the predictions cached for them. Returns their names."""
        deleted = self.store.prune(keep, grace_seconds=grace_seconds)
        for name in deleted:
            self.vectors.drop(Path(name).stem)
        return deleted

    def forget(self, answers: Iterable[Answer]) -> None:
        """Erases all that the cache holds on these answers, also under the part that a reference grader reads."""
        texts = {text for answer in answers for text in (answer.text, with_context(answer))}
        self.vectors.forget(texts | {text[:MAX_GRADED_CHARACTERS] for text in texts})
