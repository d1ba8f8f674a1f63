"""The one figure to quote: what the permutation test saw, beside what permuted outcomes score."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.special import stdtrit

from convolens.core.arrays import Array
from convolens.core.evaluation.verdict import ALPHA, PermutationTest

RANGES = {"roc_auc": (0.0, 1.0), "spearman_r": (-1.0, 1.0)}
NARROWEST_INTERVAL = 1e-9


def to_arcsine(metric: str, values: Array) -> Array:
    """The values on the scale where the metric varies about equally at every level."""
    lowest, highest = RANGES[metric]
    return np.arcsin((2 * (values - lowest) / (highest - lowest) - 1).clip(-1, 1))


def from_arcsine(metric: str, angles: Array) -> Array:
    """The inverse. An angle past either end gives that end of the metric's range."""
    lowest, highest = RANGES[metric]
    return lowest + (highest - lowest) / 2 * (np.sin(angles.clip(-np.pi / 2, np.pi / 2)) + 1)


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

    def without_false_certainty(self) -> "Headline":
        """An interval of no width means that no permutation scored differently, so nothing is known of the spread."""
        if self.high - self.low > NARROWEST_INTERVAL:
            return self
        return Headline(self.metric, self.value, *RANGES[self.metric], self.chance)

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
        angles = to_arcsine(metric, np.append(value, null))
        spread = angles[1:].std(ddof=1) * np.sqrt(1 + 1 / len(null))
        margin = stdtrit(len(null) - 1, 0.975) * spread
        low, high = from_arcsine(metric, angles[0] + np.array([-margin, margin]))
        return cls(metric, float(value), float(min(low, value)), float(max(high, value)), float(null.mean()))
