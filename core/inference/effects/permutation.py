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

CELLS_AT_ONCE = 4_000_000
MOST_AT_ONCE = 1000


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

    @classmethod
    def from_squared_correlations(cls, largest: Array, model: MixedModel) -> "LargestByChance":
        """`largest` has each permutation's largest squared correlation, summed over the outcome's dimensions."""
        dimensions = model.residuals.shape[1]
        share = (largest.astype(float) / dimensions).clip(0, 1)
        p_values = special.betainc(dimensions * (model.degrees_of_freedom - 1) / 2, dimensions / 2, 1 - share)
        return cls(np.sort(p_values))

    def family_p(self, p_values: Array) -> Array:
        """The share of permutations, counting the real outcome as one, in which some test does at least as well."""
        at_least_as_small = np.searchsorted(self.smallest_p, p_values * (1 + 1e-5), side="right")
        return np.maximum((at_least_as_small + 1) / (len(self.smallest_p) + 1), p_values)
