"""The ordinary classifiers behind the controls that ignore the order of events."""

from typing import Any

import numpy as np

from convolens.core.arrays import Array
from convolens.core.evaluation.topics.covariates import without_covariates
from convolens.core.evaluation.topics.design import TopicDesign
from convolens.core.evaluation.topics.splits import TopicSplitter
from convolens.core.learners.forest import ForestLearner
from convolens.core.learners.numerics import standardize


def classify(
    values: Array,
    labels: Array,
    splitter: TopicSplitter,
    learner: str,
    scaled: bool,
    seed: int,
    covariates: Array | None = None,
) -> Array:
    """Held-out probabilities, as conversation x topic.

    `learner` is "logistic" or "forest". Topics weigh equally, so a fold's base rate does not show in the result. A fold
    with nothing to learn gives every topic the same chance. What the `covariates` predict is removed in each fold.
    """
    classes = labels.max() + 1
    probability = np.full((len(labels), classes), 1 / classes)
    for train, test in splitter.split(values, labels):
        if len(np.unique(labels[train])) < 2 or not np.ptp(values[train], axis=0).any():
            continue
        remaining = values if covariates is None else without_covariates(values, covariates, train)
        train_values = remaining[train]
        test_values = remaining[test]
        if scaled:
            train_values, test_values = standardize(train_values, test_values)
        classifier = _classifier(learner, values.shape[1], seed).fit(train_values, labels[train])
        probability[test] = 0
        probability[np.ix_(test, classifier.classes_)] = classifier.predict_proba(test_values)
    return probability


def permuted_static_aucs(values: Array, design: TopicDesign, numbers: range) -> Array:
    """The AUC of the logistic regression for each numbered permutation."""
    aucs = []
    for labels in design.versions(numbers):
        probability = classify(values, labels, design.splitter, "logistic", True, design.seed, design.covariates)
        aucs.append(design.auc(labels, probability))
    return np.array(aucs)


def _classifier(learner: str, n_features: int, seed: int) -> Any:
    """Whatever has been registered under the built-in learners' names does not apply here."""
    from sklearn.linear_model import LogisticRegression

    if learner == "logistic":
        return LogisticRegression(class_weight="balanced", max_iter=10_000)
    return ForestLearner().classifier({"class_weight": "balanced"}, np.arange(n_features), seed)
