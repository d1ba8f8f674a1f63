"""What a learner is given: one fold's rows, with their gaps filled and the covariates removed."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from convolens.core.arrays import Array
from convolens.core.features.intervals import WHOLE
from convolens.core.learners.adjustment import Adjustment
from convolens.core.learners.presorted import Presorted, Ranked
from convolens.core.study.graph import ConversationGraph, Fold


def behaviour_numbers(columns: pd.DataFrame) -> Array:
    """A number for each feature, which it shares with the same behaviour in the other intervals."""
    keys = columns.assign(whole=columns["interval_index"] == WHOLE)
    numbers = np.empty(len(columns), int)
    for number, positions in enumerate(keys.groupby(["modality", "side", "name", "whole"]).indices.values()):
        numbers[positions] = number
    return numbers


@dataclass(frozen=True)
class FoldData:
    """The features of one fold. A gap holds the training rows' median. It has no labels, so none can leak.

    Attributes
    ----------
    ranked
        The features as they were measured. A learner that uses them must remove the covariates from the labels.
    adjustment
        Removes the covariates, if the model has any.
    for_numbers
        Whether the labels are numbers. Otherwise they are 0 and 1.
    """

    ranked: Ranked
    behaviours: Array
    graph: ConversationGraph
    fold: Fold
    adjustment: Adjustment | None = None
    for_numbers: bool = False

    @property
    def train(self) -> Array:
        """Row x feature, without what the covariates explain."""
        return self._adjusted[0]

    @property
    def test(self) -> Array:
        """Likewise, by what the covariates explain in the training rows."""
        return self._adjusted[1]

    @cached_property
    def _adjusted(self) -> tuple[Array, Array]:
        train = self.ranked.train.T
        test = self.ranked.test.T
        return self.adjustment.features(train, test) if self.adjustment else (train, test)

    def training_graph(self) -> ConversationGraph:
        return self.graph.subset(self.fold.train)

    def can_learn(self, labels: Array) -> bool:
        """With one class, or no feature that varies, a model is just its base rate."""
        return self.ranked.can_learn(labels)


@dataclass(frozen=True)
class SortedFeatures:
    """A model's features, sorted once so that any fold's medians and ranks take no further sorting."""

    presorted: Presorted
    behaviours: Array
    graph: ConversationGraph
    covariates: Array | None = None
    for_numbers: bool = False

    @classmethod
    def from_values(
        cls,
        values: Array,
        columns: pd.DataFrame,
        graph: ConversationGraph,
        clip: float = 0.0,
        covariates: Array | None = None,
        for_numbers: bool = False,
    ) -> "SortedFeatures":
        """`values` and `covariates` have a row for each of the graph's. `clip` is the share pulled in at each end."""
        without_folds = graph.subset(np.arange(len(graph)))  # The folds are large, and this goes to every task.
        presorted = Presorted.from_table(values, clip)
        return cls(presorted, behaviour_numbers(columns), without_folds, covariates, for_numbers)

    @property
    def n_features(self) -> int:
        return len(self.behaviours)

    def fold(self, fold: Fold, kept: Array | None = None) -> FoldData:
        """With only the `kept` features, if they are given."""
        behaviours = self.behaviours if kept is None else self.behaviours[kept]
        adjustment = None if self.covariates is None else Adjustment.for_fold(self.covariates, fold)
        return FoldData(self.presorted.fold(fold, kept), behaviours, self.graph, fold, adjustment, self.for_numbers)
