"""What a learner gives back for the test rows of one fold."""

from dataclasses import dataclass, replace

import numpy as np

from convolens.core.arrays import Array, divide


@dataclass(frozen=True)
class Estimates:
    """A value for each test row.

    Attributes
    ----------
    estimate
        What the model predicts: a number, or the probability of a yes. For classes, this and the next two have a last
        axis with a value for each class.
    base_rate
        What it would predict knowing nothing of the row.
    score
        What folds are pooled on. Leaving a person out shifts the base rate against them, so the score is without it.
    """

    estimate: Array
    base_rate: Array
    score: Array

    @staticmethod
    def around(estimate: Array, base_rate: float) -> "Estimates":
        return Estimates(estimate, np.full(len(estimate), base_rate), estimate - base_rate)


@dataclass(frozen=True)
class FoldResult(Estimates):
    """Estimates with their explanation: `base_value` and a row of `shap` add up to that row's estimate.

    For classes, they add up to that of the predicted class.

    For a model that is linear in the log-odds, `shap_factor` is what brought each row's SHAP values from that scale
    to the estimate's. For any other model it is NaN.
    """

    base_value: Array
    shap_factor: Array
    shap: Array

    @classmethod
    def explained(
        cls, estimate: Array, base_rate: float, base_value: float, shap: Array, shap_factor: Array | float = np.nan
    ) -> "FoldResult":
        rows = len(estimate)
        return cls(
            estimate=estimate,
            base_rate=np.full(rows, base_rate),
            score=estimate - base_rate,
            base_value=np.full(rows, base_value),
            shap_factor=np.full(rows, shap_factor),
            shap=shap,
        )

    def as_probabilities(self) -> "FoldResult":
        """With estimates past 0 or 1 brought back to there, and their SHAP values shrunk to match."""
        estimate = self.estimate.clip(0, 1)
        base_value = self.base_value.clip(0, 1)
        factor = divide(estimate - base_value, self.estimate - self.base_value, 1)
        return replace(self, estimate=estimate, base_value=base_value, shap=self.shap * factor[:, None])

    @classmethod
    def from_base_rate(cls, base_rate: float, test: Array) -> "FoldResult":
        """For a fold in which there was nothing to learn."""
        return cls.explained(np.full(len(test), base_rate), base_rate, base_rate, np.zeros(test.shape))
