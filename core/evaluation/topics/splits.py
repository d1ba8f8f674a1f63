"""Five folds of conversations with no person on both sides, and validation sets inside each."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from convolens.core.arrays import Array
from convolens.core.study.folds import block_folds, folds_in_id_order
from convolens.core.study.graph import ConversationGraph, Fold

FOLDS = 5
VALIDATIONS = 8  # An eighth of the 80% that a fold trains on is the paper's 10%.


@dataclass(frozen=True)
class NestedFold:
    """An outer fold, and the splits of its training rows into a part to fit and a part to validate on."""

    outer: Fold
    inner: list[Fold]


@dataclass(frozen=True)
class TopicSplitter:
    """A scikit-learn splitter of conversations that keeps every person on one side.

    Where people form separate circles, whole circles are dealt to the folds, stratified by topic. Where recurring
    people link most conversations, the folds are fixed, and each drops the training conversations that share a person
    with its tests.

    Attributes
    ----------
    circle
        For each conversation, the number of its set of people who met.
    fixed_folds
        The folds, where they cannot be dealt.
    """

    circle: Array
    seed: int
    fixed_folds: list[NestedFold] | None = None

    @classmethod
    def from_graph(
        cls, recordings: pd.DataFrame, graph: ConversationGraph, seed: int, in_id_order: bool = False
    ) -> "TopicSplitter":
        """`graph` has one row of the `recordings` table for each conversation.

        Ids and rows may be sorted by topic, so fixed folds follow them only `in_id_order`, as the paper preset asks.
        """
        circle_sizes = np.bincount(graph.component)
        if len(circle_sizes) >= FOLDS and circle_sizes.max() <= len(graph) / 3:
            return cls(graph.component, seed)

        def folds_of(part: ConversationGraph, count: int) -> list[Fold]:
            return folds_in_id_order(part, count) if in_id_order else block_folds(part, count, seed)

        fixed_folds = []
        for outer in _testing_all(folds_of(graph, FOLDS), len(graph)):
            inner = []
            if len(outer.train):
                training_graph = ConversationGraph(recordings, graph.rows[outer.train])
                for fold in folds_of(training_graph, VALIDATIONS):
                    inner.append(Fold(outer.train[fold.train], outer.train[fold.test]))
            fixed_folds.append(NestedFold(outer, inner))
        return cls(graph.component, seed, fixed_folds)

    def split(self, X: object, y: ArrayLike, groups: object = None) -> Iterator[tuple[Array, Array]]:
        """The training and test rows of each outer fold. `y` holds the topics; `X` and `groups` are not used."""
        labels = np.unique(np.asarray(y), return_inverse=True)[1]
        for fold in self.outer(labels):
            yield fold.train, fold.test

    def get_n_splits(self, X: object = None, y: object = None, groups: object = None) -> int:
        """The number of outer folds."""
        if self.fixed_folds is not None:
            return len(self.fixed_folds)
        return min(FOLDS, len(np.unique(self.circle)))

    def outer(self, labels: Array) -> list[Fold]:
        """The outer folds, for topics coded as 0, 1, 2..."""
        if self.fixed_folds is not None:
            return [fold.outer for fold in self.fixed_folds]
        return self._deal(np.arange(len(labels)), labels, FOLDS)

    def nested(self, labels: Array) -> list[NestedFold]:
        """The outer folds with their inner ones. Stratification follows the labels, so permuted ones get their own."""
        if self.fixed_folds is not None:
            return self.fixed_folds
        return [NestedFold(fold, self._deal(fold.train, labels, VALIDATIONS)) for fold in self.outer(labels)]

    def _deal(self, rows: Array, labels: Array, count: int) -> list[Fold]:
        """Sort the circles by size and then by their topics, and deal them to `count` folds in turn."""
        circles, circle_of_row = np.unique(self.circle[rows], return_inverse=True)
        topic_counts = np.zeros((labels.max() + 1, len(circles)))
        np.add.at(topic_counts, (labels[rows], circle_of_row), 1)
        tie_breaker = np.random.default_rng(self.seed).permutation(len(circles))
        order = np.lexsort((tie_breaker, *topic_counts, -topic_counts.sum(axis=0)))
        fold_of_row = order.argsort()[circle_of_row] % count
        return [Fold(rows[fold_of_row != fold], rows[fold_of_row == fold]) for fold in range(min(count, len(circles)))]


def _testing_all(folds: list[Fold], conversations: int) -> list[Fold]:
    """The folds, and one with nothing to train on for any conversations that they do not test."""
    is_tested = np.zeros(conversations, bool)
    for fold in folds:
        is_tested[fold.test] = True
    if is_tested.all():
        return folds
    return [*folds, Fold(np.empty(0, int), np.flatnonzero(~is_tested))]
