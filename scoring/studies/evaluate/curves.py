"""What other thresholds would have given, and the way that responses took through the components."""

from collections.abc import Sequence

import numpy as np

from scoring.cascade.records import COMPONENTS, Json, Policy, Source
from scoring.studies.evaluate.trial import Trial

POINTS = 100
FEWEST_CODED = 20
"""Agreement over fewer responses jumps about too much to draw."""


def curves(trials: Sequence[Trial], policy: Policy) -> dict[str, list[tuple[float, float]]]:
    """For each classifier, (effort reduction, agreement) as one threshold for all subsamples falls, after FLM."""
    total = sum(len(trial.written) for trial in trials)
    found = {}
    for name in dict.fromkeys(name for trial in trials for name in trial.alone):
        ranked = []
        for trial in trials:
            for position, outcome in enumerate(trial.written):
                if outcome.verdict.source == Source.FLM:
                    code, confidence = outcome.verdict.code, 2.0
                elif name in trial.alone:
                    code, confidence = trial.alone[name][position]
                else:
                    continue
                ranked.append((confidence, policy.agrees(trial.question.scores, outcome.row.code, code)))
        if points := _curve(ranked, total):
            found[name] = points
    return found


def _curve(ranked: list[tuple[float, bool]], total: int) -> list[tuple[float, float]]:
    if len(ranked) < FEWEST_CODED:
        return []
    confidence, right = np.array(sorted(ranked, reverse=True)).T
    # A threshold cannot part responses of equal confidence.
    counts = np.flatnonzero(np.diff(confidence, append=-1)) + 1
    counts = counts[counts >= FEWEST_CODED]
    counts = np.unique(counts[np.linspace(0, len(counts) - 1, POINTS).round().astype(int)])
    return list(zip((counts / total).tolist(), (right.cumsum()[counts - 1] / counts).tolist(), strict=True))


def flow(trials: Sequence[Trial], policy: Policy) -> dict[str, Json]:
    """For each component, how many responses reached it, how many it coded, and why it passed the others on."""
    steps = {
        name.value: dict.fromkeys(("reached", "coded", "not_in_use", "unusual", "unsure"), 0)
        for name in COMPONENTS
        if name in policy.components
    }
    for trial in trials:
        for outcome in trial.written:
            for name, counts in steps.items():
                counts["reached"] += 1
                if outcome.verdict.source == name:
                    counts["coded"] += 1
                    break
                if name not in trial.in_use:
                    counts["not_in_use"] += 1
                else:
                    counts["unusual" if name != Source.FLM and outcome.verdict.evidence.get("guard") else "unsure"] += 1
    return steps
