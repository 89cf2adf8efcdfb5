"""Agreement, fairness and intervals, as pure functions.

An undefined figure is None, never NaN. A pair that holds a None is left out, so pass None for a missing code.
"""

from scoring.measures.agreement import cohen_kappa, confusion_matrix, exact_agreement, krippendorff_alpha, qwk
from scoring.measures.fairness import Criterion, SubgroupDifference, mean_shift, screen, smd, subgroup_differences
from scoring.measures.intervals import (
    Estimate,
    Interval,
    WeightedMean,
    bootstrap,
    bootstrap_each,
    lower_bound,
    proportion,
    weighted_mean,
)
from scoring.measures.prediction import classification_measures, regression_measures
from scoring.measures.true_scores import prmse, rater_error_variance

__all__ = [
    "Criterion",
    "Estimate",
    "Interval",
    "SubgroupDifference",
    "WeightedMean",
    "bootstrap",
    "bootstrap_each",
    "classification_measures",
    "cohen_kappa",
    "confusion_matrix",
    "exact_agreement",
    "krippendorff_alpha",
    "lower_bound",
    "mean_shift",
    "prmse",
    "proportion",
    "qwk",
    "rater_error_variance",
    "regression_measures",
    "screen",
    "smd",
    "subgroup_differences",
    "weighted_mean",
]
