"""Whether the main topic model beats a control.

Held-out scores are not independent, since the folds train on each other's conversations. So the difference between two
models is not judged by resampling their scores, but by how much it varies when both are refitted to the same permuted
topics. As for the headline, that is done on the arcsine scale, where an AUC varies about equally at every level.
"""

from dataclasses import dataclass

import numpy as np
from scipy.special import stdtr, stdtrit

from convolens.core.evaluation.headline import from_arcsine, to_arcsine
from convolens.core.evaluation.verdict import ALPHA, PermutationTest

METRIC = "roc_auc"
SMALLEST_SPREAD = 1e-9


@dataclass(frozen=True)
class ControlComparison:
    """The main model's AUC less that of a `control`, with its 95% interval and a one-sided p-value."""

    control: str
    difference: float
    low: float
    high: float
    p_value: float

    @property
    def is_beaten(self) -> bool:
        return self.p_value <= ALPHA


def compare_with_control(control: str, main_test: PermutationTest, control_test: PermutationTest) -> ControlComparison:
    """Both tests must have numbered their permutations alike. Those that both of them ran are used."""
    shared = min(len(main_test.null), len(control_test.null))
    null_leads = to_arcsine(METRIC, main_test.null[:shared]) - to_arcsine(METRIC, control_test.null[:shared])
    spread = max(null_leads.std(ddof=1), SMALLEST_SPREAD)
    main_angle, control_angle = to_arcsine(METRIC, np.array([main_test.observed, control_test.observed]))
    lead = main_angle - control_angle

    margin = stdtrit(shared - 1, 0.975) * spread
    half_leads = (lead + np.array([-margin, margin])) / 2
    middle = (main_angle + control_angle) / 2
    low, high = from_arcsine(METRIC, middle + half_leads) - from_arcsine(METRIC, middle - half_leads)
    return ControlComparison(
        control=control,
        difference=float(main_test.observed - control_test.observed),
        low=float(low),
        high=float(high),
        p_value=float(stdtr(shared - 1, -lead / spread)),
    )
