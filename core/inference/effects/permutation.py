"""The largest association that any of many behaviours has with permuted outcomes.

The whitened residuals are uncorrelated, so they can be shuffled over the rows. They keep their skew and their ties, as
the behaviours keep theirs and their correlations with each other. The covariates are removed again from each shuffle
(Freedman and Lane), and a behaviour is held against each shuffle's strongest (Westfall and Young).
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from scipy import special

from convolens.core.arrays import Array, divide
from convolens.core.inference.effects.mixed_model import MixedModel
from convolens.core.inference.effects.timing import Stretches

CELLS_AT_ONCE = 4_000_000
MOST_AT_ONCE = 1000
ROUNDING = 1e-4  # Of single precision, within which a permutation ties with the real outcome.


def shuffled_residuals(model: MixedModel, permutations: int, seed: list[int], width: int) -> Iterator[Array]:
    """Batches, as row x dimension x permutation. A permutation's dimensions have a mean squared length of 1.

    `width` is the number of columns that each will be multiplied with. It changes only the size of the batches.
    """
    random = np.random.default_rng(seed)
    residuals = model.residuals.astype(np.float32)
    covariates = model.whitened_fixed.astype(np.float32)
    n_rows, dimensions = residuals.shape
    batch_size = int(np.clip(CELLS_AT_ONCE // (max(n_rows, width) * dimensions), 1, MOST_AT_ONCE))
    for first in range(0, permutations, batch_size):
        count = min(batch_size, permutations - first)
        orders = random.permuted(np.tile(np.arange(n_rows), (count, 1)), axis=1)
        shuffled = residuals[orders.T].transpose(0, 2, 1).reshape(n_rows, -1)
        shuffled -= covariates @ (covariates.T @ shuffled)
        shuffled = shuffled.reshape(n_rows, dimensions, count)
        squared_length = np.einsum("rdp,rdp->p", shuffled, shuffled) / dimensions
        yield shuffled / np.sqrt(squared_length.clip(min=1e-12))


def unit_columns(whitened: Array) -> Array:
    """Each column at length 1, in single precision, which doubles the speed of the products."""
    return (whitened * divide(1, np.linalg.norm(whitened, axis=0), 0)).astype(np.float32)


def products(columns: Array, shuffled: Array) -> Array:
    """Column x dimension x permutation."""
    return (columns.T @ shuffled.reshape(len(shuffled), -1)).reshape(-1, *shuffled.shape[1:])


@dataclass(frozen=True)
class LargestByChance:
    """For each permutation, the smallest p-value of any test in a family."""

    smallest_p: Array

    def family_p(self, p_values: Array) -> Array:
        """The share of permutations, counting the real outcome as one, in which some test does at least as well."""
        at_least_as_small = np.searchsorted(self.smallest_p, p_values * (1 + ROUNDING), side="right")
        return np.maximum((at_least_as_small + 1) / (len(self.smallest_p) + 1), p_values)


@dataclass(frozen=True)
class Permutations:
    """What permuted outcomes give.

    Attributes
    ----------
    overall, split, in_stretches
        The best of the behaviours over the whole conversation, of their parts within and between people, and of their
        stretches. The last two are None where there are none.
    own_p
        For each behaviour, the share of permutations in which it does at least as well itself. Where both it and the
        outcome are skewed, that is more than the t-distribution says.
    """

    overall: LargestByChance
    split: LargestByChance | None
    in_stretches: LargestByChance | None
    own_p: Array


def permute(
    model: MixedModel,
    whitened: Array,
    p_values: Array,
    parts: list[Array],
    stretches: Stretches | None,
    permutations: int,
    seed: int,
) -> Permutations:
    """`whitened` is row x behaviour, and has these `p_values` with the real outcome. `parts` are its splits."""
    dimensions = model.residuals.shape[1]
    # With normal residuals, the share of the variance that a behaviour leaves unexplained has this beta distribution.
    shape = (dimensions * (model.degrees_of_freedom - 1) / 2, dimensions / 2)

    def by_chance(batches: list[Array]) -> LargestByChance:
        unexplained = (1 - np.concatenate(batches).astype(float) / dimensions).clip(0, 1)
        return LargestByChance(np.sort(special.betainc(*shape, unexplained)))

    to_match = dimensions * (1 - special.betaincinv(*shape, p_values)) * (1 - ROUNDING)
    columns = unit_columns(whitened)
    width = columns.shape[1] * (len(stretches.bounds) if stretches else 1)
    matches = np.zeros(len(p_values))
    part_columns = [unit_columns(part) for part in parts]
    overall = []
    split = []
    in_stretches = []
    for shuffled in shuffled_residuals(model, permutations, [seed], width):
        squared_correlations = (products(columns, shuffled) ** 2).sum(axis=1)
        matches += (squared_correlations >= to_match[:, None]).sum(axis=1)
        overall.append(squared_correlations.max(axis=0))
        if parts:
            split.append(np.max([(products(part, shuffled) ** 2).sum(axis=1) for part in part_columns], axis=(0, 1)))
        if stretches:
            in_stretches.append(stretches.squared_correlations(shuffled).max(axis=(0, 1)))
    return Permutations(
        by_chance(overall),
        by_chance(split) if parts else None,
        by_chance(in_stretches) if stretches else None,
        matches / permutations,
    )
