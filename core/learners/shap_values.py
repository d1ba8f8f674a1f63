"""Interventional SHAP values for linear models and for any scikit-learn model. The forest has its own."""

from typing import Any

import numpy as np
from scipy.special import expit

from convolens.core.arrays import Array, divide
from convolens.core.learners.fold_result import FoldResult

BACKGROUND_ROWS = 100
SMALL_BACKGROUND_ROWS = 20  # Where every background row costs two predictions per feature and explained row.
ADDITIVITY = 1e-6


def background_rows(rows: int, seed: int, limit: int = BACKGROUND_ROWS) -> Array:
    """The training rows that stand in for an absent feature."""
    return np.sort(np.random.default_rng(seed).permutation(rows)[:limit])


def estimates_of(model: Any, rows: Array) -> Array:
    """What a fitted scikit-learn model estimates: a classifier the probability of a yes, and a regressor a number."""
    return model.predict_proba(rows)[:, 1] if hasattr(model, "predict_proba") else model.predict(rows)


def explain_linear(
    train: Array, test: Array, weights: Array, intercept: float, base_rate: float, seed: int
) -> FoldResult:
    """A linear model of a number, with its exact SHAP values."""
    typical = train[background_rows(len(train), seed)].mean(axis=0)
    contributions = (test - typical) * weights
    base_value = float(typical @ weights + intercept)
    return FoldResult.explained(base_value + contributions.sum(axis=1), base_rate, base_value, contributions)


def explain_log_odds(
    train: Array, test: Array, weights: Array, intercept: float, base_rate: float, seed: int
) -> FoldResult:
    """A model that is linear in the log-odds, with its exact SHAP values.

    They are given on the scale of the probability, like any other model's: each row's are multiplied by the one factor
    that makes them add up to it.
    """
    log_odds = explain_linear(train, test, weights, intercept, base_rate, seed)
    shift = log_odds.shap.sum(axis=1)
    probability = expit(log_odds.estimate)
    base_value = float(expit(log_odds.base_value[0]))
    slope_at_base = base_value * (1 - base_value)
    factor = np.where(np.abs(shift) > 1e-7, divide(probability - base_value, shift), slope_at_base)
    return FoldResult.explained(probability, base_rate, base_value, log_odds.shap * factor[:, None], factor)


def is_tree_model(model: Any) -> bool:
    """Whether shap can read the model's trees, which is far quicker than probing it with predictions."""
    from sklearn import ensemble, tree

    return isinstance(
        model,
        tree.DecisionTreeClassifier
        | tree.DecisionTreeRegressor
        | ensemble.RandomForestClassifier
        | ensemble.ExtraTreesClassifier
        | ensemble.HistGradientBoostingClassifier
        | ensemble.RandomForestRegressor
        | ensemble.ExtraTreesRegressor
        | ensemble.HistGradientBoostingRegressor,
    )


def explain_model(model: Any, train: Array, test: Array, seed: int) -> tuple[float, Array]:
    """The base value, and each test row's SHAP values for its estimate."""
    background = train[background_rows(len(train), seed, SMALL_BACKGROUND_ROWS)].astype(float)
    test = test.astype(float)
    base_value = float(estimates_of(model, background).mean())
    if not is_tree_model(model):
        return base_value, _by_permutation(model, background, test, seed)
    values = _from_trees(model, background, test)
    # shap rounds thresholds to float32, which can send a row down the wrong branch.
    error = np.abs(base_value + values.sum(axis=1) - estimates_of(model, test))
    misread = ~(error < ADDITIVITY * max(1, abs(base_value)))
    if misread.any():
        values[misread] = _by_permutation(model, background, test[misread], seed)
    return base_value, values


def _from_trees(model: Any, background: Array, test: Array) -> Array:
    import shap

    output = "probability" if hasattr(model, "predict_proba") else "raw"
    explainer = shap.TreeExplainer(model, background, feature_perturbation="interventional", model_output=output)
    values = explainer.shap_values(test, check_additivity=False)
    has_class_axis = values.ndim == 3
    return values[:, :, 1] if has_class_axis else values


def _by_permutation(model: Any, background: Array, test: Array, seed: int) -> Array:
    """Each row's features are put in, and taken out again, in one random order."""
    import shap

    class ExactMasker(shap.maskers.Independent):
        """shap's own skips a feature whose value is merely close to the background's, and then does not add up."""

        def invariants(self, row: Array) -> Array:
            return row == self.data

    masker = ExactMasker(background)
    users_state = np.random.get_state()  # noqa: NPY002 - shap seeds, and draws from, NumPy's global generator.
    try:
        explainer = shap.PermutationExplainer(lambda rows: estimates_of(model, rows), masker, seed=seed)
        return explainer(test, max_evals=2 * test.shape[1] + 1, batch_size=200, silent=True).values
    finally:
        np.random.set_state(users_state)  # noqa: NPY002
