"""What a learner is. Only `classifier` has to be written: every other method works from it, and can be made faster."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from convolens.core.arrays import Array
from convolens.core.learners.data import FoldData, behaviour_numbers
from convolens.core.learners.fold_result import Estimates, FoldResult
from convolens.core.learners.shap_values import SMALL_BACKGROUND_ROWS, estimates_of, explain_model, is_tree_model
from convolens.core.study.settings import Settings

Hyperparameters = Mapping[str, Any]


@dataclass(frozen=True)
class Cost:
    """Rough core-seconds of a learner's work on one training set."""

    fit: float  # `fit_and_explain`
    refit: float  # `refit_and_explain`
    search: float  # `predict_grid`
    permutation: float  # `permutation_scores`, for one version of the labels


class Learner(ABC):
    """A kind of model, with all that a run needs to fit, test, explain and describe it.

    A learner keeps no state: it is sent to other processes, and is part of the key of cached work. Its methods are
    given the labels of the training rows only: 0 and 1, or numbers where it has a `regressor`. Classes reach it one at
    a time, each against the rest.

    Attributes
    ----------
    name : str
        For `decisions.learners`, `--learner` and the results tables.
    label : str
        For readers, as in "predicted by LABEL models".
    has_verdict : bool
        Whether its models on all features are tested against chance, and so join the family of Holm's adjustment.
    permutations_per_task : int
        Few keep every core busy. More pay where the permutations of a fold share work.
    """

    name: str
    label: str
    has_verdict: bool = True
    permutations_per_task: int = 6

    @abstractmethod
    def classifier(self, hyperparameters: Hyperparameters, behaviours: Array, seed: int) -> Any:
        """An unfitted scikit-learn classifier with `predict_proba`, for rows without gaps.

        `behaviours` has a number for each feature, which it shares with the same behaviour in the other intervals.
        """

    def regressor(self, hyperparameters: Hyperparameters, behaviours: Array, seed: int) -> Any:
        """The same for an outcome that is a number. A learner that does not define it is not used for those."""
        raise NotImplementedError

    def for_answers(self) -> "Learner | None":
        """The learner that stands for this one where the outcome is yes/no or classes, if any."""
        return self

    def for_numbers(self) -> "Learner | None":
        """The learner that stands for this one where the outcome is a number, if any."""
        return None if type(self).regressor is Learner.regressor else self

    def estimator(
        self,
        columns: pd.DataFrame,
        settings: Settings,
        hyperparameters: Hyperparameters | None = None,
        for_numbers: bool = False,
    ) -> Any:
        """An unfitted scikit-learn pipeline for raw feature values, which may be missing.

        Parameters
        ----------
        columns : DataFrame
            The `interval_index`, `modality`, `side` and `name` of each feature.
        settings : Settings
        hyperparameters : mapping, optional
            An entry of the grid. The default is the fixed one.
        for_numbers : bool
            Whether it ends in the regressor rather than the classifier.
        """
        from sklearn.pipeline import Pipeline

        from convolens.core.learners.transformers import FillAndClip

        if hyperparameters is None:
            hyperparameters = self.fixed_hyperparameters(settings)
        model = self.unfitted(for_numbers, hyperparameters, behaviour_numbers(columns), settings.seed)
        return Pipeline([("prepare", FillAndClip(settings.decisions.clip_outliers)), ("model", model)])

    def unfitted(self, for_numbers: bool, hyperparameters: Hyperparameters, behaviours: Array, seed: int) -> Any:
        make = self.regressor if for_numbers else self.classifier
        return make(hyperparameters, behaviours, seed)

    def fixed_hyperparameters(self, settings: Settings) -> Hyperparameters:
        """Those of the verdict's test, which searches nothing."""
        return {}

    def grid(self, settings: Settings, n_features: int) -> list[Hyperparameters]:
        """What the inner folds choose from. A tie goes to the earlier entry."""
        return [self.fixed_hyperparameters(settings)]

    def fit(self, data: FoldData, labels: Array, hyperparameters: Hyperparameters, seed: int) -> Any:
        return self.unfitted(data.for_numbers, hyperparameters, data.behaviours, seed).fit(data.train, labels)

    def base_rate(self, model: Any, data: FoldData, seed: int) -> float:
        """What a fitted model predicts for rows that say nothing: the training rows with each feature shuffled.

        The training rows' yes-rate would be wrong for a model that weighs the classes, and would inflate its AUC.
        """
        scrambled = np.random.default_rng(seed).permuted(data.train, axis=0)
        predictions = estimates_of(model, scrambled)
        return float(predictions.mean() if np.ptp(predictions) else predictions[0])  # A constant must cancel exactly.

    def explain(self, model: Any, data: FoldData, labels: Array, seed: int) -> FoldResult:
        """A fitted model's estimates and SHAP values for the test rows."""
        base_value, shap_values = explain_model(model, data.train, data.test, seed)
        estimate = estimates_of(model, data.test)
        return FoldResult.explained(estimate, self.base_rate(model, data, seed), base_value, shap_values)

    def fit_and_explain(self, data: FoldData, labels: Array, hyperparameters: Hyperparameters, seed: int) -> FoldResult:
        """The final model of an outer fold."""
        if not data.can_learn(labels):
            return FoldResult.from_base_rate(float(labels.mean()), data.test)
        return self.explain(self.fit(data, labels, hyperparameters, seed), data, labels, seed)

    def refit_and_explain(
        self, data: FoldData, labels: Array, hyperparameters: Hyperparameters, seed: int
    ) -> FoldResult:
        """Like `fit_and_explain`, for work that is repeated many times. It may be a faster model of the same kind."""
        return self.fit_and_explain(data, labels, hyperparameters, seed)

    def predict(self, data: FoldData, labels: Array, hyperparameters: Hyperparameters, seed: int) -> Estimates:
        """Fit, and predict the test rows without explaining them."""
        if not data.can_learn(labels):
            return Estimates.around(np.full(len(data.test), labels.mean()), float(labels.mean()))
        model = self.fit(data, labels, hyperparameters, seed)
        return Estimates.around(estimates_of(model, data.test), self.base_rate(model, data, seed))

    def predict_grid(self, data: FoldData, labels: Array, grid: Sequence[Hyperparameters], seed: int) -> Array:
        """The estimates, as entry of the grid x test row."""
        return np.array([self.predict(data, labels, entry, seed).estimate for entry in grid])

    def permutation_scores(
        self, data: FoldData, versions: Sequence[Array], hyperparameters: Hyperparameters, seed: int
    ) -> Array:
        """The scores after refitting on each version of the training labels, as version x test row."""
        return np.array([self.predict(data, labels, hyperparameters, seed).score for labels in versions])

    def cost(self, settings: Settings, n_rows: int, n_features: int, n_tested: int) -> Cost:
        """For a training set of `n_rows` that tests `n_tested`. The default is about that of gradient boosting."""
        training = 0.05 + 4e-6 * n_rows * n_features
        classifier = self.classifier(self.fixed_hyperparameters(settings), np.arange(n_features), settings.seed)
        probed_cells = 0 if is_tree_model(classifier) else n_tested * 2 * SMALL_BACKGROUND_ROWS * n_features**2
        with_shap = training + 0.02 + 1e-8 * probed_cells
        search = training * len(self.grid(settings, n_features))
        return Cost(fit=with_shap, refit=with_shap, search=search, permutation=training)

    def methods(self, settings: Settings, n_rows: int) -> list[str]:
        """Sentences for the methods paragraph. `n_rows` is the size of its largest model."""
        return []

    def setting_columns(self, hyperparameters: Hyperparameters) -> dict[str, Any]:
        """A fold's choice, as cells of the `fold_settings` table."""
        return {"hyperparameters": ", ".join(f"{name}={value!r}" for name, value in hyperparameters.items())}
