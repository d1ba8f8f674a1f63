"""Permuted labels that keep their dependence and lose only their tie to behaviour.

Rows are related in several ways: one decider, one partner, one pair, one event. For each relation, the dependence
is measured as the sum, over its units, of the squared excess of the outcome in the unit. A plain shuffle drives those
sums to their chance level, which makes any model look better than it is. So a shuffle is followed by annealed swaps
until every sum is back at its observed value (constrained randomisation). This works on any design, including events
linked by repeat attendance, where no relabelling of people maps the design onto itself.

The same swaps bring the outcome's covariance with each covariate back to its observed value.
"""

from collections.abc import Hashable, Iterable
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from convolens.core.arrays import Array
from convolens.core.evaluation.annealing import Constraints, anneal
from convolens.core.study.covariate_basis import residuals
from convolens.core.study.graph import ConversationGraph

Relation = list[tuple[Hashable, ...]]  # The units that each row belongs to.


@dataclass(frozen=True)
class Dependence:
    """How the labels of a model's rows can hang together.

    Attributes
    ----------
    rows, units
        Pairs of a row and a unit that it belongs to.
    relation
        Of each unit.
    covariates
        Row x column.
    block
        Of each row. The rows of a block have one label, and keep having one.
    """

    rows: Array
    units: Array
    relation: Array
    covariates: Array
    block: Array

    @classmethod
    def from_relations(cls, relations: Iterable[Relation], covariates: Array) -> "Dependence":
        """A unit of one row or of all rows says nothing, and relations with the same units count once."""
        n_rows = len(covariates)
        distinct: dict[frozenset[tuple[int, ...]], None] = {}
        for relation in relations:
            rows_of: dict[Hashable, list[int]] = {}
            for row, keys in enumerate(relation):
                for key in keys:
                    rows_of.setdefault(key, []).append(row)
            if informative := frozenset(tuple(rows) for rows in rows_of.values() if 1 < len(rows) < n_rows):
                distinct[informative] = None
        members = [rows for units in distinct for rows in sorted(units)]
        return cls(
            rows=np.array([row for rows in members for row in rows], np.int64),
            units=np.repeat(np.arange(len(members)), list(map(len, members))),
            relation=np.repeat(np.arange(len(distinct)), list(map(len, distinct))),
            covariates=covariates,
            block=np.arange(n_rows),
        )

    @property
    def membership(self) -> sparse.csr_array:
        """Row x unit."""
        shape = (len(self.block), len(self.relation))
        return sparse.csr_array((np.ones(len(self.rows)), (self.rows, self.units)), shape)

    @property
    def n_blocks(self) -> int:
        return int(self.block.max()) + 1

    def with_blocks(self, labels: Array) -> "Dependence":
        """Where the labels never differ within a relation's units, as a person's diagnosis does not, join its rows."""
        first_row = self.rows[np.searchsorted(self.units, self.units)]
        differing = self.relation[self.units[labels[self.rows] != labels[first_row]]]
        is_joined = ~np.isin(self.relation[self.units], differing)
        links = (np.ones(is_joined.sum()), (self.rows[is_joined], first_row[is_joined]))
        _, block = connected_components(sparse.csr_array(links, (len(labels), len(labels))), directed=False)
        return Dependence(self.rows, self.units, self.relation, self.covariates, block)

    def versions(self, labels: Array, seed: int, numbers: Iterable[int]) -> list[Array]:
        """For labels that number classes. Number 0 is the real labels, and every other number a permutation."""
        return NullOutcomes(labels, np.eye(labels.max() + 1)[labels], self, seed).versions(numbers)


@dataclass(frozen=True)
class NullOutcomes:
    """Numbered versions of the `labels`. `values` is row x column: the labels as `Outcome.as_numbers` gives them."""

    labels: Array
    values: Array
    dependence: Dependence
    seed: int

    def versions(self, numbers: Iterable[int]) -> list[Array]:
        """Number 0 is the real labels, and every other number a permutation."""
        return [self.labels[self.donors(number)] for number in numbers]

    def donors(self, number: int) -> Array:
        """For each row, the row whose label it gets."""
        if number not in self._drawn:
            random = np.random.default_rng([self.seed, number])
            order = random.permutation(self._first_rows)
            if len(self._constraints.relation):
                anneal(order, self._coordinates, self._constraints, random)
            self._drawn[number] = order[self.dependence.block]
        return self._drawn[number]

    @cached_property
    def _drawn(self) -> dict[int, Array]:
        """So that a model's learners share the work."""
        return {0: np.arange(len(self.labels))}

    @cached_property
    def _first_rows(self) -> Array:
        return np.unique(self.dependence.block, return_index=True)[1]

    @cached_property
    def _coordinates(self) -> Array:
        """The values, centred and turned so that they take as few columns as they can."""
        centred = self.values - self.values.mean(axis=0)
        _, sizes, directions = np.linalg.svd(centred, full_matrices=False)
        kept = directions[sizes >= 1e-9 * sizes.max()]
        return (centred[:, None, :] * kept).sum(axis=2)  # Unlike a matrix product, this keeps equal rows equal.

    @cached_property
    def _constraints(self) -> Constraints:
        dependence = self.dependence
        n_rows = len(self.labels)
        in_block = sparse.csr_array((np.ones(n_rows), (dependence.block, np.arange(n_rows))))
        units = dependence.membership
        spans_blocks = ((in_block @ units) > 0).sum(axis=0) > 1
        units = units[:, spans_blocks]
        relation = np.unique(dependence.relation[spans_blocks], return_inverse=True)[1]
        unexplained = residuals(self._coordinates, dependence.covariates)
        excess = units.T @ unexplained
        sizes = units.sum(axis=0)

        # Each covariate is one more unit, to which every row belongs in proportion to its value. They are the last
        # relation, and their excess is over the observed sum.
        covariates = np.linalg.qr(dependence.covariates - dependence.covariates.mean(axis=0))[0]
        weights = sparse.csr_array(in_block @ sparse.hstack([units, sparse.csr_array(covariates)]))
        expected = np.vstack([units.T @ (self._coordinates - unexplained), covariates.T @ self._coordinates])
        pairs = np.bincount(relation, sizes * (sizes - 1))
        return Constraints(
            starts=weights.indptr.astype(np.int64),
            units=weights.indices.astype(np.int64),
            weights=weights.data,
            expected=expected,
            relation=np.r_[relation, np.full(covariates.shape[1], len(pairs))].astype(np.int64),
            observed=np.r_[np.bincount(relation, (excess**2).sum(axis=1)), 0.0],
            precision=1 / pairs.astype(float),  # A sum's variance grows with its pairs of rows.
        )


def dependence_of(graph: ConversationGraph, by_person: bool = True, covariates: Array | None = None) -> Dependence:
    """How a model's labels can hang together.

    Parameters
    ----------
    graph
        Who met whom in its rows.
    by_person
        False where a label belongs to the whole conversation.
    covariates
        The values of a `CovariateBasis`.
    """
    relations = relations_of(graph, by_person)
    # The order in which the annealing takes them.
    names = ("anyone present", "pair", "linked set", "cluster", "person", "partner", "person in pair", "conversation")
    ordered = [relations[name] for name in names if name in relations]
    return Dependence.from_relations(ordered, np.empty((len(graph), 0)) if covariates is None else covariates)


def relations_of(graph: ConversationGraph, by_person: bool = True) -> dict[str, Relation]:
    """What rows can share, by name. `by_person` is False where a label belongs to the whole conversation."""
    relations: dict[str, Relation] = {}
    rows = list(zip(graph.person, graph.people, strict=True))
    if by_person:
        relations["person"] = [(person,) for person, _ in rows]
        relations["partner"] = [tuple(other for other in people if other != person) for person, people in rows]
        relations["conversation"] = [(conversation,) for conversation in graph.conversation]
    relations["pair"] = [(people,) for people in graph.people]  # Rows of the very same people.
    relations["cluster"] = [(cluster,) if cluster >= 0 else () for cluster in graph.cluster]
    relations["anyone present"] = list(graph.people)  # In either role: those who like are often liked.
    if by_person:
        relations["person in pair"] = [(row,) for row in rows]
    relations["linked set"] = [(component,) for component in graph.component]
    return relations
