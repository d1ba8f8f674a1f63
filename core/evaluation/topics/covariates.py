"""The covariates of the topic image model, which has one row for each conversation."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from convolens.core.arrays import Array
from convolens.core.evaluation.covariates import NUMBER_OF_PEOPLE
from convolens.core.study.covariate_basis import NEGLIGIBLE, CovariateBasis, as_numeric

DEFAULT_COLUMNS = {"duration": [0], "missing": [1, 2, 3]}  # Of `StaticSummary.duration_missing`.


@dataclass(frozen=True)
class TopicCovariates:
    """The `names` of those that vary, and their `values` as conversation x column."""

    names: list[str]
    values: Array
    any_declared: bool


def topic_covariates(
    declared: pd.DataFrame, conversations: Sequence[str], duration_missing: Array, defaults: Sequence[str]
) -> TopicCovariates:
    """A conversation has its people's mean of a number, and their shares of the categories.

    Parameters
    ----------
    declared
        The study's covariates, with a row for each person and their conversation as its index.
    conversations
        Those that are analysed.
    duration_missing
        A row for each of them.
    defaults
        The setting `default_covariates`.
    """
    own = {}
    for name in declared:
        means = as_numeric(declared[[name]].reset_index(drop=True)).groupby(declared.index.to_numpy()).mean()
        own[str(name)] = means.loc[list(conversations)].to_numpy()
    own = _varying(own)
    by_default = {name: duration_missing[:, columns] for name, columns in DEFAULT_COLUMNS.items() if name in defaults}
    if "people" in defaults and len(declared):
        by_default[NUMBER_OF_PEOPLE] = declared.index.value_counts()[list(conversations)].to_numpy(float)[:, None]
    by_default = _varying(by_default)

    def side_by_side(columns: dict[str, Array]) -> pd.DataFrame:
        return pd.DataFrame(np.hstack([np.empty((len(conversations), 0)), *columns.values()]))

    basis = CovariateBasis.from_frame(side_by_side(own), straight=side_by_side(by_default))
    return TopicCovariates(list(own | by_default), basis.values, bool(own))


def expected_from_covariates(covariates: Array, train: Array) -> Array:
    """Row x training row: the weights with which least squares on the training rows predicts each row."""
    centred = covariates - covariates[train].mean(axis=0)
    return 1 / len(train) + centred @ np.linalg.pinv(centred[train], NEGLIGIBLE)


def removal_matrix(covariates: Array, train: Array) -> Array:
    """Row x row. Its product with a table leaves what the covariates do not predict, as learnt from `train` alone."""
    removal = np.eye(len(covariates))
    removal[:, train] -= expected_from_covariates(covariates, train)
    return removal


def without_covariates(values: Array, covariates: Array, train: Array) -> Array:
    """Row x feature, less what the covariates predict. Of a feature that they predict fully, zeros remain."""
    if not covariates.size:
        return values
    remaining = removal_matrix(covariates, train) @ values
    is_rounding = np.abs(remaining[train]).max(axis=0) <= 1e-9 * np.abs(values[train]).max(axis=0)
    return np.where(is_rounding, 0, remaining)


def _varying(covariates: dict[str, Array]) -> dict[str, Array]:
    return {
        name: values
        for name, values in covariates.items()
        if CovariateBasis.from_frame(pd.DataFrame(values)).values.size
    }
