"""Logistic slopes for a yes/no outcome whose rows are correlated.

They solve generalised estimating equations in which each row counts as it does in the linear mixed model. So they are
population averages, and for independent rows they are those of ordinary logistic regression.
"""

from dataclasses import dataclass

import numpy as np
from scipy.special import expit

from convolens.core.arrays import Array, divide
from convolens.core.inference.effects.mixed_model import MixedModel
from convolens.core.learners.numerics import COVARIATE_PENALTY, LARGEST_STEP, NEWTON_STEPS, logistic_regression

SLOPE_PENALTY = 0.05  # Keeps a slope finite where a behaviour separates the answers.
TOLERANCE = 1e-4


@dataclass(frozen=True)
class LogisticSlopes:
    """Each behaviour's log odds ratio, and how many times its standard error is that of the linear slope."""

    slope: Array
    error_ratio: Array


def logistic_slopes(model: MixedModel, answers: Array, behaviours: Array, whitened: Array) -> LogisticSlopes:
    """A regression for each behaviour, with the model's covariates.

    Parameters
    ----------
    model
    answers
        0 or 1 for each row.
    behaviours, whitened : array, row x behaviour
        With gaps, and as `MixedModel.whitened_with_gaps` gives them.
    """
    equations = _Equations(model, answers, behaviours, whitened)
    without_behaviour = logistic_regression(model.fixed, answers, equations.penalty[:-1]).coefficients
    coefficients = np.tile(np.r_[without_behaviour, 0], (behaviours.shape[1], 1))
    for _ in range(NEWTON_STEPS):
        probability = equations.probability(coefficients)
        variance = probability * (1 - probability) * equations.observed
        inverse = np.linalg.inv(equations.derivative(variance))
        step = (inverse @ equations.value(coefficients, probability)[..., None])[..., 0]
        size = np.abs(step).max(axis=1, keepdims=True)
        coefficients += step / np.maximum(size / LARGEST_STEP, 1)
        if size.max() < TOLERANCE:
            break

    # Both slopes are weighted sums of the rows. Their variances are compared as if those were independent.
    influence = equations.fixed_weights @ inverse[:, -1, :-1].T + equations.weights * inverse[:, -1, -1]
    linear_influence = equations.weights * divide(1, (equations.weights * equations.values).sum(axis=0))
    mean_variance = divide(variance.sum(axis=0), equations.observed.sum(axis=0))
    squared_ratio = divide((influence**2 * variance).sum(axis=0), (linear_influence**2).sum(axis=0) * mean_variance)
    return LogisticSlopes(coefficients[:, -1], np.sqrt(squared_ratio))


class _Equations:
    """For each behaviour, weighted sums of the residuals. Its coefficients are the covariates' and then its own."""

    def __init__(self, model: MixedModel, answers: Array, behaviours: Array, whitened: Array) -> None:
        self.answers = answers[:, None]
        self.fixed = model.fixed
        self.observed = ~np.isnan(behaviours)
        self.values = np.nan_to_num(behaviours)
        scale = 1 + model.components.ratios.sum()  # Makes the weights those of a correlation matrix.
        self.fixed_weights = scale * model.weights(model.whitening.whiten(model.fixed))
        self.weights = scale * model.weights(whitened) * self.observed
        self.fixed_products = (self.fixed_weights[:, :, None] * self.fixed[:, None, :]).reshape(len(answers), -1)
        self.penalty = np.r_[1e-6, np.full(self.fixed.shape[1] - 1, COVARIATE_PENALTY), SLOPE_PENALTY]

    def probability(self, coefficients: Array) -> Array:
        """Row x behaviour."""
        return expit(self.fixed @ coefficients[:, :-1].T + self.values * coefficients[:, -1])

    def value(self, coefficients: Array, probability: Array) -> Array:
        """Behaviour x equation. It is zero at the solution."""
        residual = (self.answers - probability) * self.observed
        sums = np.column_stack([residual.T @ self.fixed_weights, (residual * self.weights).sum(axis=0)])
        return sums - self.penalty * coefficients

    def derivative(self, variance: Array) -> Array:
        """Behaviour x equation x coefficient, with the sign reversed."""
        n_fixed = self.fixed.shape[1]
        by_slope = variance * self.values
        derivative = np.empty((variance.shape[1], n_fixed + 1, n_fixed + 1))
        derivative[:, :-1, :-1] = (variance.T @ self.fixed_products).reshape(-1, n_fixed, n_fixed)
        derivative[:, :-1, -1] = by_slope.T @ self.fixed_weights
        derivative[:, -1, :-1] = (variance * self.weights).T @ self.fixed
        derivative[:, -1, -1] = (by_slope * self.weights).sum(axis=0)
        return derivative + np.diag(self.penalty)
