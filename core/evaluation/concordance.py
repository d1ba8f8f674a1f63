"""How well scores order an outcome, among rows that can fairly be compared.

Scores from different folds come from different models, and each model's training rows lean against its test rows. So
only rows of one *stratum*, which is a test fold, are compared. Covariates are allowed for by weights (for ROC-AUC) or
by least squares (for Spearman's correlation).
"""

from dataclasses import dataclass

import numpy as np
import scipy

from convolens.core.arrays import Array, divide
from convolens.core.evaluation.metrics import roc_points
from convolens.core.learners.numerics import COVARIATE_PENALTY, logistic_regression
from convolens.core.study.covariate_basis import residuals

STRATUM_PENALTY = 0.01  # Keeps the log-odds of a stratum with one answer finite.


@dataclass(frozen=True)
class Strata:
    """Each row's `stratum`, numbered from 0, and its `covariates`. Labels and scores are given as version x row."""

    stratum: Array
    covariates: Array

    @property
    def _indicators(self) -> Array:
        return np.eye(self.stratum.max() + 1)[self.stratum]

    def weights(self, is_yes: Array) -> Array:
        """Overlap weights: each row's chance of the other answer, given its stratum and covariates.

        With them, the yes rows and the no rows are alike in their covariates (Li, Morgan and Zaslavsky, 2018).
        """
        indicators = self._indicators
        if self.covariates.shape[1]:
            penalty = np.repeat([STRATUM_PENALTY, COVARIATE_PENALTY], [indicators.shape[1], self.covariates.shape[1]])
            yes_rate = logistic_regression(np.hstack([indicators, self.covariates]), is_yes, penalty).probability
        else:
            yes_rate = (is_yes @ indicators / indicators.sum(axis=0))[:, self.stratum]
        return np.abs(is_yes - yes_rate)

    def roc_auc(self, is_yes: Array, scores: Array) -> Array:
        """For each version. It is 0.5 where no stratum has both answers."""
        versions = zip(is_yes, scores, self.weights(is_yes), strict=True)
        return np.array([stratified_auc(yes, score, self.stratum, weight) for yes, score, weight in versions])

    def spearman_r(self, values: Array, scores: Array) -> Array:
        """For each version, the correlation of the ranks given strata and covariates, or 0 if either is constant."""
        given = np.hstack([self._indicators, self.covariates])
        first, second = (residuals(scipy.stats.rankdata(side, axis=1).T, given) for side in (values, scores))
        lengths = np.linalg.norm([first, second], axis=1)
        return divide((first * second).sum(axis=0), lengths.prod(axis=0) * (lengths > 1e-6).all(axis=0), 0)


def stratified_auc(is_yes: Array, score: Array, stratum: Array, weight: Array) -> float:
    """The mean of the strata's weighted AUCs, each counting by its information as in van Elteren's test."""
    order = np.lexsort((score, stratum))
    starts = np.flatnonzero(np.r_[True, (np.diff(score[order]) != 0) | (np.diff(stratum[order]) != 0)])
    tie_stratum = stratum[order[starts]]
    yes = np.add.reduceat((weight * is_yes)[order], starts)
    no = np.add.reduceat((weight * ~is_yes)[order], starts)
    all_yes = np.bincount(tie_stratum, yes)
    all_no = np.bincount(tie_stratum, no)
    no_below = no.cumsum() - no / 2 - (all_no.cumsum() - all_no)[tie_stratum]
    wins = np.bincount(tie_stratum, yes * no_below)
    share = divide(1, all_yes + all_no, 0)
    return round(float(divide(wins @ share, (all_yes * all_no) @ share, 0.5)), 14)


def stratified_roc(is_yes: Array, score: Array, stratum: Array, weight: Array) -> tuple[Array, Array]:
    """False and true positive rates: the strata's ROC curves, averaged so that the area is `stratified_auc`."""
    steps = np.linspace(0, 1, 501)
    curves = []
    information = []
    for number in np.unique(stratum):
        inside = stratum == number
        yes = weight[inside & is_yes].sum()
        no = weight[inside & ~is_yes].sum()
        if yes and no:
            curves.append(np.interp(steps, *roc_points(is_yes[inside], score[inside], weight[inside])))
            information.append(yes * no / (yes + no))
    true_positives = np.average(curves, axis=0, weights=information) if curves else steps
    return np.r_[0, steps], np.r_[0, true_positives]
