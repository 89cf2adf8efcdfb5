"""Stores a fine-tuned classifier as its difference from the base model, at two bits a weight.

Fine-tuning moves each weight very little, and the moves within a row are close to normally distributed, so four
levels and a scale for each row keep most of them. Biases, norms and the head are stored as they are.
"""

from collections.abc import Iterator, Mapping

import numpy as np
import torch

from scoring.cascade.classifiers.neural.classifier import Classifier

LEVELS = np.array([-1.510, -0.4528, 0.4528, 1.510], np.float32)
EDGE = 0.9816
"""With `LEVELS`, the four-level quantiser of least squared error for a standard normal variable (Lloyd-Max)."""

SHIFTS = np.array([0, 2, 4, 6], np.uint8)
LEVELS_OF_BYTE = LEVELS[(np.arange(256)[:, None] >> SHIFTS) & 3]


def compress(classifier: Classifier) -> dict[str, np.ndarray]:
    arrays = {}
    for name, weight, base in _weights(classifier):
        if base is None:
            arrays[name] = weight.cpu().numpy().copy()
            continue
        delta = (weight - base).cpu().numpy()
        edge = EDGE * delta.std(axis=1, keepdims=True)
        level = (delta > -edge).astype(np.uint8) + (delta > 0) + (delta > edge)
        quads = level.reshape(len(level), -1, 4)
        arrays[name] = quads[..., 0] | quads[..., 1] << 2 | quads[..., 2] << 4 | quads[..., 3] << 6
        # This scale keeps each row's whole length along the true move. Least squares would shorten it by an eighth.
        along = np.einsum("ij,ij->i", delta, _levels(arrays[name]))
        arrays[f"{name}.scale"] = np.einsum("ij,ij->i", delta, delta) / np.maximum(along, 1e-30)
    return arrays


def restore(classifier: Classifier, arrays: Mapping[str, np.ndarray]) -> None:
    """Sets the classifier's weights to those that `compress` described."""
    for name, weight, base in _weights(classifier):
        if base is None:
            weight.copy_(torch.tensor(arrays[name]))
        else:
            weight.copy_(torch.from_numpy(_levels(arrays[name]) * arrays[f"{name}.scale"][:, None])).add_(base)


def _levels(packed: np.ndarray) -> np.ndarray:
    return LEVELS_OF_BYTE.take(packed, axis=0).reshape(len(packed), -1)


def _weights(classifier: Classifier) -> Iterator[tuple[str, torch.Tensor, torch.Tensor | None]]:
    """Each parameter, with the base model's counterpart if it is stored as a difference."""
    base_layers = classifier.encoder.model.encoder.layer[classifier.frozen_layers :]
    bases = {f"layers.{name}": base for name, base in base_layers.named_parameters()}
    for name, weight in classifier.named_parameters():
        is_quantised = weight.dim() == 2 and weight.shape[1] % 4 == 0
        yield name, weight.detach(), bases.get(name) if is_quantised else None
