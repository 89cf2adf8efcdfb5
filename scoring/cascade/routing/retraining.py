"""When human codes call for new training."""

from collections import Counter

from scoring.cascade.records import Reason
from scoring.cascade.reference.training import MIN_EXAMPLES

RETRAIN_GROWTH = 0.1
RETRAIN_STEP = 10
REFERENCE_GROWTH = 0.2
FINE_TUNE_GROWTH = 1.0
FINE_TUNE_VOTES = 100


def should_retrain(trained_on: int, fresh_votes: int, waiting: Counter[str], *, sample_grew: bool) -> bool:
    """Whether the cheap classifiers should train again. `waiting` counts the deferred responses by reason.

    They do when the calibration sample has just been completed, and when the votes have grown by a tenth.
    """
    if sample_grew and not waiting[Reason.CALIBRATION]:
        return True
    return waiting.total() > 0 and fresh_votes >= max(RETRAIN_STEP, RETRAIN_GROWTH * trained_on)


def should_fine_tune(trained_on: int | None, votes: int, *, waiting: int) -> bool:
    """Whether minutes of fine-tuning could still save people work: for the first time, or on twice the votes."""
    if not waiting or votes < FINE_TUNE_VOTES:
        return False
    return trained_on is None or votes >= (1 + FINE_TUNE_GROWTH) * trained_on


def should_train_reference(trained_on: int | None, votes: int) -> bool:
    """For the first time, or when the votes over all items have grown by a fifth."""
    return votes >= MIN_EXAMPLES if trained_on is None else votes > (1 + REFERENCE_GROWTH) * trained_on
