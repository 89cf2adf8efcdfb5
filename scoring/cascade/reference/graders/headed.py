"""Fitting, predicting, saving and loading, for every technique that feeds the Bi-LSTM head."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Self

import numpy as np
import torch
from torch import Tensor, nn

from scoring.cascade.progress import between, in_chunks
from scoring.cascade.records import Json, Progress
from scoring.cascade.reference.graders.network import Network, Schedule, train
from scoring.cascade.reference.graders.pairs import Pair
from scoring.cascade.storage.resources import Resources

PREDICTED_TOGETHER = 1024


class Headed(ABC):
    """A technique says what it reads (`describe`, `inputs`) and how that becomes vectors (`reader`)."""

    schedule = Schedule()
    network: Network

    def __init__(self, settings: Json, resources: Resources) -> None:
        self.settings = settings
        self.resources = resources

    @classmethod
    @abstractmethod
    def describe(cls, pairs: Sequence[Pair], resources: Resources) -> Json:
        """What stays fixed from training on, such as the encoders or the vocabulary."""

    @abstractmethod
    def inputs(self, pairs: Sequence[Pair], progress: Progress) -> list[Tensor]:
        """For each pair, one row for each step of the sequence: the reference answer's, then the response's."""

    @abstractmethod
    def reader(self, width: int) -> tuple[nn.Module, int]:
        """The module between inputs of that width and the head, and the width of the vectors that it gives."""

    def prepare(self, pairs: Sequence[Pair], seed: int) -> None:  # noqa: B027 (most have nothing to prepare)
        """Sets the reader's starting weights."""

    @classmethod
    def fit(
        cls,
        pairs: Sequence[Pair],
        targets: np.ndarray,
        classes: int,
        resources: Resources,
        seed: int,
        progress: Progress,
    ) -> Self:
        model = cls(cls.describe(pairs, resources), resources)
        inputs = model.inputs(pairs, between(progress, 0, 0.5))
        model.settings |= {"classes": classes, "width": inputs[0].shape[-1]}
        torch.manual_seed(seed)
        model.network = Network(*model.reader(model.settings["width"]), classes)
        model.prepare(pairs, seed)
        train(model.network, inputs, targets, cls.schedule, seed, between(progress, 0.5, 1))
        return model

    def predict(self, pairs: Sequence[Pair], progress: Progress) -> np.ndarray:
        chunks = in_chunks(pairs, PREDICTED_TOGETHER, progress, "Grading")
        return np.concatenate([self.network.predict(self.inputs(chunk, within)) for chunk, within in chunks])

    def save(self) -> Json:
        arrays = {name: weight.cpu().numpy() for name, weight in self.network.state_dict().items()}
        return self.settings | {"weights": self.resources.store.put(arrays)}

    @classmethod
    def load(cls, saved: Json, resources: Resources) -> Self:
        model = cls(saved, resources)
        arrays = resources.store.get(saved["weights"])
        model.network = Network(*model.reader(saved["width"]), saved["classes"])
        model.network.load_state_dict({name: torch.tensor(array) for name, array in arrays.items()})
        return model


class Unchanged(nn.Module):
    """The reader for inputs that are already the vectors."""

    def forward(self, steps: Tensor, lengths: Sequence[int]) -> Tensor:
        return steps
