"""Interventional SHAP values of a scikit-learn forest, from the shap package."""

from typing import Any

import numpy as np

from convolens.core.arrays import Array
from convolens.core.learners._fast_forest.tree_shap import tree_shap
from convolens.core.learners.shap_values import estimates_of

ADDITIVITY = 5e-7


def explain_forest(model: Any, background: Array, rows: Array) -> tuple[float, Array]:
    """The base value, and each float32 row's SHAP values for its estimate."""
    import shap

    trees = [estimator.tree_ for estimator in model.estimators_]
    # shap's time grows with the number of columns, so it sees only those that a tree uses.
    used = np.unique(np.concatenate([tree.feature[tree.feature >= 0] for tree in trees]))
    values = np.zeros(rows.shape)
    if len(used):
        ensemble = [
            {
                "children_left": tree.children_left,
                "children_right": tree.children_right,
                "children_default": tree.children_left,
                "features": np.where(tree.feature >= 0, np.searchsorted(used, tree.feature), -1),
                "thresholds": _floor_to_float32(tree.threshold),
                "values": tree.value[:, 0, -1:] / len(trees),
                "node_sample_weight": tree.weighted_n_node_samples.copy(),
            }
            for tree in trees
        ]
        data = background[:, used].astype(float)
        explainer = shap.TreeExplainer({"trees": ensemble}, data, feature_perturbation="interventional")
        values[:, used] = explainer.shap_values(rows[:, used].astype(float), check_additivity=False)
    # One call for both, since scikit-learn's time goes by the trees and not by the rows.
    of_background, of_rows = np.split(estimates_of(model, np.vstack([background, rows])), [len(background)])
    base = float(of_background.mean())
    scale = max(1.0, *(np.abs(tree.value).max() for tree in trees))
    if not np.abs(base + values.sum(axis=1) - of_rows).max() < ADDITIVITY * scale:
        # shap overflows on a path with more than about 30 distinct features.
        values = tree_shap(
            as_nodes(model), len(trees), np.ascontiguousarray(background.T), np.ascontiguousarray(rows.T)
        )
    return base, values


def as_nodes(model: Any) -> Array:
    """The forest in the layout of `trees.grow`."""
    queue = [(estimator.tree_, 0) for estimator in model.estimators_]
    nodes = []
    for tree, node in queue:
        if tree.feature[node] < 0:
            nodes.append((-1, tree.value[node, 0, -1], tree.n_node_samples[node]))
        else:
            nodes.append((tree.feature[node], tree.threshold[node], len(queue)))
            queue += [(tree, tree.children_left[node]), (tree, tree.children_right[node])]
    return np.array(nodes, float)


def _floor_to_float32(thresholds: Array) -> Array:
    """shap rounds thresholds to float32, which can send a row the other way. Rounding down never does."""
    nearest = thresholds.astype(np.float32)
    return np.where(nearest > thresholds, np.nextafter(nearest, np.float32(-np.inf)), nearest).astype(float)
