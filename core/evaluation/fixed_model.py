"""A model as the verdict's test refits it: with fixed hyperparameters, on a few folds."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from convolens.core.arrays import Array
from convolens.core.evaluation.concordance import Strata
from convolens.core.evaluation.models import ModelData, PlannedModel
from convolens.core.evaluation.scoring import Scoring
from convolens.core.evaluation.surrogates import NullOutcomes
from convolens.core.learners.data import SortedFeatures
from convolens.core.learners.learner import Hyperparameters, Learner
from convolens.core.study.folds import FEWEST_FOLDS, MOST_FOLDS, block_folds, fold_of_each_row, folds_in_id_order
from convolens.core.study.graph import Fold
from convolens.core.study.settings import Settings

ROWS_PER_FOLD = 25


@dataclass(frozen=True)
class FixedModel:
    """`scored` are the rows that the statistic is computed on, and `strata` says which of them are compared."""

    learner: Learner
    hyperparameters: Hyperparameters
    features: SortedFeatures
    folds: Sequence[Fold]
    scoring: Scoring
    null_outcomes: NullOutcomes
    scored: Array
    strata: Strata
    seed: int

    @classmethod
    def from_planned(cls, model: PlannedModel, settings: Settings) -> "FixedModel":
        data = model.data
        if data.as_published:
            folds = [fold for fold in folds_in_id_order(data.graph, MOST_FOLDS) if len(fold.train)]
            scored = np.arange(len(data.labels))
            stratum = np.zeros(len(scored), int)
        else:
            folds = block_folds(data.graph, fold_count(data), settings.seed)
            scored = np.sort(np.concatenate([fold.test for fold in folds]))
            stratum = _stratum(folds, data.dependence.block)[scored]
        return cls(
            learner=model.learner,
            hyperparameters=model.learner.fixed_hyperparameters(settings),
            features=data.features.sorted(),
            folds=folds,
            scoring=data.scoring,
            null_outcomes=data.null_outcomes(settings.seed),
            scored=scored,
            strata=Strata(stratum, data.covariates.values[scored]),
            seed=settings.seed,
        )

    def versions(self, numbers: Sequence[int]) -> Array:
        """Version x row. Number 0 is the real labels."""
        labels = self.scoring.for_testing(self.null_outcomes.labels)
        return np.array([labels[self.null_outcomes.donors(number)] for number in numbers])

    def scores(self, versions: Array) -> Array:
        """Version x scored row, each from a model that was fitted to that version of its fold's training labels."""
        by_fold = [
            self.learner.permutation_scores(
                self.features.fold(fold), list(versions[:, fold.train]), self.hyperparameters, self.seed
            )
            for fold in self.folds
        ]
        scores = np.zeros((*versions.shape, *by_fold[0].shape[2:]))
        for fold, fold_scores in zip(self.folds, by_fold, strict=True):
            scores[:, fold.test] = fold_scores
        return scores[:, self.scored]

    def statistics(self, versions: Array, scores: Array) -> Array:
        return self.scoring.statistics(versions[:, self.scored], scores, self.strata)

    def score_rows(self, scores: Array) -> pd.DataFrame:
        """The scores for the real labels with their `fold` and `stratum`, indexed by the model's rows."""
        rows = self.scoring.score_rows(self.null_outcomes.labels[self.scored], scores, self.strata)
        positions = self.scored[rows.index]
        fold = fold_of_each_row(self.folds, len(self.null_outcomes.labels))[positions]
        return rows.assign(fold=fold, stratum=self.strata.stratum[rows.index]).set_axis(positions)


def fold_count(data: ModelData) -> int:
    """Fewer in a small study, so that each fold has rows enough to compare."""
    if data.as_published:
        return MOST_FOLDS
    return int(np.clip(len(data.labels) // ROWS_PER_FOLD, FEWEST_FOLDS, MOST_FOLDS))


def real_scores(model: FixedModel) -> Array:
    """The held-out scores for the real labels."""
    return model.scores(model.versions([0]))[0]


def permuted_statistics(model: FixedModel, numbers: range) -> Array:
    """The tested metric for each numbered version of the labels."""
    if not model.features.presorted.any_varies():
        return np.full(len(numbers), model.scoring.chance)
    versions = model.versions(numbers)
    return model.statistics(versions, model.scores(versions))


def _stratum(folds: Sequence[Fold], block: Array) -> Array:
    """Each row's fold. But where a fold has few independent values, as with a site's outcome, they are pooled."""
    within_folds = sum(len(np.unique(block[fold.test])) - 1 for fold in folds)
    if within_folds < 2 / 3 * block.max():
        return np.zeros(len(block), int)
    return fold_of_each_row(folds, len(block))
