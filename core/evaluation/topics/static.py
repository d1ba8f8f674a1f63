"""The ordinary classifiers behind the controls that ignore the order of events. Topics weigh equally in each."""

from typing import Any, Self

import numpy as np
from scipy.special import expit

from convolens.core.arrays import Array
from convolens.core.evaluation.topics.design import TopicDesign
from convolens.core.evaluation.topics.splits import TopicSplitter
from convolens.core.learners.adjustment import Adjustment
from convolens.core.learners.forest import ForestLearner
from convolens.core.learners.numerics import logistic_regression, standardize
from convolens.core.study.covariate_basis import NEGLIGIBLE


class OneAgainstRest:
    """A logistic regression for each topic, with scikit-learn's default penalty.

    A permutation test fits it hundreds of times to a few rows, where scikit-learn's checks take longer than the fit.
    """

    def fit(self, values: Array, labels: Array) -> Self:
        self.classes_ = np.unique(labels)
        is_topic = labels == self.classes_[:, None]
        share = is_topic.mean(axis=1, keepdims=True)
        balanced = 0.5 / np.where(is_topic, share, 1 - share)
        design = np.column_stack([np.ones(len(values)), values])
        penalty = np.r_[NEGLIGIBLE, np.ones(values.shape[1])]
        self.coefficients_ = logistic_regression(design, is_topic, penalty, row_weights=balanced).coefficients
        return self

    def predict_proba(self, values: Array) -> Array:
        # Unlike a matrix product, this gives equal rows equal scores.
        log_odds = self.coefficients_[:, 0] + (values[:, None, :] * self.coefficients_[:, 1:]).sum(axis=2)
        return expit(log_odds) / expit(log_odds).sum(axis=1, keepdims=True)


def paper_classifier(learner: str, n_features: int, seed: int) -> Any:
    """scikit-learn's "logistic" or "forest", whatever has been registered under those names."""
    from sklearn.linear_model import LogisticRegression

    if learner == "logistic":
        return LogisticRegression(class_weight="balanced", max_iter=10_000)
    return ForestLearner().classifier({"class_weight": "balanced"}, np.arange(n_features), seed)


def classify(
    values: Array,
    labels: Array,
    splitter: TopicSplitter,
    classifier: Any,
    scaled: bool = True,
    covariates: Array | None = None,
) -> Array:
    """Held-out probabilities, as conversation x topic.

    A fold with nothing to learn gives every topic the same chance. Each fold removes what the `covariates` predict.
    """
    classes = labels.max() + 1
    probability = np.full((len(labels), classes), 1 / classes)
    for fold in splitter.outer(labels):
        train = values[fold.train]
        test = values[fold.test]
        if len(set(labels[fold.train])) < 2 or not np.ptp(train, axis=0).any():
            continue
        if covariates is not None and (adjustment := Adjustment.for_fold(covariates, fold)):
            train, test = adjustment.features(train, test)
        if scaled:
            train, test = standardize(train, test)
        classifier.fit(train, labels[fold.train])
        probability[fold.test] = 0
        probability[np.ix_(fold.test, classifier.classes_)] = classifier.predict_proba(test)
    return probability


def tested_probability(values: Array, labels: Array, design: TopicDesign) -> Array:
    """`classify` for a control that has a permutation test."""
    classifier = paper_classifier("logistic", values.shape[1], design.seed) if design.as_published else OneAgainstRest()
    return classify(values, labels, design.splitter, classifier, covariates=design.covariates)


def permuted_static_aucs(values: Array, design: TopicDesign, numbers: range) -> Array:
    """The AUC of such a control for each numbered permutation."""
    versions = design.versions(numbers)
    return np.array([design.auc(labels, tested_probability(values, labels, design)) for labels in versions])
