"""Any learner of yes/no outcomes as a learner of classes."""

from collections.abc import Sequence
from dataclasses import astuple, replace
from typing import Any

import numpy as np

from convolens.core.arrays import Array
from convolens.core.learners.data import FoldData
from convolens.core.learners.fold_result import Estimates, FoldResult
from convolens.core.learners.learner import Cost, Hyperparameters, Learner
from convolens.core.study.settings import Settings

SMALLEST_PROBABILITY = 1e-12  # Every class can be given no chance at all.


class OneAgainstRest(Learner):
    """Fits the `learner` to each class in turn, and scales the probabilities to a sum of 1.

    A row's SHAP values are those of its predicted class. Of two classes only the second is fitted, and the first is
    its mirror image.
    """

    def __init__(self, learner: Learner, classes: int) -> None:
        self.learner = learner
        self.classes = classes
        self.name = learner.name
        self.label = learner.label
        self.has_verdict = learner.has_verdict
        self.permutations_per_task = learner.permutations_per_task

    @property
    def identity(self) -> tuple[object, ...]:
        """What a cache has to know."""
        return type(self), self.learner, self.classes

    def classifier(self, hyperparameters: Hyperparameters, behaviours: Array, seed: int) -> Any:
        from sklearn.multiclass import OneVsRestClassifier

        return OneVsRestClassifier(self.learner.classifier(hyperparameters, behaviours, seed))

    def fixed_hyperparameters(self, settings: Settings) -> Hyperparameters:
        return self.learner.fixed_hyperparameters(settings)

    def grid(self, settings: Settings, n_features: int) -> list[Hyperparameters]:
        return self.learner.grid(settings, n_features)

    def fit_and_explain(self, data: FoldData, labels: Array, hyperparameters: Hyperparameters, seed: int) -> FoldResult:
        fit = self.learner.fit_and_explain
        return self._explained([fit(data, answers, hyperparameters, seed) for answers in self._answers(labels)])

    def refit_and_explain(
        self, data: FoldData, labels: Array, hyperparameters: Hyperparameters, seed: int
    ) -> FoldResult:
        fit = self.learner.refit_and_explain
        return self._explained([fit(data, answers, hyperparameters, seed) for answers in self._answers(labels)])

    def predict(self, data: FoldData, labels: Array, hyperparameters: Hyperparameters, seed: int) -> Estimates:
        fit = self.learner.predict
        joined = self._joined([fit(data, answers, hyperparameters, seed) for answers in self._answers(labels)])
        return replace(joined, estimate=_normalised(joined.estimate))

    def predict_grid(self, data: FoldData, labels: Array, grid: Sequence[Hyperparameters], seed: int) -> Array:
        by_class = [self.learner.predict_grid(data, answers, grid, seed) for answers in self._answers(labels)]
        return _normalised(self._by_class(by_class, total=1).clip(0))

    def permutation_scores(
        self, data: FoldData, versions: Sequence[Array], hyperparameters: Hyperparameters, seed: int
    ) -> Array:
        answers = self._answers(np.array(versions))
        scores = self.learner.permutation_scores(data, list(np.concatenate(answers)), hyperparameters, seed)
        return self._by_class(np.split(scores, len(answers)), total=0)

    def cost(self, settings: Settings, n_rows: int, n_features: int, n_tested: int) -> Cost:
        cost = self.learner.cost(settings, n_rows, n_features, n_tested)
        return Cost(*(seconds * len(self._fitted_classes) for seconds in astuple(cost)))

    def methods(self, settings: Settings, n_rows: int) -> list[str]:
        return self.learner.methods(settings, n_rows)

    def setting_columns(self, hyperparameters: Hyperparameters) -> dict[str, Any]:
        return self.learner.setting_columns(hyperparameters)

    @property
    def _fitted_classes(self) -> range:
        return range(1, 2) if self.classes == 2 else range(self.classes)

    def _answers(self, labels: Array) -> list[Array]:
        return [(labels == label).astype(int) for label in self._fitted_classes]

    def _by_class(self, fitted: Sequence[Array], total: float) -> Array:
        """With a last axis for the classes. Two classes' values add up to the `total`."""
        return np.stack([total - fitted[0], fitted[0]] if self.classes == 2 else fitted, axis=-1)

    def _joined(self, results: Sequence[Estimates]) -> Estimates:
        return Estimates(
            estimate=self._by_class([result.estimate for result in results], total=1),
            base_rate=self._by_class([result.base_rate for result in results], total=1),
            score=self._by_class([result.score for result in results], total=0),
        )

    def _explained(self, results: Sequence[FoldResult]) -> FoldResult:
        joined = self._joined(results)
        rows = np.arange(len(joined.estimate))
        predicted = joined.estimate.argmax(axis=1)
        probabilities = _normalised(joined.estimate)
        scale = 1 / (joined.estimate + SMALLEST_PROBABILITY).sum(axis=1)
        shap = self._by_class([result.shap for result in results], total=0)[rows, :, predicted] * scale[:, None]
        return FoldResult(
            estimate=probabilities,
            base_rate=joined.base_rate,
            score=joined.score,
            base_value=probabilities[rows, predicted] - shap.sum(axis=1),
            shap_factor=np.full(len(rows), np.nan),
            shap=shap,
        )


def _normalised(probabilities: Array) -> Array:
    positive = probabilities.astype(float) + SMALLEST_PROBABILITY
    return positive / positive.sum(axis=-1, keepdims=True)
