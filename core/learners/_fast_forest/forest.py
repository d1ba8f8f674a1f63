"""A Random Forest's settings, its scikit-learn model, and its fast predictions through the kernel."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from functools import lru_cache
from typing import TYPE_CHECKING

import numpy as np

from convolens.core.arrays import Array
from convolens.core.learners._fast_forest import kernel
from convolens.core.learners._fast_forest.trees import grow
from convolens.core.learners.presorted import Ranked

if TYPE_CHECKING:
    from sklearn.ensemble import RandomForestClassifier, RandomForestRegressor

FEWEST_LEVELS = 16  # Rounding a normal target to these adds about 1% to its variance.
MOST_LEVELS = 1023


@dataclass(frozen=True)
class Target:
    """What a forest is fitted to.

    Attributes
    ----------
    values
        For each training row.
    answers
        For a yes/no outcome, the labels. They differ from the values once covariates have been removed from those.
    """

    values: Array
    answers: Array | None = None

    @classmethod
    def from_answers(cls, labels: Array) -> "Target":
        return cls(labels, labels)

    @property
    def is_binary(self) -> bool:
        return self.values is self.answers


@dataclass(frozen=True)
class Forest:
    """scikit-learn's parameters. The defaults are the fixed forest of the `quick` preset and the verdict."""

    n_estimators: int = 100
    max_depth: int | None = 10
    min_samples_split: int = 2
    min_samples_leaf: int = 2
    max_features: str | float = "sqrt"
    class_weight: str | None = None
    max_samples: int | None = None

    def fit(self, values: Array, target: Target, seed: int) -> "RandomForestClassifier | RandomForestRegressor":
        from sklearn.utils.class_weight import compute_sample_weight

        from convolens.core.learners._fast_forest.sklearn_forest import CappedForest

        if target.is_binary:
            return CappedForest(**asdict(self), random_state=seed).fit(values, target.values)
        weights = compute_sample_weight("balanced", target.answers) if self.balances(target) else None
        return self.regressor(seed).fit(values, target.values, weights)

    def regressor(self, seed: int) -> "RandomForestRegressor":
        from convolens.core.learners._fast_forest.sklearn_forest import CappedRegressionForest

        parameters = {name: value for name, value in asdict(self).items() if name != "class_weight"}
        return CappedRegressionForest(**parameters, random_state=seed)

    def balances(self, target: Target) -> bool:
        """Whether its trees draw as many rows of one answer as of the other."""
        return self.class_weight == "balanced" and target.answers is not None and np.ptp(target.answers) > 0

    def draws(self, rows: int) -> int:
        """The size of a tree's bootstrap sample."""
        return min(rows, self.max_samples or rows)

    def features_per_split(self, features: int) -> int:
        if isinstance(self.max_features, str):
            rule = {"sqrt": np.sqrt, "log2": np.log2}[self.max_features]
            return max(1, int(rule(features)))
        return max(1, int(self.max_features * features))

    def kernel_setting(self, features: int) -> tuple[int, int, int, int]:
        """A row of the `settings` of `trees.grow`."""
        return self.min_samples_leaf, self.features_per_split(features), self.max_depth or 2**30, self.min_samples_split

    def base_rate(self, target: Target, nodes: Array | None = None) -> float:
        """What this forest predicts when it knows nothing. `nodes` are its trees, if it has any.

        With balanced classes that is 0.5 for a forest without splits, and nearer the yes-rate the deeper its trees
        are, since a repeated row fills no more of the feature space. So the leaves are averaged by their distinct rows.
        """
        if not self.balances(target):
            return float(target.values.mean())
        if nodes is None:
            return float(np.mean([target.values[target.answers == answer].mean() for answer in (0, 1)]))
        leaves = nodes[nodes[:, 0] < 0]
        return float(np.average(leaves[:, 1], weights=leaves[:, 2]))


def predict(fold: Ranked, target: Target, forests: Sequence[Forest], seed: int, bootstrap: bool = True) -> Array:
    """The estimates, as forest x test row. The forests' trees are grown together."""
    test_rows = fold.test.shape[1]
    if not fold.can_learn(target.values):
        return np.array([np.full(test_rows, forest.base_rate(target)) for forest in forests])
    if target.answers is None:
        forests = [replace(forest, class_weight=None) for forest in forests]
    estimates = np.empty((len(forests), test_rows))
    no_nodes = np.empty((0, 3))
    for batch in _batches(tuple(forests), len(fold.train)):
        samples = _Samples.drawn(target, forests[batch.forests[0]], batch.sizes[-1], seed, bootstrap)
        votes = np.zeros((len(batch.settings), test_rows))
        grown = 0
        for size in dict.fromkeys(batch.sizes):  # A smaller forest is the first trees of a larger one.
            samples.grow(fold, slice(grown, size), batch.settings, votes, no_nodes)
            complete = batch.sizes == size
            estimates[batch.forests[complete]] = samples.unrounded(votes[batch.setting_of_forest[complete]] / size)
            grown = size
    return estimates


def grow_trees(fold: Ranked, target: Target, forest: Forest, seed: int) -> tuple[Array | None, Array]:
    """The whole forest, laid out as in `trees.grow`, if there is anything to learn; and its test estimates."""
    if not fold.can_learn(target.values):
        return None, np.full(fold.test.shape[1], forest.base_rate(target))
    samples = _Samples.drawn(target, forest, forest.n_estimators, seed, bootstrap=True)
    nodes = np.empty((2 * np.count_nonzero(samples.cells), 3))
    votes = np.zeros((1, fold.test.shape[1]))
    settings = np.array([forest.kernel_setting(len(fold.train))])
    nodes = nodes[: samples.grow(fold, slice(None), settings, votes, nodes)]
    is_leaf = nodes[:, 0] < 0
    nodes[is_leaf, 1] = samples.unrounded(nodes[is_leaf, 1])
    return nodes, samples.unrounded(votes[0] / forest.n_estimators)


@dataclass(frozen=True)
class _Batch:
    """The positions of forests that draw their rows alike, their rising numbers of trees, and distinct settings."""

    forests: Array
    sizes: Array
    settings: Array
    setting_of_forest: Array


@lru_cache(maxsize=8)
def _batches(forests: tuple[Forest, ...], features: int) -> list[_Batch]:
    by_draw: dict[tuple[str | None, int | None], list[int]] = {}
    for position, forest in sorted(enumerate(forests), key=lambda entry: entry[1].n_estimators):
        by_draw.setdefault((forest.class_weight, forest.max_samples), []).append(position)
    batches = []
    for positions in by_draw.values():
        members = [forests[position] for position in positions]
        sizes = np.array([forest.n_estimators for forest in members])
        all_settings = [forest.kernel_setting(features) for forest in members]
        settings, setting_of_forest = np.unique(all_settings, axis=0, return_inverse=True)
        batches.append(_Batch(np.array(positions), sizes, settings, setting_of_forest))
    return batches


@dataclass(frozen=True)
class _Samples:
    """Each tree's sample, packed as `kernel.py` describes, and its seed. Level 0 stands for `lowest`."""

    cells: Array
    packing: kernel.Packing
    seeds: Array
    lowest: float
    step: float

    @classmethod
    def drawn(cls, target: Target, forest: Forest, trees: int, seed: int, bootstrap: bool) -> "_Samples":
        rows = len(target.values)
        per_tree = forest.draws(rows) if bootstrap else rows
        if not bootstrap:
            draws = np.ones((trees, rows), np.int64)
        elif target.is_binary or forest.balances(target):
            draws = _draws_by_answer(np.asarray(target.answers), forest.balances(target), trees, per_tree, seed)
        else:
            draws = _plain_draws(rows, trees, per_tree, seed)
        dtype, packing = _packing(per_tree, target.is_binary)
        lowest = float(target.values.min())
        step = float(np.ptp(target.values)) / packing.highest_level
        levels = np.rint((target.values - lowest) / step).astype(np.int64)
        cells = draws * (1 + (levels << packing.level_shift)) + (draws > 0) * (1 << packing.count_shift)
        rounding_bias = levels.mean() * step + lowest - target.values.mean()
        return cls(cells.astype(dtype), packing, _tree_seeds(trees, seed), lowest - rounding_bias, step)

    def grow(self, fold: Ranked, trees: slice, settings: Array, votes: Array, nodes: Array) -> int:
        cells = self.cells[trees]
        seeds = self.seeds[trees]
        return grow(fold.train, fold.ranks, fold.test, cells, self.packing, seeds, settings, votes, nodes)

    def unrounded(self, mean_levels: Array) -> Array:
        """On the scale of the target."""
        return self.lowest + self.step * mean_levels


def _packing(draws: int, is_binary: bool) -> tuple[type, kernel.Packing]:
    """32 bits are quicker, and are used wherever they leave room for enough levels."""
    field_bits = draws.bit_length()
    highest_level = ((1 << max(31 - 2 * field_bits, 0)) - 1) // draws
    wanted = 1 if is_binary else MOST_LEVELS
    if highest_level >= min(wanted, FEWEST_LEVELS):
        return np.int32, kernel.Packing(field_bits, 31 - field_bits, min(highest_level, wanted))
    return np.int64, kernel.Packing(field_bits, 63 - field_bits, wanted)


@lru_cache(maxsize=8)
def _tree_seeds(trees: int, seed: int) -> Array:
    return np.random.default_rng([seed, 1]).integers(2**64, size=trees, dtype=np.uint64)


@lru_cache(maxsize=2)
def _uniform(trees: int, per_tree: int, seed: int) -> Array:
    return np.random.default_rng([seed, 0]).random((trees, per_tree))


@lru_cache(maxsize=2)
def _plain_draws(rows: int, trees: int, per_tree: int, seed: int) -> Array:
    """How often each tree draws each row."""
    return _counts((_uniform(trees, per_tree, seed) * rows).astype(int), rows)


def _draws_by_answer(answers: Array, balanced: bool, trees: int, per_tree: int, seed: int) -> Array:
    """The same, where a draw picks an answer, by its weight, and then one of its rows."""
    rows = len(answers)
    yes = answers.sum()
    share = 0.5 if balanced else answers.mean()
    uniform = _uniform(trees, per_tree, seed)
    place = np.where(uniform < share, uniform / share * yes, yes + (uniform - share) / (1 - share) * (rows - yes))
    yes_first = np.argsort(1 - answers, kind="stable")
    return _counts(yes_first[np.minimum(place.astype(int), rows - 1)], rows)


def _counts(drawn: Array, rows: int) -> Array:
    cells = drawn + rows * np.arange(len(drawn))[:, None]
    return np.bincount(cells.ravel(), minlength=len(drawn) * rows).reshape(len(drawn), rows)
