"""The Bi-LSTM head of Odumuyiwa et al. (2025) and its training loop, which the paper's six techniques share."""

import copy
import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional
from torch.nn.utils.rnn import pad_sequence

from scoring.cascade.classifiers.neural.early_stopping import stop_early
from scoring.cascade.records import Progress
from scoring.cascade.storage.hardware import device

UNITS = 64
DROPOUT = 0.3
BATCH_SIZE = 32
LEARNING_RATE = 1e-3
VALIDATION_SHARE = 0.1
BATCHES_SORTED_TOGETHER = 16
"""Texts of like length share a batch, which spares padding. Sorting within windows keeps the batches random."""


@dataclass(frozen=True)
class Schedule:
    epochs: int = 20
    patience: int = 3
    reader_rate: float = LEARNING_RATE
    decays: bool = False
    """Whether the rate rises over the first tenth of the steps and then falls to zero."""


class Network(nn.Module):
    """`reader` turns each input into a sequence of vectors of the given width. With 0 classes it is a regressor."""

    def __init__(self, reader: nn.Module, width: int, classes: int) -> None:
        super().__init__()
        self.reader = reader
        self.classes = classes
        # Two plain LSTMs over padded rows equal one over packed rows, and only they get the CPU's fused kernel.
        self.forwards = nn.LSTM(width, UNITS, batch_first=True)
        self.backwards = nn.LSTM(width, UNITS, batch_first=True)
        self.output = nn.Sequential(nn.Dropout(DROPOUT), nn.Linear(4 * UNITS, classes or 1))
        self.to(device())

    def forward(self, inputs: Sequence[Tensor]) -> Tensor:
        """Logits, or one column with the share of credit."""
        lengths = torch.tensor([len(one) for one in inputs], device=device())
        sequences = self.reader(torch.cat(list(inputs)).to(device()), lengths.tolist()).float().split(lengths.tolist())
        ahead = self.forwards(pad_sequence(list(sequences), batch_first=True))[0]
        behind = self.backwards(pad_sequence([one.flip(0) for one in sequences], batch_first=True))[0]
        states = torch.cat([ahead, behind], dim=2)
        padding = (torch.arange(states.shape[1], device=device()) >= lengths[:, None])[..., None]
        mean = states.masked_fill(padding, 0).sum(1) / lengths[:, None]
        outputs = self.output(torch.cat([mean, states.masked_fill(padding, -torch.inf).amax(1)], dim=1))
        return outputs if self.classes else outputs.relu()

    def predict(self, inputs: Sequence[Tensor]) -> np.ndarray:
        self.eval()
        found = np.zeros((len(inputs), self.classes or 1))
        order = np.argsort([len(one) for one in inputs], kind="stable")
        with torch.no_grad():
            for rows in _batches(order):
                outputs = self([inputs[row] for row in rows]).cpu().double()
                found[rows] = (outputs.softmax(1) if self.classes else outputs).numpy()
        return found


def train(
    network: Network, inputs: Sequence[Tensor], targets: np.ndarray, schedule: Schedule, seed: int, progress: Progress
) -> None:
    """Leaves the network at the epoch with the least squared error on a tenth of the rows, which it holds out."""
    shuffler = np.random.default_rng(seed)
    validation, training = np.split(shuffler.permutation(len(inputs)), [math.ceil(VALIDATION_SHARE * len(inputs))])
    wanted = np.eye(network.classes)[targets] if network.classes else targets[:, None]
    if not network.classes:
        # A ReLU output that starts below zero would never learn.
        nn.init.zeros_(network.output[1].weight)
        nn.init.constant_(network.output[1].bias, max(float(targets.mean()), 0.01))
    head = [weight for name, weight in network.named_parameters() if not name.startswith("reader.")]
    reader = [weight for weight in network.reader.parameters() if weight.requires_grad]
    optimiser = torch.optim.Adam(
        [{"params": head}, {"params": reader, "lr": schedule.reader_rate}], LEARNING_RATE, fused=True
    )
    total = schedule.epochs * math.ceil(len(training) / BATCH_SIZE)
    rate = torch.optim.lr_scheduler.LambdaLR(
        optimiser, lambda step: min(10 * (step + 1) / total, (1 - step / total) / 0.9) if schedule.decays else 1
    )

    def run_epoch(epoch: int) -> float:
        network.train()
        for rows in _shuffled_batches(training, inputs, shuffler):
            progress(rate.last_epoch / total, f"Training, epoch {epoch + 1} of at most {schedule.epochs}")
            outputs = network([inputs[row] for row in rows])
            loss = functional.cross_entropy if network.classes else functional.mse_loss
            loss(outputs, torch.tensor(wanted[rows], dtype=torch.float32, device=device())).backward()
            optimiser.step()
            rate.step()
            optimiser.zero_grad()
        return float(((network.predict([inputs[row] for row in validation]) - wanted[validation]) ** 2).mean())

    epochs = map(run_epoch, range(schedule.epochs))
    best, _ = stop_early(epochs, lambda: copy.deepcopy(network.state_dict()), schedule.patience)
    network.load_state_dict(best)


def _shuffled_batches(rows: np.ndarray, inputs: Sequence[Tensor], shuffler: np.random.Generator) -> list[np.ndarray]:
    batches = [
        batch
        for window in _batches(shuffler.permutation(rows), BATCH_SIZE * BATCHES_SORTED_TOGETHER)
        for batch in _batches(window[np.argsort([len(inputs[row]) for row in window], kind="stable")])
    ]
    return [batches[position] for position in shuffler.permutation(len(batches))]


def _batches(rows: np.ndarray, size: int = BATCH_SIZE) -> Iterator[np.ndarray]:
    return (rows[start : start + size] for start in range(0, len(rows), size))
