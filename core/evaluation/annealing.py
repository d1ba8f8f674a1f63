"""The swaps that give shuffled labels their dependence back. `surrogates.py` says what is kept, and why."""

from typing import NamedTuple

import numpy as np
from numba import njit

from convolens.core.arrays import Array


class Constraints(NamedTuple):
    """A unit's excess is the weighted sum of its blocks' values, less what is `expected` of it.

    Attributes
    ----------
    starts, units, weights
        Block x unit, as a sparse matrix in compressed rows.
    expected
        Unit x column.
    relation
        Of each unit. The last relation is that of the covariates.
    observed
        For each relation, the sum of its units' squared excesses that is to be reached.
    precision
        For each relation but the last, the weight of the squared gap from that sum.
    """

    starts: Array
    units: Array
    weights: Array
    expected: Array
    relation: Array
    observed: Array
    precision: Array


@njit(cache=True, inline="always")
def _change(block: int, column: int, amount: float, constraints: Constraints, excess: Array, gap: Array) -> None:
    """Update `excess`, and each relation's `gap` from its observed sum, for a block whose value changes."""
    for cell in range(np.uint64(constraints.starts[block]), np.uint64(constraints.starts[block + 1])):
        unit = np.uint64(constraints.units[cell])
        change = constraints.weights[cell] * amount
        gap[np.uint64(constraints.relation[unit])] += change * (2 * excess[unit, column] + change)
        excess[unit, column] += change


@njit(cache=True, inline="always")
def _swap(
    first: int, second: int, donors: Array, values: Array, constraints: Constraints, excess: Array, gap: Array
) -> bool:
    """Exchange two blocks' labels. Returns whether they differ."""
    differ = False
    for column in range(values.shape[1]):
        amount = values[donors[second], column] - values[donors[first], column]
        if amount:
            differ = True
            _change(first, column, amount, constraints, excess, gap)
            _change(second, column, -amount, constraints, excess, gap)
    donors[first], donors[second] = donors[second], donors[first]
    return differ


@njit(cache=True, inline="always")
def _cost(gap: Array, precision: Array) -> float:
    cost = gap[-1]  # That of the covariates is a sum of squares already.
    for relation in range(len(precision)):
        cost += precision[relation] * gap[relation] ** 2
    return cost


@njit(cache=True)
def anneal(donors: Array, values: Array, constraints: Constraints, random: np.random.Generator) -> None:
    """Swap the `donors`, in place, until the constraints hold. A block has the `values` of its donor's row."""
    excess = -constraints.expected
    gap = -constraints.observed
    for unit, relation in enumerate(constraints.relation):
        gap[relation] += (excess[unit] ** 2).sum()
    for block, donor in enumerate(donors):
        for column in range(values.shape[1]):
            _change(block, column, values[donor, column], constraints, excess, gap)

    blocks = len(donors)
    steps = 20_000 + 300 * blocks
    temperature = 1.0
    cooling = (0.01 / blocks) ** (1 / steps)
    cost = _cost(gap, constraints.precision)
    for _ in range(steps):
        temperature *= cooling
        first = int(random.random() * blocks)
        second = int(random.random() * blocks)
        if not _swap(first, second, donors, values, constraints, excess, gap):
            continue
        proposed = _cost(gap, constraints.precision)
        if proposed <= cost - temperature * np.log(random.random()):
            cost = proposed
        else:
            _swap(first, second, donors, values, constraints, excess, gap)
