"""Refusing a feature of the user's own that gives an outcome away."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from scipy.special import comb

from convolens.core.arrays import Array, correlation, mean_present
from convolens.core.errors import InputError, listing
from convolens.core.features.conversation_level import EVERYONE, conversation_level
from convolens.core.features.table import FeatureTable
from convolens.core.study.covariate_basis import CovariateBasis, residuals
from convolens.core.study.outcomes import Outcome

ALL_BUT_EQUAL = 0.95  # A correlation.
FEWEST_UNITS = 12
FEWEST_PRESENT = 0.5  # Of the rows, for a feature to be judged.
# How likely it may be that some feature sorts two answers by chance: along with a high correlation, and without.
CHANCE_IF_EQUAL = 1e-2
CHANCE_IF_SORTED = 1e-9


def require_no_leaks(
    table: FeatureTable, rows: pd.DataFrame, outcomes: Sequence[Outcome], covariates: pd.DataFrame, file: str
) -> None:
    """Raise an `InputError` for each outcome that a feature all but equals, unless the covariates are the reason.

    Parameters
    ----------
    table, rows, covariates
        The user's features, the recordings table, and the covariates with the duration. Their rows line up.
    """
    problems = []
    for outcome in outcomes:
        modelled = outcome.among(rows)
        observed = modelled.observed(rows).to_numpy()
        if observed.sum() < FEWEST_UNITS:
            continue
        given = covariates[observed].drop(columns=outcome.name, errors="ignore")
        named: set[str] = set()
        for whose, side in _sides(table, rows["conversation"], outcome).items():
            is_leak = _leaks(side.values[observed], rows[observed], modelled, given)
            if names := [name for name in side.columns["name"][is_leak].unique() if name not in named]:
                named.update(names)
                problems.append(
                    f"{file}: {whose}{listing(names)} all but gives away the outcome '{outcome.name}', so a model "
                    "would only repeat it. Remove it from the features. If it is behaviour, set "
                    "statistics.refuse_leaks = false."
                )
    if problems:
        raise InputError(*problems)


def _sides(table: FeatureTable, conversations: pd.Series, outcome: Outcome) -> dict[str, FeatureTable]:
    """The forms in which a column reaches the outcome's models, under the words that go before its name."""
    is_partners = table.columns["side"] == "partner"
    own = table.select(~is_partners)
    if outcome.level == "person":
        return {"": own, "the partner's ": table.select(is_partners)}
    shared = conversation_level(own, conversations)
    return {"": own, "the conversation's mean of ": shared.select(shared.columns["side"] == EVERYONE)}


def _leaks(values: Array, rows: pd.DataFrame, outcome: Outcome, covariates: pd.DataFrame) -> Array:
    labels = outcome.labels(rows)
    units = _independent_values(rows, outcome)
    is_leak = np.zeros(values.shape[1], bool)
    if units < FEWEST_UNITS or np.ptp(labels) == 0 or not values.size:
        return is_leak
    fewest = max(FEWEST_UNITS, int(FEWEST_PRESENT * len(rows)))
    # The labels stand for a number as it was measured, and for classes that a feature has as 1, 2, 3.
    for target in (labels.astype(float), *outcome.as_numbers(labels).T):
        strength = np.abs(correlation(values, np.broadcast_to(target[:, None], values.shape), fewest))
        suspect = strength >= ALL_BUT_EQUAL
        if len(np.unique(target)) == 2:
            is_higher = target == target.max()
            chance = 2 * values.shape[1] / comb(units, round(units * is_higher.mean()))
            suspect &= chance < CHANCE_IF_EQUAL
            if chance < CHANCE_IF_SORTED and len(np.unique(labels)) == 2:
                suspect |= _sorts(values, is_higher) & ~np.isnan(strength)
        if suspect.any():
            suspect[suspect] = _partial_strength(values[:, suspect], target, covariates) > strength[suspect] / 2
        is_leak |= suspect
    return is_leak


def _independent_values(rows: pd.DataFrame, outcome: Outcome) -> int:
    """The number of people or conversations, if each has one value, and otherwise that of the rows."""
    counts = [len(rows)]
    for key in ("participant", "conversation"):
        values_of_each = rows.groupby(key)[outcome.column].nunique()
        if values_of_each.max() == 1:
            counts.append(len(values_of_each))
    return min(counts)


def _sorts(values: Array, is_higher: Array) -> Array:
    """Whether each feature has a threshold with one answer wholly on either side, as the rating behind a split has."""
    return _lies_above(values[is_higher], values[~is_higher]) | _lies_above(values[~is_higher], values[is_higher])


def _lies_above(upper: Array, lower: Array) -> Array:
    """For each column, ignoring gaps."""
    return np.fmin.reduce(upper) > np.fmax.reduce(lower)


def _partial_strength(values: Array, target: Array, covariates: pd.DataFrame) -> Array:
    basis = CovariateBasis.from_frame(covariates).values
    filled = np.where(np.isnan(values), mean_present(values), values)
    left = residuals(np.column_stack([target, filled]), basis).round(9)
    return np.abs(correlation(left[:, 1:], np.broadcast_to(left[:, :1], filled.shape)))
