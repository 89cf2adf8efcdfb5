"""Early stopping: train while the validation error falls, and keep the best epoch's weights."""

import math
from collections.abc import Callable, Iterable
from typing import TypeVar

from scoring.errors import OmethiError

Weights = TypeVar("Weights")


def stop_early(epochs: Iterable[float], snapshot: Callable[[], Weights], patience: int) -> tuple[Weights, list[float]]:
    """`epochs` trains an epoch for each error that it yields. Returns the best epoch's snapshot, and all the errors."""
    errors: list[float] = []
    for error in epochs:
        if not math.isfinite(error):
            raise OmethiError("Training diverged. Check that the pretrained model's files are intact.")
        errors.append(error)
        since_best = len(errors) - 1 - errors.index(min(errors))
        if since_best == 0:
            best = snapshot()
        elif since_best >= patience:
            break
    return best, errors
