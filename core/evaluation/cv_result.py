"""What cross-validating a model gives: its folds' results, joined in the order of its rows."""

from collections.abc import Sequence
from dataclasses import dataclass, fields
from typing import TypeVar

import numpy as np
import pandas as pd

from convolens.core.arrays import Array
from convolens.core.evaluation.concordance import Strata
from convolens.core.evaluation.metrics import Bootstrap
from convolens.core.evaluation.models import ModelData, PlannedModel
from convolens.core.evaluation.removal import RemovalPath
from convolens.core.learners.fold_result import Estimates, FoldResult
from convolens.core.learners.learner import Hyperparameters
from convolens.core.study.folds import fold_of_each_row
from convolens.core.study.graph import Fold
from convolens.core.study.settings import Settings

ByRow = TypeVar("ByRow", bound=Estimates)


def join_folds(results: Sequence[ByRow], folds: Sequence[Fold]) -> ByRow:
    """Each fold's values for its test rows, as one result in the order of the rows."""
    order = np.argsort(np.concatenate([fold.test for fold in folds]))
    names = [field.name for field in fields(results[0])]
    joined = {name: np.concatenate([getattr(result, name) for result in results])[order] for name in names}
    return type(results[0])(**joined)


@dataclass(frozen=True)
class Choice:
    """What the inner folds chose for one training set. `inner_score` is NaN where there was nothing to choose."""

    hyperparameters: Hyperparameters
    inner_score: float = np.nan
    removal: RemovalPath | None = None

    @property
    def kept(self) -> Array | None:
        return self.removal.kept if self.removal else None


@dataclass(frozen=True, eq=False)
class CVEstimates:
    """A model's held-out estimates. They, and every array here, have an entry for each tested row."""

    model: PlannedModel
    held_out: Estimates

    @property
    def data(self) -> ModelData:
        return self.model.data

    @property
    def positions(self) -> Array:
        """Among the model's rows."""
        return np.sort(np.concatenate([fold.test for fold in self.data.folds]))

    @property
    def labels(self) -> Array:
        return self.data.labels[self.positions]

    @property
    def fold(self) -> Array:
        return self._numbers(self.data.folds)

    @property
    def training(self) -> Array:
        return self._numbers(self.data.trainings)

    def _numbers(self, folds: Sequence[Fold]) -> Array:
        return fold_of_each_row(folds, len(self.data.labels))[self.positions]

    def primary_metric(self) -> float:
        """Over all folds together, given the covariates."""
        pooled = Strata(np.zeros(len(self.labels), int), self.data.covariates.values[self.positions])
        return float(self.data.scoring.statistics(self.labels[None], self.held_out.score[None], pooled)[0])

    def bootstrap(self, settings: Settings) -> Bootstrap:
        if settings.statistics.resample == "participants":
            name, units = "participants", self.data.graph.person
        else:
            name, units = self.data.graph.independent_units()
        if name == "participants" and self.data.outcome.level == "conversation":
            name, units = "conversations", self.data.graph.conversation
        return Bootstrap(name, units[self.positions], settings.statistics.bootstraps, settings.seed)

    def metrics(self, settings: Settings) -> pd.DataFrame:
        """Each `metric` with its `value`, and the `low` and `high` ends of its 95% interval."""
        person = self.data.graph.person[self.positions]
        return self.data.scoring.all_metrics(
            self.labels, self.held_out, person, self.bootstrap(settings), settings.statistics.raw_auc
        )


@dataclass(frozen=True, eq=False)
class CVResult(CVEstimates):
    """With the SHAP values, and a choice for each of the model's training sets."""

    held_out: FoldResult
    choices: Sequence[Choice]

    def choices_by_fold(self) -> list[Choice]:
        trainings = dict(zip(self.fold, self.training, strict=True))
        return [self.choices[trainings[fold]] for fold in range(len(self.data.folds))]

    def kept_by_fold(self) -> list[Array]:
        everything = np.arange(len(self.data.columns))
        return [everything if choice.kept is None else choice.kept for choice in self.choices_by_fold()]

    def retention(self) -> Array:
        """The share of folds that kept each feature."""
        kept = self.kept_by_fold()
        return np.bincount(np.concatenate(kept), minlength=len(self.data.columns)) / len(kept)
