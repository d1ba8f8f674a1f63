"""Covariates as columns of numbers, which a regression can allow for."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from convolens.core.arrays import Array, outlier_fences

FEWEST_ROWS_FOR_A_KNOT = 16
ROWS_PER_KNOT = 40
MOST_KNOTS = 3
ROWS_PER_COLUMN = 4  # With fewer rows than this for each column, no covariate gets a curve.
NEGLIGIBLE = 1e-6
SMALLEST_RANGE = 1e-9  # Averaging a constant leaves rounding noise.


def as_numeric(covariates: pd.DataFrame) -> pd.DataFrame:
    """Each categorical column as a column of 0 and 1 for each of its values, such as `sex=male`. Gaps stay gaps."""
    columns = {}
    for name, column in covariates.items():
        if pd.api.types.is_numeric_dtype(column):
            columns[str(name)] = column.astype(float)
            continue
        for value in sorted(column.dropna().unique()):
            columns[f"{name}={value}"] = (column == value).astype(float).where(column.notna())
    return pd.DataFrame(columns, index=covariates.index)


def per_conversation(covariates: pd.DataFrame, conversations: pd.Series) -> pd.DataFrame:
    """On each row, the mean over its conversation's people. A category becomes the share of them who are in it."""
    numeric = as_numeric(covariates)
    return numeric.groupby(conversations).transform("mean") if len(numeric.columns) else numeric


@dataclass(frozen=True)
class CovariateBasis:
    """`values` is row x column. The columns are standardised, and none follows from the others."""

    values: Array

    @classmethod
    def from_frame(cls, covariates: pd.DataFrame, straight: pd.DataFrame | None = None) -> "CovariateBasis":
        """A gap counts as the column's mean.

        Parameters
        ----------
        covariates
            Numbers or text. Where there are enough rows, a number's effect may bend at a few of its quantiles.
            One with a far outlier counts as its ranks.
        straight
            Further covariates, whose effects are straight lines.
        """
        curved = _filled(as_numeric(covariates).apply(_without_outliers))
        lines = curved if straight is None else np.column_stack([curved, _filled(as_numeric(straight))])
        lines = independent_columns(lines)
        with_bends = independent_columns(np.column_stack([lines, *(_bends(column) for column in curved.T)]))
        has_room = with_bends.shape[1] * ROWS_PER_COLUMN <= len(covariates)
        return cls(with_bends if has_room else lines)


def residuals(values: Array, covariates: Array) -> Array:
    """What least squares leaves of `values`, which has the rows in its first axis, given a mean and the covariates."""
    design = np.column_stack([np.ones(len(values)), covariates])
    return values - design @ (np.linalg.pinv(design, NEGLIGIBLE) @ values)


def _without_outliers(column: pd.Series) -> pd.Series:
    known = column.dropna()
    if known.empty or known.between(*outlier_fences(known.to_numpy())).all():
        return column
    return column.rank()


def _filled(numeric: pd.DataFrame) -> Array:
    from_lowest = numeric - numeric.min()  # Dates and timestamps are large, and differ little.
    return from_lowest.fillna(from_lowest.mean()).fillna(0).to_numpy(float)


def _bends(column: Array) -> Array:
    """The further columns of a linear spline."""
    knots = 0 if len(column) < FEWEST_ROWS_FOR_A_KNOT else int(np.clip(len(column) // ROWS_PER_KNOT, 1, MOST_KNOTS))
    quantiles = np.quantile(column, np.arange(1, knots + 1) / (knots + 1))
    return np.maximum(column[:, None] - quantiles, 0)


def independent_columns(columns: Array) -> Array:
    """Standardised, without those that are constant or follow from earlier ones."""
    columns = columns[:, np.ptp(columns, axis=0) > SMALLEST_RANGE]
    standardised = (columns - columns.mean(axis=0)) / columns.std(axis=0)
    directions = np.empty((len(columns), 0))
    kept = []
    for position, column in enumerate(standardised.T):
        new_part = column - directions @ (directions.T @ column)
        if new_part.var() > NEGLIGIBLE:
            directions = np.column_stack([directions, new_part / np.linalg.norm(new_part)])
            kept.append(position)
    return standardised[:, kept]
