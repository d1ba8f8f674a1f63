"""Sums over the rows of each unit, such as a person or a class."""

import numpy as np
from scipy import sparse

from convolens.core.arrays import Array


def summing_matrix(unit: Array, n_units: int | None = None) -> sparse.csr_array:
    """Unit x row, with a 1 for each row's unit. By default, there are as many units as `unit` numbers."""
    rows = np.arange(len(unit))
    return sparse.csr_array((np.ones(len(rows)), (unit, rows)), (n_units or unit.max() + 1, len(rows)))
