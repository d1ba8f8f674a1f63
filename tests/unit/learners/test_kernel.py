from itertools import product

import numpy as np
import pytest
from scipy.stats import rankdata
from sklearn.impute import SimpleImputer
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

from convolens.core.learners._fast_forest.forest import Forest, Target, grow_trees, predict
from tests.helpers import ranked

answers = Target.from_answers


def awkward_data(seed, rows=160, features=40):
    """Tied, constant and missing values, with some signal."""
    random = np.random.default_rng(seed)
    values = random.normal(size=(rows, features))
    labels = (values[:, 0] + values[:, 1] + random.normal(size=rows) > 0.7).astype(int)
    values[:, ::2] = values[:, ::2].round()
    values[:, features // 2 :] = 1
    values[random.random(values.shape) < 0.05] = np.nan
    return values, labels


@pytest.mark.parametrize(("rows", "digits"), [(300, 6), (300, 1), (1500, 6)])
def test_without_randomness_a_tree_equals_scikit_learns(rows, digits):
    compared = 0
    for seed, (depth, split, leaf) in enumerate(product([2, 4, None], [2, 30], [1, 8, 20])):
        random = np.random.default_rng(seed)
        values = random.normal(size=(rows + 100, 19)).round(digits).astype(np.float32)
        labels = (values[:rows, 0] + random.normal(size=rows) > 0).astype(int)
        settings = {"max_depth": depth, "min_samples_split": split, "min_samples_leaf": leaf}
        trees = [DecisionTreeClassifier(**settings, random_state=n).fit(values[:rows], labels) for n in range(12)]
        expected = np.array([tree.predict_proba(values[rows:])[:, 1] for tree in trees])
        untied = np.ptp(expected, axis=0) == 0  # Its seed only breaks ties between gains.
        forest = Forest(n_estimators=1, max_features=1.0, **settings)
        found = predict(ranked(values[:rows], values[rows:]), answers(labels), [forest], 0, bootstrap=False)[0]
        np.testing.assert_allclose(found[untied], expected[0, untied], atol=1e-12)
        compared += untied.sum()
    assert compared > 1400


def test_a_shared_search_equals_one_setting_at_a_time():
    values, labels = awkward_data(0)
    fold = ranked(values[:140], values[140:])
    options = ([3, 8], [2, 5, None], [2, 10], [1, 2, 8], ["log2", "sqrt", 0.05, 0.6], [None, "balanced"])
    grid = [Forest(*settings) for settings in product(*options)]
    alone = [predict(fold, answers(labels[:140]), [forest], 5)[0] for forest in grid]
    np.testing.assert_array_equal(predict(fold, answers(labels[:140]), grid, 5), alone)


def test_a_rows_prediction_does_not_depend_on_the_other_test_rows():
    values, labels = awkward_data(1)
    together = predict(ranked(values[:140], values[140:]), answers(labels[:140]), [Forest()], 0)
    assert predict(ranked(values[:140], values[145:146]), answers(labels[:140]), [Forest()], 0)[0, 0] == together[0, 5]


def test_forests_differ_from_scikit_learn_no_more_than_its_seeds_do():
    values, labels = awkward_data(2, rows=220)
    fold = ranked(values[:120], values[120:])
    train, test = fold.train.T, fold.test.T
    grid = [
        Forest(100, *settings) for settings in product([3, None], [2, 20], [1, 8], ["sqrt", 0.05], [None, "balanced"])
    ]
    ours, theirs = [], []
    for seed, forest in enumerate(grid):
        first, second = (forest.fit(train, answers(labels[:120]), seed + n).predict_proba(test)[:, 1] for n in (0, 100))
        ours.append(
            np.mean((predict(ranked(values[:120], values[120:]), answers(labels[:120]), [forest], seed) - first) ** 2)
        )
        theirs.append(np.mean((second - first) ** 2))
    assert np.mean(np.divide(ours, theirs)) < 1.15


def test_whole_trees_predict_what_the_grown_branches_do():
    values, labels = awkward_data(3)
    fold, forest = ranked(values[:140], values[140:]), Forest(20, None, 2, 1, 0.3, "balanced")
    nodes, probability = grow_trees(fold, answers(labels[:140]), forest, 0)
    np.testing.assert_array_equal(probability, predict(fold, answers(labels[:140]), [forest], 0)[0])
    for row, expected in zip(fold.test.T, probability, strict=True):
        leaves = []
        for node in nodes[:20]:
            while node[0] >= 0:
                node = nodes[int(node[2] + (row[int(node[0])] > node[1]))]
            leaves.append(node[1])
        assert np.mean(leaves) == pytest.approx(expected)


@pytest.mark.parametrize("rows", [1, 2, 7, 30])
def test_gaps_and_ranks_equal_scikit_learns_imputer_and_scipy(rows):
    values = awkward_data(rows, 40)[0].astype(np.float32)
    values[np.random.default_rng(0).random(values.shape) < 0.3] = np.nan
    imputer, fold = (
        SimpleImputer(strategy="median", keep_empty_features=True).fit(values[:rows]),
        ranked(values[:rows], values[rows:]),
    )
    np.testing.assert_allclose(np.hstack([fold.train, fold.test]).T, imputer.transform(values), atol=1e-6)
    np.testing.assert_array_equal(fold.ranks, rankdata(fold.train, "dense", axis=1) - 1)


def test_a_cap_on_each_trees_rows_acts_as_in_scikit_learn():
    values, labels = awkward_data(4, rows=1300)
    fold, forest = ranked(values[:1200], values[1200:]), Forest(max_samples=150)
    nodes = grow_trees(fold, answers(labels[:1200]), forest, 0)[0]
    models = [forest.fit(fold.train.T, answers(labels[:1200]), seed) for seed in range(4)]
    distinct = np.mean([tree.tree_.n_node_samples[0] for tree in models[0].estimators_])
    assert nodes[nodes[:, 0] < 0, 2].sum() / 100 == pytest.approx(distinct, abs=2)
    assert distinct == pytest.approx(1200 * (1 - np.exp(-150 / 1200)), abs=2)
    theirs = np.array([model.predict_proba(fold.test.T)[:, 1] for model in models])
    ours = np.array([predict(fold, answers(labels[:1200]), [forest], seed)[0] for seed in range(4)])
    assert np.mean((ours[:, None] - theirs) ** 2) < 1.15 * 2 * theirs.var(axis=0, ddof=1).mean()


def test_a_cap_above_the_training_rows_changes_nothing():
    values, labels = awkward_data(5)
    fold, forests = ranked(values[:140], values[140:]), [Forest(10), Forest(10, max_samples=1000)]
    np.testing.assert_array_equal(*predict(fold, answers(labels[:140]), forests, 0))
    np.testing.assert_array_equal(
        *(one.fit(fold.train.T, answers(labels[:140]), 0).predict_proba(fold.test.T) for one in forests)
    )


@pytest.mark.parametrize(("rows", "highest"), [(200, 163), (700, 1023)])
def test_a_regression_tree_equals_scikit_learns_where_no_rounding_is_needed(rows, highest):
    """The first size is packed into 32 bits, and the second into 64."""
    random = np.random.default_rng(rows)
    values = random.normal(size=(rows + 100, 19)).astype(np.float32)
    signal = values[:rows, 0] + values[:rows, 1] ** 2 + random.normal(size=rows)
    target = np.rint((signal - signal.min()) / np.ptp(signal) * highest) / 10 - 3
    expected = DecisionTreeRegressor(max_depth=4, min_samples_leaf=8).fit(values[:rows], target).predict(values[rows:])
    forest = Forest(1, max_depth=4, min_samples_leaf=8, max_features=1.0)
    found = predict(ranked(values[:rows], values[rows:]), Target(target), [forest], 0, bootstrap=False)[0]
    np.testing.assert_allclose(found, expected, atol=1e-9)


@pytest.mark.parametrize("rows", [120, 500])
def test_regression_forests_differ_from_scikit_learn_no_more_than_its_seeds_do(rows):
    values, _ = awkward_data(6, rows + 150, features=12)
    target = Target(np.nan_to_num(values[:rows, 1]) + np.random.default_rng(0).exponential(size=rows))
    fold = ranked(values[:rows], values[rows:])
    theirs = np.array([Forest(30).fit(fold.train.T, target, seed).predict(fold.test.T) for seed in range(4)])
    ours = np.array([predict(fold, target, [Forest(30)], seed)[0] for seed in range(4)])
    assert np.mean((ours[:, None] - theirs) ** 2) < 1.2 * 2 * theirs.var(axis=0, ddof=1).mean()
