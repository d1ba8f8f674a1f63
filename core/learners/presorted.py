"""A fold's rows with their gaps filled and their features ranked, from one sort of the whole table."""

from dataclasses import dataclass

import numpy as np
from numba import njit

from convolens.core.arrays import Array
from convolens.core.study.graph import Fold

TIE = np.float32(1e-7)  # scikit-learn never cuts between values this close.


@dataclass(frozen=True)
class Ranked:
    """One fold, as feature x row. The values are float32, and a gap holds that feature's training median."""

    train: Array
    ranks: Array
    test: Array

    def can_learn(self, labels: Array) -> bool:
        """With one class, or no feature that varies, a model is just its base rate."""
        return bool(labels.min() < labels.max() and self.ranks.any())


@dataclass(frozen=True)
class Presorted:
    """A table that is sorted once for all of its folds.

    Attributes
    ----------
    values
        Feature x row.
    order
        Each feature's rows in rising order, gaps last.
    clip
        The share of the training values at each end that is pulled in.
    """

    values: Array
    order: Array
    clip: float = 0.0

    @classmethod
    def from_table(cls, table: Array, clip: float = 0.0) -> "Presorted":
        """`table` is row x feature, with NaN for a gap."""
        values = np.ascontiguousarray(table.T, np.float32)
        return cls(values, np.argsort(values, axis=1).astype(np.uint16), clip)

    def fold(self, fold: Fold, features: Array | None = None) -> Ranked:
        """One fold of these features, or of all."""
        if features is None:
            features = np.arange(len(self.values))
        arrays = (self.values, self.order, features, fold.train.astype(np.int64), fold.test)
        ranked = Ranked(*_rank(*(_read_only(array) for array in arrays)))
        return _clipped(ranked, self.clip) if self.clip else ranked

    def any_varies(self) -> bool:
        """Whether any feature takes two values. The first usually does, so the others need not be ranked."""
        rows = np.arange(self.values.shape[1])
        everyone = Fold(rows, rows[:0])
        return any(self.fold(everyone, np.array([feature])).ranks.any() for feature in range(len(self.values)))


def _clipped(ranked: Ranked, share: float) -> Ranked:
    levels = [share, 1 - share]
    lowest, highest = np.quantile(ranked.train, levels, axis=1, method="nearest", keepdims=True)
    lowest_rank, highest_rank = np.quantile(ranked.ranks, levels, axis=1, method="nearest", keepdims=True)
    return Ranked(
        train=ranked.train.clip(lowest, highest),
        ranks=ranked.ranks.clip(lowest_rank, highest_rank) - lowest_rank,
        test=ranked.test.clip(lowest, highest),
    )


def _read_only(array: Array) -> Array:
    """Workers get large arrays read-only. Making all of them so spares numba a second compilation."""
    view = np.ascontiguousarray(array).view()
    view.flags.writeable = False
    return view


@njit(cache=True, nogil=True)
def _rank(values: Array, order: Array, features: Array, train: Array, test: Array) -> tuple[Array, Array, Array]:
    """The fields of `Ranked`."""
    size = len(train)
    train_position = np.full(values.shape[1], size, np.uint32)  # It stays `size` for a row that is not trained on.
    for position, row in enumerate(train):
        train_position[row] = position
    train_values = np.empty((len(features), size), np.float32)
    ranks = np.empty((len(features), size), np.int16)
    test_values = np.empty((len(features), len(test)), np.float32)
    sorted_values = np.empty(size + 1, np.float32)
    sorted_positions = np.empty(size + 1, np.uint32)

    for index, feature in enumerate(features):
        column = values[feature]
        known = 0
        for row in order[feature]:  # Every row is written, and the next overwrites it unless it is a training row.
            sorted_values[known] = column[row]
            sorted_positions[known] = train_position[row]
            known += train_position[row] < size
        while known and np.isnan(sorted_values[known - 1]):
            known -= 1
        gaps = size - known
        middle = known // 2
        median = np.float32((np.float64(sorted_values[(known - 1) // 2]) + sorted_values[middle]) / 2 if known else 0)

        rank = -1
        previous = np.float32(-np.inf)
        for step in range(size):  # The gaps were sorted last. As medians, they take their place in the middle.
            if step < middle:
                source = step
                value = sorted_values[source]
            elif step < middle + gaps:
                source = known + step - middle
                value = median
            else:
                source = step - gaps
                value = sorted_values[source]
            rank += int(value > previous + TIE)
            previous = value
            position = sorted_positions[source]
            train_values[index, position] = value
            ranks[index, position] = rank

        for query, row in enumerate(test):
            test_values[index, query] = median if np.isnan(column[row]) else column[row]
    return train_values, ranks, test_values
