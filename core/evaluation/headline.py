"""The one figure to quote: what the permutation test saw, beside what permuted outcomes score."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.special import stdtrit

from convolens.core.arrays import Array
from convolens.core.evaluation.verdict import ALPHA, PermutationTest

RANGES = {"roc_auc": (0.0, 1.0), "spearman_r": (-1.0, 1.0)}


@dataclass(frozen=True)
class Headline:
    """A `metric`'s value with its 95% interval, and its mean over the permuted outcomes."""

    metric: str
    value: float
    low: float
    high: float
    chance: float

    def as_row(self) -> pd.DataFrame:
        """In the form of any other metric."""
        return pd.DataFrame([{"metric": self.metric, "value": self.value, "low": self.low, "high": self.high}])

    @classmethod
    def unknown(cls, metric: str, chance: float) -> "Headline":
        """For a study that can say nothing."""
        return cls(metric, chance, *RANGES[metric], chance)

    @classmethod
    def from_test(cls, metric: str, test: PermutationTest) -> "Headline":
        """The interval reaches the chance level unless the test, before any adjustment, is passed."""
        headline = cls.from_null(metric, test.observed, test.null)
        if test.p_value <= ALPHA:
            return headline
        chance = headline.chance
        return cls(metric, headline.value, min(headline.low, chance), max(headline.high, chance), chance)

    @classmethod
    def from_null(cls, metric: str, value: float, null: Array) -> "Headline":
        """The interval is as wide as refits on permuted outcomes vary, which resampled predictions would not show.

        It is symmetric on the arcsine scale, so it narrows toward the ends of the metric's range and stays inside.
        """
        lowest, highest = RANGES[metric]
        half_range = (highest - lowest) / 2
        angles = np.arcsin(((np.append(value, null) - lowest) / half_range - 1).clip(-1, 1))
        spread = angles[1:].std(ddof=1) * np.sqrt(1 + 1 / len(null))
        margin = stdtrit(len(null) - 1, 0.975) * spread
        ends = (angles[0] + np.array([-margin, margin])).clip(-np.pi / 2, np.pi / 2)
        low, high = lowest + half_range * (np.sin(ends) + 1)
        return cls(metric, float(value), float(min(low, value)), float(max(high, value)), float(null.mean()))
