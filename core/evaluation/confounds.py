"""Which columns of a study's tables predict an outcome although no model allows for them."""

import numpy as np
import pandas as pd
from scipy.special import fdtrc

from convolens.core.arrays import Array
from convolens.core.evaluation.models import ModelData
from convolens.core.evaluation.verdict import ALPHA
from convolens.core.study.covariate_basis import CovariateBasis, residuals
from convolens.core.study.graph import FEWEST_UNITS, codes


def possible_confounds(unused: pd.DataFrame, rows: pd.DataFrame, data: ModelData) -> list[str]:
    """Those that pass an F-test, given the covariates and with Bonferroni's adjustment.

    `unused` is lined up with `rows`, the recordings table. It is a hint, and so a quick test: rows that share their
    value count as one.
    """
    if "topic" in rows and "topic" not in (data.outcome.name, *data.covariates.names):
        unused = unused.assign(topic=rows["topic"])
    if data.outcome.level == "conversation":
        if "group" not in data.covariates.names:  # Such an outcome has one model for all groups.
            unused = unused.assign(group=rows["group"])
        shared = {name: _of_conversation(column, rows["conversation"]) for name, column in unused.items()}
        unused = pd.DataFrame(shared, index=rows.index)
    unused = unused.iloc[data.graph.rows]
    p_values = {str(name): _p_value(column, data) for name, column in unused.items() if column.nunique() > 1}
    return [name for name, p_value in p_values.items() if p_value <= ALPHA / len(p_values)]


def _of_conversation(column: pd.Series, conversations: pd.Series) -> pd.Series:
    """One value for all of a conversation's rows: the mean of a number, or the first and last of its categories."""
    if pd.api.types.is_numeric_dtype(column):
        return column.groupby(conversations).transform("mean")
    categories = pd.Series(codes(column), column.index).where(column.notna()).groupby(conversations)
    return categories.transform("min").astype("str") + " to " + categories.transform("max").astype("str")


def _p_value(column: pd.Series, data: ModelData) -> float:
    present = column.notna().to_numpy()
    column = column[present]
    if pd.api.types.is_numeric_dtype(column):
        column = column.rank()
    unit = _independent_units(column, data, present)

    def unit_means(values: Array) -> Array:
        return pd.DataFrame(values).groupby(unit).mean().to_numpy()

    outcome = unit_means(data.outcome.as_numbers(data.labels)[present])
    covariates = unit_means(data.covariates.values[present])
    candidate = unit_means(CovariateBasis.from_frame(pd.DataFrame(index=column.index), column.to_frame()).values)
    added = np.linalg.matrix_rank(residuals(candidate, covariates), tol=1e-6)
    freedom = len(outcome) - 1 - covariates.shape[1] - added
    if not added or freedom < 2:
        return 1.0
    before = (residuals(outcome, covariates) ** 2).sum(axis=0)
    after = (residuals(outcome, np.hstack([covariates, candidate])) ** 2).sum(axis=0) + 1e-12
    f_values = (before - after).clip(0) / added / (after / freedom)
    distinct_columns = 1 if len(f_values) <= 2 else len(f_values)
    return float(fdtrc(added, freedom, f_values.max())) * distinct_columns


def _independent_units(column: pd.Series, data: ModelData, present: Array) -> Array:
    """The coarsest grouping of the rows within which the column does not differ, or else the outcome's own."""
    graph = data.graph
    for grouping in (graph.component, graph.person, graph.partner, graph.conversation):
        unit = grouping[present]
        if FEWEST_UNITS <= len(np.unique(unit)) < len(unit) and column.groupby(unit).nunique().max() == 1:
            return unit
    return data.dependence.block[present]
