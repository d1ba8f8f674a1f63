"""SHAP-based feature removal within one outer training set."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from convolens.core.arrays import ROUNDING, Array
from convolens.core.evaluation.scoring import scoring_for
from convolens.core.evaluation.search import first_best, inner_folds
from convolens.core.learners.data import SortedFeatures
from convolens.core.learners.learner import Hyperparameters, Learner
from convolens.core.study.graph import Fold, merge_alike
from convolens.core.study.outcomes import Outcome
from convolens.core.study.settings import Removal


@dataclass(frozen=True)
class RemovalPath:
    """The best subset of features, and the size and score of every subset on the way."""

    kept: Array
    sizes: Array
    scores: Array


def survivors(importance: Array, rule: Removal) -> Array:
    """The positions that stay: those above the percentile, and at least the `floor` most important."""
    above = int((importance > np.percentile(importance, rule.percentile)).sum())
    return np.sort(np.argsort(-importance, kind="stable")[: max(above, rule.floor)])


def has_stalled(scores: Sequence[float], rule: Removal) -> bool:
    recent = scores[-rule.patience :]
    return len(recent) == rule.patience and max(recent) < max(scores) - rule.tolerance - ROUNDING


@dataclass(frozen=True)
class FeatureRemoval:
    """What the removals in all of a model's training sets share. `people` has each participant's own fold."""

    features: SortedFeatures
    learner: Learner
    outcome: Outcome
    labels: Array
    people: Sequence[Fold]
    max_folds: int | str
    rule: Removal
    seed: int

    def assess(self, folds: list[Fold], subset: Array, hyperparameters: Hyperparameters) -> tuple[float, Array]:
        """The selection metric and each feature's mean absolute SHAP value, averaged equally over the inner folds."""
        weight = np.zeros(len(self.labels))
        for fold in folds:
            weight[fold.test] = 1 / len(fold.test) / len(folds)
        predictions = np.zeros(len(self.labels))
        importance = np.zeros(len(subset))
        for fold in merge_alike(folds):
            data = self.features.fold(fold, subset)
            result = self.learner.refit_and_explain(data, self.labels[fold.train], hyperparameters, self.seed)
            predictions[fold.test] = self.outcome.predictions(result.estimate)
            importance += weight[fold.test] @ np.abs(result.shap)
        scoring = scoring_for(self.outcome)
        scores = [scoring.selection_metric(self.labels[fold.test], predictions[fold.test]) for fold in folds]
        return float(np.mean(scores)), importance


def remove_features(removal: FeatureRemoval, outer: Fold, hyperparameters: Hyperparameters) -> RemovalPath:
    """Drop the least important features again and again, and keep the best subset. A tie goes to the smaller."""
    folds = inner_folds(outer, removal.people, removal.max_folds, removal.seed)
    subsets = [np.arange(removal.features.n_features)]
    if not folds:
        return RemovalPath(subsets[0], sizes=np.empty(0, int), scores=np.empty(0))
    scores: list[float] = []
    while True:
        subset = subsets[-1]
        score, importance = removal.assess(folds, subset, hyperparameters)
        scores.append(score)
        if len(subset) <= removal.rule.floor or has_stalled(scores, removal.rule):
            break
        subsets.append(subset[survivors(importance, removal.rule)])
    steps_from_end = first_best(np.array(scores[::-1]))
    return RemovalPath(subsets[-1 - steps_from_end], np.array(list(map(len, subsets))), np.array(scores))


def removal_sentence(rule: Removal) -> str:
    """For the methods paragraph."""
    return (
        f"Features at or below percentile {rule.percentile:g} of inner SHAP importance were removed "
        f"repeatedly, keeping at least {rule.floor}, until {rule.patience} steps in a row "
        f"scored more than {rule.tolerance:g} below the best."
    )
