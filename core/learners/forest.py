"""The Random Forest learner.

Its final models are scikit-learn's, explained by the shap package. Everything that is repeated many times (the search,
feature removal and permutations) runs on the compiled forest in `_fast_forest`, which only this file may use.

Covariates are removed from the labels, not from the features: a tree would find them again in the steps that
subtracting leaves in a rounded feature. A yes/no outcome with covariates therefore gets a regression forest.
"""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from itertools import product
from typing import Any

import numpy as np

from convolens.core.arrays import Array, outlier_fences
from convolens.core.learners._fast_forest import forest as fast_forest
from convolens.core.learners._fast_forest.forest import Forest, Target
from convolens.core.learners._fast_forest.sklearn_shap import as_nodes, explain_forest
from convolens.core.learners._fast_forest.tree_shap import tree_shap
from convolens.core.learners.data import FoldData
from convolens.core.learners.fold_result import Estimates, FoldResult
from convolens.core.learners.learner import Cost, Hyperparameters, Learner
from convolens.core.learners.shap_values import background_rows, estimates_of
from convolens.core.learners.wording import fitted_by_scikit_learn, search_sentence
from convolens.core.study.settings import Search, Settings

SEARCHED = ("n_estimators", "max_depth", "min_samples_split", "min_samples_leaf", "max_features", "class_weight")


@dataclass(frozen=True)
class ForestLearner(Learner):
    name: str = "forest"
    label: str = "Random Forest"

    def classifier(self, hyperparameters: Hyperparameters, behaviours: Array, seed: int) -> Any:
        from convolens.core.learners._fast_forest.sklearn_forest import CappedForest

        return CappedForest(**hyperparameters, random_state=seed)

    def regressor(self, hyperparameters: Hyperparameters, behaviours: Array, seed: int) -> Any:
        return Forest(**hyperparameters).regressor(seed)

    def fixed_hyperparameters(self, settings: Settings) -> Hyperparameters:
        return asdict(_fixed_forest(settings.search))

    def grid(self, settings: Settings, n_features: int) -> list[Hyperparameters]:
        return [asdict(forest) for forest in _forests(settings.search, n_features)]

    def fit_and_explain(self, data: FoldData, labels: Array, hyperparameters: Hyperparameters, seed: int) -> FoldResult:
        forest = Forest(**hyperparameters)
        [target] = _targets(data, [labels])
        train = data.ranked.train.T
        test = data.ranked.test.T
        if not data.can_learn(labels):
            return FoldResult.from_base_rate(forest.base_rate(target), test)
        model = forest.fit(train, target, seed)
        base_value, shap_values = explain_forest(model, train[background_rows(len(labels), seed)], test)
        base_rate = forest.base_rate(target, as_nodes(model) if forest.class_weight else None)
        return _in_range(FoldResult.explained(estimates_of(model, test), base_rate, base_value, shap_values), data)

    def refit_and_explain(
        self, data: FoldData, labels: Array, hyperparameters: Hyperparameters, seed: int
    ) -> FoldResult:
        forest = Forest(**hyperparameters)
        [target] = _targets(data, [labels])
        nodes, estimate = fast_forest.grow_trees(data.ranked, target, forest, seed)
        if nodes is None:
            return FoldResult.from_base_rate(forest.base_rate(target), data.ranked.test.T)
        background = data.ranked.train.take(background_rows(len(labels), seed), axis=1)
        shap_values = tree_shap(nodes, forest.n_estimators, background, data.ranked.test)
        base_value = estimate[0] - shap_values[0].sum()
        return _in_range(FoldResult.explained(estimate, forest.base_rate(target, nodes), base_value, shap_values), data)

    def predict(self, data: FoldData, labels: Array, hyperparameters: Hyperparameters, seed: int) -> Estimates:
        forest = Forest(**hyperparameters)
        [target] = _targets(data, [labels])
        nodes, estimate = fast_forest.grow_trees(data.ranked, target, forest, seed)
        estimates = Estimates.around(estimate, forest.base_rate(target, nodes))
        return estimates if data.for_numbers else replace(estimates, estimate=estimate.clip(0, 1))

    def predict_grid(self, data: FoldData, labels: Array, grid: Sequence[Hyperparameters], seed: int) -> Array:
        [target] = _targets(data, [labels])
        return fast_forest.predict(data.ranked, target, [Forest(**entry) for entry in grid], seed)

    def permutation_scores(
        self, data: FoldData, versions: Sequence[Array], hyperparameters: Hyperparameters, seed: int
    ) -> Array:
        """Only the branches that a test row reaches are grown."""
        forest = Forest(**hyperparameters)
        targets = _targets(data, versions)
        estimates = [fast_forest.predict(data.ranked, target, [forest], seed)[0] for target in targets]
        return np.subtract(estimates, [[forest.base_rate(target)] for target in targets])

    def cost(self, settings: Settings, n_rows: int, n_features: int, n_tested: int) -> Cost:
        """Fitted to timings on a 2.4 GHz server core."""
        forests = _forests(settings.search, n_features)
        work = np.array([_tree_work(forest, n_rows, n_features) for forest in forests])
        # The search grows only the largest forest of each leaf size, feature count and weighting.
        largest: dict[tuple[object, ...], float] = {}
        for forest, amount in zip(forests, work, strict=True):
            kind = (forest.min_samples_leaf, forest.max_features, forest.class_weight)
            largest[kind] = max(largest.get(kind, 0), amount)
        trees = np.mean([forest.n_estimators for forest in forests])
        cells = n_rows * n_features
        ranking = 3e-9 * cells
        fixed_work = _tree_work(_fixed_forest(settings.search), n_rows, n_features)
        return Cost(
            fit=float(0.0015 * trees + 6e-8 * cells + 2.8e-8 * work.mean()),
            refit=float(0.003 + ranking + 1.2e-9 * work.mean()),
            search=0.003 + ranking + 4.5e-10 * sum(largest.values()),
            permutation=0.001 + ranking + 8e-10 * fixed_work,
        )

    def methods(self, settings: Settings, n_rows: int) -> list[str]:
        search = settings.search
        options = {name: getattr(search, name) for name in SEARCHED}
        sentences = [fitted_by_scikit_learn(self.label), search_sentence("forest", options, search)]
        if search.max_samples != "all" and search.max_samples < n_rows:
            sentences.append(f"Each tree drew at most {search.max_samples:,} training rows.")
        return sentences

    def setting_columns(self, hyperparameters: Hyperparameters) -> dict[str, Any]:
        columns = {name: hyperparameters[name] for name in SEARCHED}
        return columns | {"max_features": str(columns["max_features"])}


def _targets(data: FoldData, versions: Sequence[Array]) -> list[Target]:
    """What the forest is fitted to, for each version of the training labels. A far outlier is pulled in."""
    adjustment = data.adjustment
    if data.for_numbers:
        clipped = np.array([labels.clip(*outlier_fences(labels)) for labels in versions])
        return list(map(Target, adjustment.numbers(clipped) if adjustment else clipped))
    if adjustment:
        return list(map(Target, adjustment.answers(np.array(versions)), versions))
    return list(map(Target.from_answers, versions))


def _in_range(result: FoldResult, data: FoldData) -> FoldResult:
    """Without their covariates, answers can lie outside 0 to 1."""
    return result.as_probabilities() if data.adjustment and not data.for_numbers else result


def _fixed_forest(search: Search) -> Forest:
    return Forest(max_samples=None if search.max_samples == "all" else search.max_samples)


def _forests(search: Search, n_features: int) -> list[Forest]:
    """The grid, simplest first: shallow, large leaves, few features, few trees, no weights."""

    def complexity(forest: Forest) -> tuple[float, ...]:
        return (
            forest.max_depth or np.inf,
            -forest.min_samples_leaf,
            -forest.min_samples_split,
            forest.features_per_split(n_features),
            forest.n_estimators,
            forest.class_weight is not None,
        )

    options: list[list[Any]] = [
        [None if value == "none" else value for value in getattr(search, name)] for name in SEARCHED
    ]
    fixed = _fixed_forest(search)
    forests = [replace(fixed, **dict(zip(SEARCHED, values, strict=True))) for values in product(*options)]
    return sorted(dict.fromkeys(forests), key=complexity)


def _tree_work(forest: Forest, n_rows: int, n_features: int) -> float:
    """Rows scanned per feature drawn, over a tree's levels, times the features drawn."""
    drawn = forest.draws(n_rows)
    levels = min(forest.max_depth or np.inf, np.log2(drawn + 1))
    return forest.n_estimators * drawn * levels * (forest.features_per_split(n_features) + 16)
