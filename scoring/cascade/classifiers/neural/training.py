"""The fine-tuning loop, with the settings of Zehner et al. (2025)."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import torch
from torch.nn import functional
from transformers import get_cosine_schedule_with_warmup

from scoring.cascade.classifiers.neural.classifier import Classifier
from scoring.cascade.classifiers.neural.deltas import compress
from scoring.cascade.classifiers.neural.early_stopping import stop_early
from scoring.cascade.classifiers.tuning_settings import TuningSettings
from scoring.cascade.records import Progress
from scoring.cascade.storage.encoder import Encoder
from scoring.cascade.storage.hardware import device

PASS_TOKENS = 1536
"""A batch with more tokens goes through in several passes, which bounds memory and gives the same gradient."""

KEPT_TOKENS = 100_000
"""The frozen layers give the same output in every epoch. It is kept for a training set of up to this many tokens."""


@dataclass(frozen=True)
class Labelled:
    """Tokenised texts and the index of each one's code."""

    tokens: Sequence[Sequence[int]]
    labels: np.ndarray


@dataclass(frozen=True)
class Trained:
    """The compressed weights of the best epoch, and each epoch's Brier score on the validation slice."""

    arrays: dict[str, np.ndarray]
    frozen_layers: int
    errors: list[float]


def train(
    encoder: Encoder,
    training: Labelled,
    validation: Labelled,
    classes: int,
    settings: TuningSettings,
    seed: int,
    progress: Progress,
) -> Trained:
    """Trains until `patience` epochs in a row bring no gain. Reports, and can be cancelled, at every step."""
    torch.manual_seed(seed)
    shuffler = np.random.default_rng(seed)
    frozen_layers = int(encoder.model.config.num_hidden_layers * settings.frozen_share)
    classifier = Classifier(encoder, classes, frozen_layers).requires_grad_(True).train()
    # The weights are noisy from step to step, so their running mean over about half an epoch is validated and kept.
    averaged = Classifier(encoder, classes, frozen_layers).requires_grad_(False)
    averaged.load_state_dict(classifier.state_dict())
    optimiser = torch.optim.AdamW(classifier.parameters(), settings.learning_rate, weight_decay=0.0, fused=True)
    steps = math.ceil(len(training.tokens) / settings.batch_size)
    total = steps * settings.epochs
    schedule = get_cosine_schedule_with_warmup(optimiser, int(total * settings.warm_up), total)

    kept: dict[int, torch.Tensor] = {}
    keeps = sum(map(len, training.tokens)) <= KEPT_TOKENS

    def run_epoch(epoch: int) -> float:
        for step, batch in enumerate(np.array_split(shuffler.permutation(len(training.tokens)), steps)):
            progress((epoch * steps + step) / total, f"Fine-tuning, epoch {epoch + 1} of at most {settings.epochs}")
            _add_gradient(classifier, training, batch, kept if keeps else {})
            optimiser.step()
            schedule.step()
            optimiser.zero_grad()
            for mean, weight in zip(averaged.parameters(), classifier.parameters(), strict=True):
                mean.lerp_(weight.detach(), min(1.0, 2 / steps))
        # The Brier score, unlike cross-entropy, is not dominated by the few responses that a rater miscoded.
        misses = averaged.probabilities(validation.tokens) - np.eye(classes)[validation.labels]
        return float((misses**2).sum(1).mean())

    best, errors = stop_early(map(run_epoch, range(settings.epochs)), lambda: compress(averaged), settings.patience)
    return Trained(best, frozen_layers, errors)


def _add_gradient(classifier: Classifier, training: Labelled, batch: np.ndarray, kept: dict[int, torch.Tensor]) -> None:
    by_length = sorted(batch.tolist(), key=lambda row: len(training.tokens[row]))
    pass_of = np.cumsum([len(training.tokens[row]) for row in by_length]) // PASS_TOKENS
    for rows in np.split(np.array(by_length), np.flatnonzero(np.diff(pass_of)) + 1):
        if new := [row for row in rows if row not in kept]:
            kept.update(zip(new, classifier.lower([training.tokens[row] for row in new]), strict=True))
        logits = classifier([kept[row] for row in rows])
        labels = torch.from_numpy(training.labels[rows]).to(device())
        (functional.cross_entropy(logits, labels, reduction="sum") / len(batch)).backward()
