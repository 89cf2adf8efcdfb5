"""What other thresholds would have given, and the way that responses took through the components."""

from collections.abc import Sequence
from functools import partial

import numpy as np

from scoring.cascade.records import COMPONENTS, Json, Policy, Source
from scoring.studies.evaluate.subsample import SubsampleResult

POINTS = 100
MIN_CODED = 20
"""Agreement over fewer responses is too noisy to draw."""


def curves(results: Sequence[SubsampleResult], policy: Policy) -> dict[str, list[tuple[float, float]]]:
    """For each classifier, (effort reduction, agreement) as one threshold for all subsamples falls, after FLM."""
    total = sum(len(result.written) for result in results)
    found = {}
    for name in dict.fromkeys(name for result in results for name in result.alone):
        matched, ranked = [], []
        for result in results:
            for position, outcome in enumerate(result.written):
                agrees = partial(policy.agrees, result.question.scores, outcome.row.code)
                if outcome.verdict.source == Source.FLM:
                    matched.append(agrees(outcome.verdict.code))
                elif name in result.alone:
                    code, confidence = result.alone[name][position]
                    ranked.append((confidence, agrees(code)))
        if points := _curve(matched, ranked, total):
            found[name] = points
    return found


def _curve(matched: list[bool], ranked: list[tuple[float, bool]], total: int) -> list[tuple[float, float]]:
    """`matched` says which of FLM's codes agree, and `ranked` which of the classifier's, with their confidence."""
    if len(matched) + len(ranked) < MIN_CODED:
        return []
    confidence, agrees = np.reshape(sorted(ranked, reverse=True), (-1, 2)).T
    right = np.append(matched, agrees)
    # A threshold cannot separate responses of equal confidence.
    counts = len(matched) + np.append(0, np.flatnonzero(np.diff(confidence, append=-1)) + 1)
    counts = counts[counts >= MIN_CODED]
    counts = np.unique(counts[np.linspace(0, len(counts) - 1, POINTS).round().astype(int)])
    return list(zip((counts / total).tolist(), (right.cumsum()[counts - 1] / counts).tolist(), strict=True))


def flow(results: Sequence[SubsampleResult], policy: Policy) -> dict[str, Json]:
    """For each component, how many responses reached it, how many it coded, and why it passed the others on."""
    steps = {
        name.value: dict.fromkeys(("reached", "coded", "not_in_use", "unusual", "unsure"), 0)
        for name in COMPONENTS
        if name in policy.components
    }
    for result in results:
        for outcome in result.written:
            for name, counts in steps.items():
                counts["reached"] += 1
                if outcome.verdict.source == name:
                    counts["coded"] += 1
                    break
                if name not in result.in_use:
                    counts["not_in_use"] += 1
                else:
                    counts["unusual" if name != Source.FLM and outcome.verdict.evidence.get("guard") else "unsure"] += 1
    return steps
