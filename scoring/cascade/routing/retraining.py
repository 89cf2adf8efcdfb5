"""When human codes call for new training."""

RETRAIN_GROWTH = 0.2
RETRAIN_STEP = 10
FINE_TUNE_GROWTH = 1.0
FINE_TUNE_VOTES = 100


def should_retrain(trained_on: int, votes: int, *, waiting: int, sample: int = 0, sample_wanted: int = 0) -> bool:
    """Whether the cheap classifiers should train again while `waiting` responses are deferred.

    They do when the votes have grown by a fifth, and when the calibration sample that the live version asked for is
    complete.
    """
    if not waiting or votes <= trained_on:
        return False
    return 0 < sample_wanted <= sample or votes - trained_on >= max(RETRAIN_STEP, RETRAIN_GROWTH * trained_on)


def should_fine_tune(trained_on: int | None, votes: int, *, waiting: int) -> bool:
    """Whether minutes of fine-tuning could still save people work: for the first time, or on twice the votes."""
    if not waiting or votes < FINE_TUNE_VOTES:
        return False
    return trained_on is None or votes >= (1 + FINE_TUNE_GROWTH) * trained_on
