"""Removing covariates inside one fold, by what they explain in its training rows."""

from dataclasses import dataclass

import numpy as np

from convolens.core.arrays import Array
from convolens.core.learners.numerics import COVARIATE_PENALTY, logistic_regression
from convolens.core.study.covariate_basis import NEGLIGIBLE, residuals
from convolens.core.study.graph import Fold

ROUNDING_NOISE = 1e-4  # Of a feature's spread.


@dataclass(frozen=True)
class Adjustment:
    """The covariates of the training and the test rows, centred on the former."""

    train: Array
    test: Array

    @classmethod
    def for_fold(cls, covariates: Array, fold: Fold) -> "Adjustment | None":
        """None if no covariate varies in the training rows. Nothing is extrapolated beyond their range."""
        train = covariates[fold.train]
        varies = np.ptp(train, axis=0) > 0
        if not varies.any():
            return None
        test = covariates[fold.test].clip(train.min(axis=0), train.max(axis=0))
        centre = train.mean(axis=0)
        return cls((train - centre)[:, varies], (test - centre)[:, varies])

    def features(self, train: Array, test: Array) -> tuple[Array, Array]:
        """Both tables, row x feature, as residuals. A feature that the covariates explain in full becomes 0."""
        centre = train.mean(axis=0, dtype=float).astype(train.dtype)
        train = train - centre
        slopes = np.linalg.pinv(self.train, NEGLIGIBLE).astype(train.dtype) @ train
        train_residuals = train - self.train.astype(train.dtype) @ slopes
        test_residuals = test - centre - self.test.astype(train.dtype) @ slopes
        is_left = np.ptp(train_residuals, axis=0) > ROUNDING_NOISE * np.ptp(train, axis=0)
        return train_residuals * is_left, test_residuals * is_left

    @property
    def prediction_weights(self) -> Array:
        """Test row x training row: the weights with which least squares predicts any feature of the test rows."""
        return 1 / len(self.train) + self.test @ np.linalg.pinv(self.train, NEGLIGIBLE)

    def numbers(self, labels: Array) -> Array:
        """Version x training row: the labels' residuals around their mean."""
        return residuals(labels.T, self.train).T + labels.mean(axis=1, keepdims=True)

    def answers(self, labels: Array) -> Array:
        """The same for labels of 0 and 1, from a logistic regression."""
        design = np.column_stack([np.ones(len(self.train)), self.train])
        penalty = np.r_[NEGLIGIBLE, np.full(self.train.shape[1], COVARIATE_PENALTY)]
        left = labels - logistic_regression(design, labels, penalty).probability
        varies = np.ptp(labels, axis=1, keepdims=True)
        return varies * (left - left.mean(axis=1, keepdims=True)) + labels.mean(axis=1, keepdims=True)
