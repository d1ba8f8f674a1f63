"""A few folds, for work that is repeated many times. None trains on a person or cluster of its test conversations."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import sparse

from convolens.core.arrays import Array
from convolens.core.study.graph import ConversationGraph, Fold, merge_alike

FEWEST_FOLDS = 5  # In the verdict's test.
MOST_FOLDS = 10
LARGEST_COMPONENT = 0.35  # Of the rows. A larger set of people who are linked by meetings is cut into patches.
SMALLEST_TRAINING = 0.35  # Of the rows. A patch does not grow further.


def block_folds(graph: ConversationGraph, count: int, seed: int) -> list[Fold]:
    """About `count` folds, whatever order the ids are in. A row that would leave nothing to train on is in none.

    Where people fall into separate sets, whole sets are dealt out. Otherwise each fold is a patch of people who mostly
    met each other, such as an event, or a block of deciders and partners within one.
    """
    random = np.random.default_rng([seed, 7])
    sizes = np.bincount(graph.component)
    if sizes.max() <= LARGEST_COMPONENT * len(graph):
        fold_of_row = _dealt(sizes, count, random)[graph.component]
        tests = [fold_of_row == number for number in np.unique(fold_of_row)]
        return [Fold(np.flatnonzero(~test), np.flatnonzero(test)) for test in tests]
    priority = random.random(graph.present.shape[1])
    patches = _Patches(graph, graph.present, priority, SMALLEST_TRAINING * len(graph))
    return [fold for fold in merge_alike(patches.folds(count)) if len(fold.train)]


def folds_in_id_order(graph: ConversationGraph, count: int) -> list[Fold]:
    """For the `paper` preset: the participants' own folds if they are few, and otherwise patches.

    A fold's training set may be empty. Elsewhere use `block_folds`, since ids are often sorted by condition.
    """
    folds = merge_alike(graph.folds)
    if len(folds) > count:
        needs = graph.present if graph.with_counterparts else graph.deciders_and_clusters()
        folds = _Patches(graph, needs, np.zeros(needs.shape[1]), fewest_training=0).folds(count)
    return folds


def fold_of_each_row(folds: Sequence[Fold], n_rows: int) -> Array:
    """The number of the fold that tests each row, and 0 for a row that none tests."""
    numbers = np.zeros(n_rows, int)
    for number, fold in enumerate(folds):
        numbers[fold.test] = number
    return numbers


def _dealt(sizes: Array, count: int, random: np.random.Generator) -> Array:
    """A fold for each component. The largest go first, each to the fold that has the fewest rows so far."""
    shuffled = random.permutation(len(sizes))
    totals = np.zeros(count, int)
    fold_of_component = np.empty(len(sizes), int)
    for component in shuffled[np.argsort(-sizes[shuffled], kind="stable")]:
        fold_of_component[component] = totals.argmin()
        totals[fold_of_component[component]] += sizes[component]
    return fold_of_component


@dataclass(frozen=True)
class _Patches:
    """Grows sets of members, which are people and clusters, to hold out together.

    Attributes
    ----------
    needs
        Row x member: who must be held out for a row to be tested.
    priority
        For each member, a number from 0 up to 1 that breaks ties.
    fewest_training
        The training rows that a patch leaves, unless its first row alone leaves fewer.
    """

    graph: ConversationGraph
    needs: sparse.csr_array
    priority: Array
    fewest_training: float

    @cached_property
    def _needed_by(self) -> sparse.csc_array:
        return self.needs.T

    def folds(self, count: int) -> list[Fold]:
        open_rows = np.ones(len(self.graph), bool)
        folds: list[Fold] = []
        while open_rows.any():
            held, test = self._grow(open_rows, open_rows.sum() / max(count - len(folds), 1))
            folds.append(Fold(self.graph.untouched(held), np.flatnonzero(test)))
            open_rows &= ~test
        return folds

    def _grow(self, open_rows: Array, size: float) -> tuple[Array, Array]:
        """A mask of the members, and one of the `size` or so open rows that they cover."""
        held = np.zeros(self.needs.shape[1], bool)
        training = len(self.graph)
        while True:
            lacking = self.needs @ (~held).astype(np.int32)
            covered = open_rows & (lacking == 0)
            if covered.sum() >= size:
                return held, covered
            grown = held.copy()
            grown[self._next_members(held, open_rows & ~covered, lacking)] = True
            remaining = len(self.graph.untouched(grown))
            if covered.any() and remaining < min(training, self.fewest_training):
                return held, covered
            held = grown
            training = remaining

    def _next_members(self, held: Array, uncovered: Array, lacking: Array) -> Array:
        """The one who completes the most rows. Failing that, all who are needed for the nearest row."""
        gain = (self._needed_by @ (uncovered & (lacking == 1)).astype(np.int32)) * ~held
        if gain.any():
            return (gain + self.priority).argmax(keepdims=True)
        tie_breaks = (self.needs @ self.priority) % 1
        nearest = np.where(uncovered, lacking + tie_breaks, np.inf).argmin()
        return self.needs.indices[self.needs.indptr[nearest] : self.needs.indptr[nearest + 1]]
