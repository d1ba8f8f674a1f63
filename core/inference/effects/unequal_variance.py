"""By how much a slope varies more than the mixed model says.

The model takes every whitened row to vary alike, and on its own. That fails where patients vary more in a behaviour
than controls do, where longer conversations have more of every count, or where each person drifts over their sessions.
"""

import numpy as np

from convolens.core.arrays import Array, divide
from convolens.core.inference.effects.sums import summing_matrix

FEWEST_UNITS = 8
FEWEST_ROWS_A_UNIT = 3  # On average.
LARGEST_LEVERAGE = 0.75


class UnequalVariance:
    """For one model.

    Parameters
    ----------
    residuals : array, row x dimension
        Whitened.
    fixed : array, row x column
        The intercept and the covariates.
    unit : array, optional
        The person of each row, if people recur.
    """

    def __init__(self, residuals: Array, fixed: Array, unit: Array | None) -> None:
        self.residuals = residuals
        squares = (residuals**2).mean(axis=1)
        self.squares = squares / squares.mean()
        self.expected_squares = fixed @ np.linalg.lstsq(fixed, self.squares)[0]
        rows = np.arange(len(residuals))
        groupings = [rows]
        if unit is not None and FEWEST_UNITS <= unit.max() + 1 <= len(rows) / FEWEST_ROWS_A_UNIT:
            groupings.append(unit)
        self.summings = [summing_matrix(grouping) for grouping in groupings]

    def ratio(self, whitened: Array, slope: Array, observed: Array | None) -> Array:
        """For each behaviour, the largest of these estimates, and at least 1.

        They go by the variance that the covariates predict, by that of the rows that have the behaviour, and by the
        sandwich estimates over rows and over people.
        """
        leverage = divide(whitened**2, (whitened**2).sum(axis=0), 0)
        ratios = [np.ones(len(slope)), self.expected_squares @ leverage]
        if observed is not None:
            ratios.append(divide(self.squares @ observed, observed.sum(axis=0), 1))
        is_tested = whitened.any(axis=0)
        if is_tested.any():
            terms = self._terms(whitened[:, is_tested], slope[is_tested])
            for summing in self.summings:
                ratios.append(np.ones(len(slope)))
                ratios[-1][is_tested] = _moderated_sandwich(summing @ terms, summing @ leverage[:, is_tested])
        return np.max(ratios, axis=0)

    def _terms(self, whitened: Array, slope: Array) -> Array:
        """Row x behaviour: each row's part in the slope's error. Under the model, their squares add up to about 1."""
        size = np.linalg.norm(slope, axis=1)
        direction = divide(slope, size[:, None], slope.shape[1] ** -0.5)
        unexplained = self.residuals @ direction.T - whitened * size
        degrees = len(whitened) - 1
        return (
            whitened
            * unexplained
            * divide(1, np.sqrt((whitened**2).sum(axis=0) * (unexplained**2).sum(axis=0) / degrees), 0)
        )


def _moderated_sandwich(terms: Array, leverage: Array) -> Array:
    """The sandwich's ratio to the model's variance, from unit x behaviour.

    One behaviour's ratio is noisy, and to take it as it is would cost power where the model holds. So, by empirical
    Bayes, each is drawn towards the behaviours' mean, and that towards 1, as far as noise explains their distances.
    """
    squares = terms**2 / (1 - leverage.clip(max=LARGEST_LEVERAGE))
    ratios = squares.sum(axis=0)
    noise = ((squares - ratios * leverage) ** 2).sum(axis=0).mean()
    mean_ratio = 1 + _shrunk(ratios.mean(keepdims=True) - 1, noise / len(ratios))
    return mean_ratio + _shrunk(ratios - ratios.mean(), noise)


def _shrunk(distances: Array, noise_variance: float) -> Array:
    """By the share of their mean square that is not noise."""
    return distances * (1 - divide(noise_variance, (distances**2).mean(), 1)).clip(min=0)
