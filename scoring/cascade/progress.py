"""Divides a run's progress among its steps."""

from scoring.cascade.records import Progress


def between(progress: Progress, start: float, end: float, prefix: str = "") -> Progress:
    """A callback for one step, whose own share from 0 to 1 covers the whole run's from `start` to `end`."""

    def report(share: float, message: str) -> None:
        progress(start + (end - start) * share, f"{prefix}: {message}" if prefix else message)

    return report
