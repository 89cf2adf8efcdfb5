"""Agreement, fairness and intervals, as pure functions.

An undefined figure is None, never NaN. A pair that holds a None is left out, so pass None for a missing code.
"""

from scoring.measures.agreement import cohen_kappa, exact_agreement, krippendorff_alpha, qwk
from scoring.measures.fairness import mean_shift, smd
from scoring.measures.intervals import Estimate, bootstrap, lower_bound, proportion
from scoring.measures.true_scores import prmse

__all__ = [
    "Estimate",
    "bootstrap",
    "cohen_kappa",
    "exact_agreement",
    "krippendorff_alpha",
    "lower_bound",
    "mean_shift",
    "prmse",
    "proportion",
    "qwk",
    "smd",
]
