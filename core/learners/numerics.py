"""Standardising and small regressions, which the learners, the topic models and the odds ratios share."""

from dataclasses import dataclass

import numpy as np
from scipy.special import expit

from convolens.core.arrays import Array, divide

NEWTON_STEPS = 30
LARGEST_STEP = 2
TOLERANCE = 1e-7
COVARIATE_PENALTY = 0.1  # Keeps a slope finite where a covariate separates the answers.


@dataclass(frozen=True)
class Scaler:
    """Turns each column into z-scores by the training rows. A column that is constant there becomes 0."""

    mean: Array
    inverse_spread: Array

    @classmethod
    def from_training(cls, train: Array) -> "Scaler":
        train = train.astype(float)
        varies = np.ptp(train, axis=0) > 0
        return cls(train.mean(axis=0), divide(varies, train.std(axis=0), 0))

    def transform(self, values: Array) -> Array:
        return (values.astype(float) - self.mean) * self.inverse_spread


def standardize(train: Array, test: Array) -> tuple[Array, Array]:
    """Both tables, row x feature, as z-scores by the training rows."""
    scaler = Scaler.from_training(train)
    return scaler.transform(train), scaler.transform(test)


@dataclass(frozen=True)
class LogisticFit:
    """The `coefficients`, and each row's `probability` of a yes."""

    coefficients: Array
    probability: Array


def logistic_regression(
    design: Array, labels: Array, penalty: Array, offset: float = 0.0, row_weights: Array | float = 1.0
) -> LogisticFit:
    """Many small ridge-penalised logistic regressions at once, by Newton's method.

    Parameters
    ----------
    design : array, ... x row x column
    labels : array of 0 and 1, ... x row
        Any leading axes, here or in `design`, number the regressions.
    penalty : array
        For each column, the weight of half its squared coefficient.
    offset : float
        Is added to every row's log-odds.
    row_weights : array like `labels`, optional
        How much each row counts.
    """
    coefficients = np.zeros(design.shape[-1])
    for _ in range(NEWTON_STEPS):
        probability = expit(offset + (design @ coefficients[..., None])[..., 0])
        weight = row_weights * probability * (1 - probability) + 1e-9
        information = (design * weight[..., None]).swapaxes(-1, -2) @ design + np.diag(penalty)
        error = row_weights * (labels - probability)
        gradient = (error[..., None, :] @ design)[..., 0, :] - penalty * coefficients
        step = np.linalg.solve(information, gradient[..., None])[..., 0]
        size = np.abs(step).max(axis=-1, keepdims=True)
        coefficients = coefficients + step / np.maximum(size / LARGEST_STEP, 1)
        if size.max() < TOLERANCE:
            break
    return LogisticFit(coefficients, np.broadcast_to(probability, (*step.shape[:-1], labels.shape[-1])))
