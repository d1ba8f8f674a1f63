"""The multiscale learner: each behaviour may matter through one shape in time, and most matter not at all.

Every behaviour is seen as its mean, its trend, its stretches and its single intervals. Each shape's link with the
outcome is a z-score, after partly removing each decider's and each partner's own level, which would otherwise drown it.
A spike-and-slab prior turns the z-scores into weights, and the inner folds decide among priors. The result is linear in
the standardised features, so its SHAP values are exact.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from convolens.core.arrays import Array
from convolens.core.learners.data import FoldData
from convolens.core.learners.fold_result import FoldResult
from convolens.core.learners.learner import Cost, Hyperparameters, Learner
from convolens.core.learners.multiscale.shapes import FIXED_PRIOR, ShapedRows, Shapes, clipped_z_scores
from convolens.core.learners.numerics import Scaler
from convolens.core.learners.shap_values import explain_linear, explain_log_odds
from convolens.core.study.settings import Settings


@dataclass(frozen=True)
class MultiscaleLearner(Learner):
    name: str = "multiscale"
    label: str = "multiscale"
    permutations_per_task: int = 11

    def classifier(self, hyperparameters: Hyperparameters, behaviours: Array, seed: int) -> Any:
        from convolens.core.learners.multiscale.estimators import MultiscaleClassifier

        return MultiscaleClassifier(behaviours, seed)

    def regressor(self, hyperparameters: Hyperparameters, behaviours: Array, seed: int) -> Any:
        from convolens.core.learners.multiscale.estimators import MultiscaleRegressor

        return MultiscaleRegressor(behaviours, seed)

    def fit(self, data: FoldData, labels: Array, hyperparameters: Hyperparameters, seed: int) -> Any:
        model = self.unfitted(data.for_numbers, hyperparameters, data.behaviours, seed)
        return model.fit(data.train, labels, graph=data.training_graph())

    def explain(self, model: Any, data: FoldData, labels: Array, seed: int) -> FoldResult:
        base_rate = float(labels.mean())
        if not model.weights_.any():
            return FoldResult.from_base_rate(base_rate, data.test)
        train = clipped_z_scores(model.scaler_, data.train)
        test = clipped_z_scores(model.scaler_, data.test)
        explain = explain_linear if data.for_numbers else explain_log_odds
        result = explain(train, test, model.coef_, model.intercept_, base_rate, seed)
        # The slope is steeper when the held-out rows disagree with the rest. Pooled over folds, it magnifies errors.
        return replace(result, score=test @ model.weights_ - model.centre_)

    def permutation_scores(
        self, data: FoldData, versions: Sequence[Array], hyperparameters: Hyperparameters, seed: int
    ) -> Array:
        """Under one fixed prior, so that every version shares the work on the features."""
        shapes = Shapes.from_behaviours(data.behaviours)
        scaler = Scaler.from_training(data.train)
        people = [data.graph.person[data.fold.train], data.graph.partner[data.fold.train]]
        training = ShapedRows(shapes.transform(clipped_z_scores(scaler, data.train)), people)
        weights = np.column_stack([shapes.weights(z, FIXED_PRIOR) for z in training.z_scores(np.array(versions))])
        test = (shapes.basis @ clipped_z_scores(scaler, data.test).T).T
        return ((test - training.centre) @ training.coefficients(weights)).T

    def cost(self, settings: Settings, n_rows: int, n_features: int, n_tested: int) -> Cost:
        seconds = 0.02 + 1e-7 * n_rows * n_features
        return Cost(fit=seconds, refit=seconds, search=seconds, permutation=seconds / 50)

    def methods(self, settings: Settings, n_rows: int) -> list[str]:
        return [
            "The multiscale model was linear, with a sparse prior over each behaviour's mean, trend, stretches and "
            "single intervals that was chosen in inner folds.",
        ]
