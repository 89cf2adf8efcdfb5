"""The settings of fine-tuning."""

from dataclasses import dataclass


@dataclass(frozen=True)
class TuningSettings:
    """The first four are those of Zehner et al. (2025)."""

    batch_size: int = 32
    learning_rate: float = 5e-5
    epochs: int = 10
    patience: int = 3
    warm_up: float = 0.1
    """The share of the steps over which the learning rate rises."""
    frozen_share: float = 0.5
    """The share of the layers, from the bottom, that stay as pretrained, as do the embeddings."""
