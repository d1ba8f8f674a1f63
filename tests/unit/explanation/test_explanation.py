from itertools import permutations

import numpy as np
import pandas as pd
import pytest

from convolens.core.explanation.adjacent import adjacent_correlations, interval_correlations
from convolens.core.explanation.importance import fold_importance, interval_shares
from convolens.core.explanation.stability import jaccard, rankings
from convolens.core.features.table import COLUMNS
from convolens.core.learners._fast_forest.forest import Forest, Target
from convolens.core.learners._fast_forest.sklearn_shap import as_nodes, explain_forest
from convolens.core.learners._fast_forest.tree_shap import tree_shap


@pytest.mark.parametrize("digits", [1, 2, 6])
def test_shap_values_add_up_on_rounded_features(digits):
    random = np.random.default_rng(digits)
    values = random.gamma(1, 0.4, (300, 30)).round(digits).astype(np.float32)
    model = Forest(30, None).fit(values[:200], Target.from_answers(random.integers(2, size=200)), 0)
    base, shap_values = explain_forest(model, values[:100], values[200:])
    assert np.abs(base + shap_values.sum(axis=1) - model.predict_proba(values[200:])[:, 1]).max() < 1e-6


@pytest.mark.parametrize(("features", "background"), [(3, 100), (30, 100), (30, 7)])
def test_the_fast_shap_values_equal_the_shap_packages(features, background):
    random = np.random.default_rng(0)
    values = random.normal(size=(220, features)).round(1).astype(np.float32)
    model = Forest(10, None, 2, 1).fit(values[:200], Target.from_answers(random.integers(2, size=200)), 0)
    found = tree_shap(as_nodes(model), 10, values[:background].T.copy(), values[200:].T.copy())
    np.testing.assert_allclose(found, explain_forest(model, values[:background], values[200:])[1], atol=1e-6)


def test_shap_values_add_up_on_very_deep_trees():
    values = np.vstack([np.eye(70), np.zeros((70, 70))]).astype(np.float32)
    model = Forest(2, None, 2, 1, 1.0).fit(values, Target.from_answers(np.arange(140) < 70), 0)
    rows = np.zeros((1, 70), np.float32)
    base, shap_values = explain_forest(model, np.ones((1, 70), np.float32), rows)
    assert min(tree.get_depth() for tree in model.estimators_) > 35
    assert base + shap_values.sum() == pytest.approx(model.predict_proba(rows)[0, 1], abs=1e-6)


def test_shap_values_equal_the_definition():
    random = np.random.default_rng(0)
    values = random.normal(size=(60, 4)).round(1).astype(np.float32)
    model = Forest(5).fit(values, Target.from_answers(values[:, 0] * values[:, 1] > 0), 0)
    background, row, expected = values[:20], values[30], np.zeros(4)
    for order in permutations(range(4)):
        mixed = background.copy()
        for feature in order:
            before = model.predict_proba(mixed)[:, 1].mean()
            mixed[:, feature] = row[feature]
            expected[feature] += (model.predict_proba(mixed)[:, 1].mean() - before) / 24
    np.testing.assert_allclose(explain_forest(model, background, row[None])[1][0], expected, atol=1e-7)


def test_folds_count_equally_and_shares_are_normalised_within_each():
    by_fold = fold_importance(np.array([[1, -1, 2], [-1, 1, 2], [0, 30, -10], [0, 0, 0]]), np.array([0, 0, 1, 2]))
    assert by_fold.tolist() == [[1, 1, 2], [0, 30, 10], [0, 0, 0]]
    shares = interval_shares(by_fold, pd.DataFrame({"interval_index": [0, 0, 1], "modality": "m"}), 500, 0)[:2]
    assert shares[["value", "low", "high"]].to_numpy().tolist() == [[0.625, 0.5, 0.75], [0.375, 0.25, 0.5]]


def test_jaccard_ignores_unused_features():
    columns = pd.DataFrame([(index, "m", "self", name) for index in (0, 1) for name in "ab"], columns=COLUMNS)
    by_fold = np.array([[3, 2, 1, 0], [0, 2, 3, 1], [5, 0, 0, 0], [0, 0, 0, 0]])
    np.testing.assert_allclose(jaccard(rankings(by_fold, columns, "feature"), 2)[0], [np.nan, 1 / 3, 1 / 2, np.nan])
    np.testing.assert_allclose(jaccard(rankings(by_fold, columns, "behaviour"), 2)[0], [np.nan, 1, 1 / 2, np.nan])


def test_adjacent_correlations_pair_the_same_feature():
    columns = pd.DataFrame([(index, "m", "self", name) for index in (0, 1) for name in "ab"], columns=COLUMNS)
    values = np.array([[1, 1, 2, 4], [2, 2, 4, 3], [3, 3, 6, 2], [np.nan, 4, 0, 1]])
    found = adjacent_correlations(columns, values)
    assert (found["name"].tolist(), found["n"].tolist()) == (["a", "b"], [3, 4])
    assert found["r"].tolist() == pytest.approx([1, -1])
    assert interval_correlations(columns, values)["median_abs_r"].tolist() == pytest.approx([1, 1])
