"""Who met whom, and so which rows can be trained on when others are tested."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from convolens.core.arrays import Array

FEWEST_UNITS = 8  # For a bootstrap to resample.


@dataclass(frozen=True)
class Fold:
    """Positions among a model's rows."""

    train: Array
    test: Array


def codes(values: pd.Series) -> Array:
    """Values as 0, 1, 2... in sorted order, and -1 for a missing one."""
    return pd.factorize(values, sort=True)[0]


class ConversationGraph:
    """Who met whom, for the rows of one model.

    `study` has every row of the recordings table, since people are counterparts even where no decision was observed.
    `rows` are the positions of the model's rows in it.
    """

    def __init__(self, study: pd.DataFrame, rows: Array, hold_out: str = "counterparts") -> None:
        conversation = codes(study["conversation"])
        person = codes(study["participant"])
        cluster = codes(study["cluster"])
        self.rows = rows
        self.names = np.array(sorted(study["participant"].unique()), dtype=object)
        self.conversation = conversation[rows]
        self.person = person[rows]
        self.cluster = cluster[rows]
        self.with_counterparts = hold_out == "counterparts"
        # People and clusters are both "members" of a conversation: one rule then holds either out.
        has_cluster = cluster >= 0
        members = np.r_[person, len(self.names) + cluster[has_cluster]]
        incidence = (np.ones(len(members)), (np.r_[conversation, conversation[has_cluster]], members))
        self._members = sparse.csr_array(sparse.csr_array(incidence) > 0, dtype=np.int32)
        self.present = self._members[self.conversation]  # Row x member.

    def __len__(self) -> int:
        return len(self.rows)

    @property
    def identity(self) -> tuple[object, ...]:
        """What a cache has to know of this graph."""
        return (
            self.rows,
            self.person,
            self.conversation,
            self._members.indices,
            self._members.indptr,
            self.with_counterparts,
        )

    def subset(self, positions: Array) -> "ConversationGraph":
        """The graph of some of these rows. It shares what is known of the whole study, and so is quick to make."""
        graph = ConversationGraph.__new__(ConversationGraph)
        graph.names = self.names
        graph.with_counterparts = self.with_counterparts
        graph._members = self._members
        graph.rows = self.rows[positions]
        graph.conversation = self.conversation[positions]
        graph.person = self.person[positions]
        graph.cluster = self.cluster[positions]
        graph.present = self.present[positions]
        return graph

    @cached_property
    def partner(self) -> Array:
        """A number for the other people in each row's conversation."""
        others = [
            tuple(other for other in people if other != person)
            for person, people in zip(self.person, self.people, strict=True)
        ]
        return pd.factorize(pd.Series(others))[0]

    @cached_property
    def people(self) -> list[tuple[int, ...]]:
        """Everyone in each row's conversation."""
        return [tuple(sorted(row)) for row in self.present[:, : len(self.names)].tolil().rows]

    @cached_property
    def component(self) -> Array:
        """Rows that no chain of meetings links are in different components."""
        label = connected_components(self._members.T @ self._members, directed=False)[1]
        return np.unique(label[self.person], return_inverse=True)[1]

    def untouched(self, held: Array) -> Array:
        """The rows in whose conversation no held-out member takes part."""
        return np.flatnonzero(self.present @ held.astype(np.int32) == 0)

    @cached_property
    def folds(self) -> list[Fold]:
        """One fold per person who decides. A fold's training set may be empty."""
        met = sparse.csr_array(self._members.T @ self._members)
        folds = []
        for person in np.unique(self.person):
            held = np.zeros(met.shape[0], bool)
            held[met.indices[met.indptr[person] : met.indptr[person + 1]]] = True
            if not self.with_counterparts:
                held[: len(self.names)] = np.arange(len(self.names)) == person
            folds.append(Fold(self.untouched(held), np.flatnonzero(self.person == person)))
        return folds

    def deciders_and_clusters(self) -> sparse.csr_array:
        """Row x member: the decider and the clusters, without the counterparts."""
        cells = (np.arange(len(self)), self.person)
        deciders = sparse.csr_array((np.ones(len(self), np.int32), cells), (len(self), len(self.names)))
        return sparse.hstack([deciders, self.present[:, len(self.names) :]], format="csr")

    def independent_units(self) -> tuple[str, Array]:
        """What a bootstrap resamples: the coarsest grouping that leaves enough units, and its name."""
        if (self.cluster >= 0).all() and len(np.unique(self.cluster)) >= FEWEST_UNITS:
            return "clusters", self.cluster
        sizes = np.bincount(self.component)
        if len(sizes) >= FEWEST_UNITS and sizes.max() <= len(self) / 4:
            return "sets of people who met", self.component
        return "participants", self.person

    def best_connected(self) -> str:
        """The person who takes part in the most of these conversations."""
        return self.names[self.present[:, : len(self.names)].sum(axis=0).argmax()]


def merge_alike(folds: list[Fold]) -> list[Fold]:
    """Folds with one training set learn the same, so each such set is fitted once, for all of their test rows."""
    tests: dict[bytes, list[Fold]] = {}
    for fold in folds:
        tests.setdefault(fold.train.tobytes(), []).append(fold)
    return [Fold(alike[0].train, np.unique(np.concatenate([fold.test for fold in alike]))) for alike in tests.values()]
