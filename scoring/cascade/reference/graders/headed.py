"""Fitting, predicting, saving and loading, for every technique that feeds the Bi-LSTM head."""

from abc import abstractmethod
from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor, nn

from scoring.cascade.progress import between
from scoring.cascade.records import Json, Progress
from scoring.cascade.reference.graders.network import Network, Schedule, train
from scoring.cascade.reference.graders.pairs import Pair
from scoring.cascade.reference.graders.techniques import Model


class Headed(Model):
    """A technique says what it reads (`describe`, `inputs`) and how that becomes vectors (`reader`)."""

    schedule = Schedule()
    network: Network

    @abstractmethod
    def describe(self, pairs: Sequence[Pair]) -> Json:
        """What stays fixed from training on, such as the encoders or the vocabulary."""

    @abstractmethod
    def inputs(self, pairs: Sequence[Pair], progress: Progress) -> list[Tensor]:
        """For each pair, one row for each step of the sequence: the reference answer's, then the response's."""

    def reader(self, width: int) -> tuple[nn.Module, int]:
        """The module between inputs of that width and the head, and the width of the vectors that it gives."""
        return Unchanged(), width

    def prepare(self, pairs: Sequence[Pair], seed: int) -> None:
        """Sets the reader's starting weights."""

    def fit(self, pairs: Sequence[Pair], targets: np.ndarray, classes: int, seed: int, progress: Progress) -> None:
        self.settings = self.describe(pairs)
        inputs = self.inputs(pairs, between(progress, 0, 0.5))
        self.settings |= {"classes": classes, "width": inputs[0].shape[-1]}
        torch.manual_seed(seed)
        self.network = Network(*self.reader(self.settings["width"]), classes)
        self.prepare(pairs, seed)
        train(self.network, inputs, targets, self.schedule, seed, between(progress, 0.5, 1))

    def predict(self, pairs: Sequence[Pair], progress: Progress) -> np.ndarray:
        return self.network.predict(self.inputs(pairs, progress))

    def weights(self) -> dict[str, np.ndarray]:
        return {name: weight.cpu().numpy() for name, weight in self.network.state_dict().items()}

    def restore(self, settings: Json, weights: dict[str, np.ndarray]) -> None:
        self.settings = settings
        self.network = Network(*self.reader(settings["width"]), settings["classes"])
        self.network.load_state_dict({name: torch.tensor(array) for name, array in weights.items()})


class Unchanged(nn.Module):
    """The reader for inputs that are already the vectors."""

    def forward(self, steps: Tensor, lengths: Sequence[int]) -> Tensor:
        return steps
