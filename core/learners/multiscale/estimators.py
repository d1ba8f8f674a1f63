"""The multiscale model as scikit-learn estimators."""

from typing import Self

import numpy as np
from scipy.special import expit, logit
from scipy.stats import rankdata
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
from sklearn.model_selection import KFold
from sklearn.utils.validation import check_is_fitted, validate_data

from convolens.core.arrays import Array, divide
from convolens.core.learners.multiscale.shapes import PRIORS, ShapedRows, Shapes, clipped_z_scores
from convolens.core.learners.numerics import Scaler, logistic_regression
from convolens.core.study.folds import block_folds
from convolens.core.study.graph import ConversationGraph, Fold

INNER_FOLDS = 6
AUC_NOISE = 0.03  # Inner AUCs are noisy, so a prior about this close to the best still has weight.
SMALLEST_SLOPE = 0.05  # A slope a little above 0 keeps the ranking.


class _MultiscaleModel(BaseEstimator):
    """A linear model with a sparse prior over each behaviour's shapes in time.

    Parameters
    ----------
    behaviours : array of int, optional
        A number for each feature, shared by one behaviour's intervals. By default each feature stands alone.
    random_state : int
        Seeds the inner folds.

    Attributes
    ----------
    coef_, intercept_
        The estimate, or the log-odds of the second class, from the features' clipped z-scores.
    weights_, centre_
        The same score, before it is calibrated.
    """

    def __init__(self, behaviours: Array | None = None, random_state: int = 0) -> None:
        self.behaviours = behaviours
        self.random_state = random_state

    def _fit_score(self, X: Array, labels: Array, graph: ConversationGraph | None) -> Array:
        """Find the weights, and return each row's score from the inner folds that held it out."""
        shapes = Shapes.from_behaviours(np.arange(X.shape[1]) if self.behaviours is None else self.behaviours)
        self.scaler_ = Scaler.from_training(X)
        z_scores = clipped_z_scores(self.scaler_, X)
        shaped = shapes.transform(z_scores)
        if graph is None:
            people = []
            inner_folds = [Fold(*rows) for rows in KFold(min(INNER_FOLDS, len(X))).split(X)]
        else:
            people = [graph.person, graph.partner]
            inner_folds = block_folds(graph, INNER_FOLDS, self.random_state)

        scores = _held_out_scores(shapes, shaped, labels, people, inner_folds)
        prior_weights = _prior_weights(scores, labels)
        self.weights_ = shapes.basis.T @ (ShapedRows(shaped, people).candidates(shapes, labels) @ prior_weights)
        self.centre_ = z_scores.mean(axis=0) @ self.weights_
        return scores @ prior_weights

    def _calibrate(self, slope: float, at_centre: float) -> None:
        self.coef_ = slope * self.weights_
        self.intercept_ = at_centre - slope * self.centre_

    def _linear_predictor(self, X: Array) -> Array:
        check_is_fitted(self)
        X = validate_data(self, X, reset=False)
        return clipped_z_scores(self.scaler_, X) @ self.coef_ + self.intercept_


class MultiscaleClassifier(ClassifierMixin, _MultiscaleModel):
    """The multiscale model of two classes."""

    def fit(self, X: Array, y: Array, graph: ConversationGraph | None = None) -> Self:
        """`graph` says who met whom in these rows. Without it, they are taken to be independent."""
        X, y = validate_data(self, X, y)
        self.classes_, labels = np.unique(y, return_inverse=True)
        if len(self.classes_) != 2:
            raise ValueError(f"The multiscale model needs two classes, and was given {len(self.classes_)}.")
        score = self._fit_score(X, labels, graph)
        base_log_odds = logit(labels.mean())
        [slope] = logistic_regression(score[:, None], labels, np.ones(1), base_log_odds).coefficients
        self._calibrate(max(slope, SMALLEST_SLOPE), base_log_odds)
        return self

    def decision_function(self, X: Array) -> Array:
        return self._linear_predictor(X)

    def predict_proba(self, X: Array) -> Array:
        probability = expit(self.decision_function(X))
        return np.column_stack([1 - probability, probability])

    def predict(self, X: Array) -> Array:
        is_second_class = self.decision_function(X) > 0
        return self.classes_[is_second_class.astype(int)]


class MultiscaleRegressor(RegressorMixin, _MultiscaleModel):
    """The multiscale model of a number. Its weights come from the ranks, so that no outlier decides them."""

    def fit(self, X: Array, y: Array, graph: ConversationGraph | None = None) -> Self:
        """`graph` says who met whom in these rows. Without it, they are taken to be independent."""
        X, y = validate_data(self, X, y, y_numeric=True)
        score = self._fit_score(X, rankdata(y), graph)
        slope = score @ (y - y.mean()) / (score @ score + 1)
        self._calibrate(max(slope, SMALLEST_SLOPE * y.std() / 2), y.mean())
        return self

    def predict(self, X: Array) -> Array:
        return self._linear_predictor(X)


def _held_out_scores(shapes: Shapes, shaped: Array, labels: Array, people: list[Array], folds: list[Fold]) -> Array:
    """Row x prior."""
    scores = np.zeros((len(labels), len(PRIORS)))
    for fold in folds:
        if len(fold.train) > 1:
            training = ShapedRows(shaped[fold.train], [person[fold.train] for person in people])
            scores[fold.test] = (shaped[fold.test] - training.centre) @ training.candidates(shapes, labels[fold.train])
    return scores


def _prior_weights(scores: Array, labels: Array) -> Array:
    """By how well each prior's held-out scores order the labels. For two classes that is their AUC, less a half."""
    best = rankdata(labels)
    centred = best - best.mean()
    concordance = divide(centred @ rankdata(scores, axis=0), 2 * centred @ best, 0)
    weights = np.exp((concordance - concordance.max()) / AUC_NOISE)
    return weights / weights.sum()
