"""Array types, and the few array helpers that several packages share."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]

FENCE = 5  # Interquartile ranges.
ROUNDING = 1e-12  # Scores that differ by less are a tie.


def outlier_fences(values: Array, reach: float = FENCE) -> tuple[Array, Array]:
    """So many interquartile ranges beyond the quartiles of each column's distinct values, ignoring NaN.

    By default, a value outside would have a regression to itself.
    """
    distinct = np.sort(values, axis=0).astype(float)
    distinct[1:][distinct[1:] == distinct[:-1]] = np.nan
    lower, upper = quantiles(distinct, [0.25, 0.75])
    return lower - reach * (upper - lower), upper + reach * (upper - lower)


def divide(numerator: Array | float, denominator: Array | float, default: float = np.nan) -> Array:
    """Element-wise quotient, with `default` where the denominator is zero."""
    top = np.asarray(numerator, float)
    bottom = np.asarray(denominator, float)
    quotient = np.full(np.broadcast(top, bottom).shape, default, float)
    return np.divide(top, bottom, out=quotient, where=bottom != 0)


def mean_present(values: Array, axis: int = 0) -> Array:
    """The mean of the values that are not NaN; NaN where there are none."""
    return divide(np.nansum(values, axis=axis), np.sum(~np.isnan(values), axis=axis))


def correlation(first: Array, second: Array, minimum: int = 3) -> Array:
    """Pearson's r along the first axis, over the positions where both sides have a value.

    It is NaN with fewer than `minimum` such positions, or where either side is constant.
    """
    both = ~(np.isnan(first) | np.isnan(second))
    defined = both.sum(axis=0) >= minimum
    centred = []
    for side in (first, second):
        # Comparing extremes catches constants that centring would turn into rounding noise.
        defined &= side.max(axis=0, where=both, initial=-np.inf) > side.min(axis=0, where=both, initial=np.inf)
        centred.append(np.where(both, side - mean_present(np.where(both, side, np.nan)), 0.0))
    x, y = centred
    r = divide((x * y).sum(axis=0), np.sqrt((x * x).sum(axis=0) * (y * y).sum(axis=0)))
    return np.where(defined, np.clip(r, -1, 1), np.nan)


def quantiles(values: Array, levels: list[float]) -> Array:
    """Linearly interpolated quantiles of each column, ignoring NaN: one row per level."""
    if not len(values):
        return np.full((len(levels), *values.shape[1:]), np.nan)
    ordered = np.sort(values, axis=0)
    last = np.maximum((~np.isnan(values)).sum(axis=0) - 1, 0)
    position = np.multiply.outer(levels, last)
    low = np.take_along_axis(ordered, np.floor(position).astype(int), axis=0)
    high = np.take_along_axis(ordered, np.ceil(position).astype(int), axis=0)
    return low + (high - low) * (position % 1)
