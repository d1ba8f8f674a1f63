"""Behaviours and outcomes as z-scores that no single value dominates."""

import numpy as np

from convolens.core.arrays import Array, divide, mean_present, outlier_fences
from convolens.core.inference.effects.constants import FENCE
from convolens.core.study.outcomes import FEWEST_OF_A_CLASS, FEWEST_ROWS

ROUNDING = 1e-9  # Averaging a constant leaves noise of about this share of it.


def z_scores(values: Array) -> Array:
    """Each column, with its outliers moved in to the fences, in standard deviations from its mean. Gaps stay gaps."""
    clipped = values.clip(*outlier_fences(values, FENCE))
    centred = clipped - mean_present(clipped)
    count = (~np.isnan(values)).sum(axis=0)
    return centred * divide(1, np.sqrt(divide(np.nansum(centred**2, axis=0), (count - 1).clip(min=0))))


def testable_z_scores(behaviours: Array) -> Array:
    """As `z_scores`, with only gaps for a behaviour with too few values, or too few that differ from the median."""
    is_known = ~np.isnan(behaviours)
    count = is_known.sum(axis=0)
    median = np.take_along_axis(np.sort(behaviours, axis=0), count[None] // 2, axis=0)
    unusual = (np.abs(behaviours - median) > ROUNDING * np.abs(median)).sum(axis=0)
    is_testable = (count >= min(FEWEST_ROWS, len(behaviours))) & (unusual >= FEWEST_OF_A_CLASS)
    return np.where(is_testable, z_scores(behaviours), np.nan)
