"""Whether a behaviour goes with an outcome differently in two groups.

Each behaviour, averaged over the conversation and standardised, gets a slope in each group, once the covariates are
removed from it. The difference's standard error lets any two rows that share a person or a cluster be correlated. Its
t-value is then held against the largest one over all behaviours and pairs of groups under permuted labels, which allows
for the many comparisons.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations

import numpy as np
import pandas as pd
import scipy
from scipy import sparse

from convolens.core.arrays import Array, divide, mean_present
from convolens.core.evaluation.scoring import Scoring
from convolens.core.evaluation.surrogates import NullOutcomes
from convolens.core.features.table import COLUMNS, FeatureTable
from convolens.core.learners.numerics import Slopes
from convolens.core.study.covariate_basis import residuals
from convolens.core.study.graph import ConversationGraph

PENALTY = 0.05  # Keeps a slope finite where a behaviour separates the answers.
LARGEST_Z = 4


@dataclass(frozen=True)
class Group:
    """One group's labels, and who met whom in them.

    `members` is row x person or cluster, numbered alike in every group. `contrast` is one of the `Scoring.contrasts`.
    """

    graph: ConversationGraph
    labels: NullOutcomes
    scoring: Scoring
    members: sparse.csr_array
    contrast: str | None = None


@dataclass(frozen=True)
class Contrasts:
    """The slopes in two groups and the standard error of their difference, as permutation x pair x behaviour."""

    first: Array
    second: Array
    standard_error: Array

    @classmethod
    def from_batches(cls, batches: Sequence["Contrasts"]) -> "Contrasts":
        """Join batches of permutations."""
        return cls(
            first=np.concatenate([batch.first for batch in batches]),
            second=np.concatenate([batch.second for batch in batches]),
            standard_error=np.concatenate([batch.standard_error for batch in batches]),
        )


def behaviour_means(table: FeatureTable, rows: Array) -> tuple[pd.DataFrame, Array]:
    """The behaviours, and row x behaviour, standardised over `rows`. A missing mean becomes the average."""
    whole = table.over_conversation()
    means = whole.values
    centred = np.nan_to_num(means - mean_present(means[rows]))
    spread = centred[rows].std(axis=0)
    varies = spread > 1e-12  # Averaging a constant leaves rounding noise.
    z_scores = centred * divide(varies, spread, 0)
    return whole.columns[COLUMNS[1:]], z_scores.clip(-LARGEST_Z, LARGEST_Z)


def contrasts(values: Array, groups: Sequence[Group], numbers: range) -> Contrasts:
    """Compare every pair of groups under each numbered permutation. Number 0 is the real labels.

    `values` is row x behaviour, for every row of the recordings table.
    """
    pairs = list(combinations(range(len(groups)), 2))
    links = [_linked_rows(groups[first], groups[second]) for first, second in pairs]
    shape = (len(numbers), len(pairs), values.shape[1])
    result = Contrasts(np.empty(shape), np.empty(shape), np.empty(shape))
    adjusted = [residuals(values[group.graph.rows], group.labels.dependence.covariates) for group in groups]
    for permutation, number in enumerate(numbers):
        fits = [_fit_slopes(*group_values, number) for group_values in zip(groups, adjusted, strict=True)]
        for pair, (first, second) in enumerate(pairs):
            result.first[permutation, pair] = fits[first].slope
            result.second[permutation, pair] = fits[second].slope
            result.standard_error[permutation, pair] = _standard_error(fits[first], fits[second], links[pair])
    return result


def differences(behaviours: pd.DataFrame, names: Sequence[str], people: int, slopes: Contrasts) -> pd.DataFrame:
    """A row for each behaviour and pair of groups, with the difference, its 95% interval and its p-values.

    Parameters
    ----------
    behaviours
        From `behaviour_means`.
    names
        Of the groups.
    people
        The size of the smallest group, which gives the degrees of freedom.
    slopes
        From `contrasts`, with the real labels first.
    """
    all_differences = slopes.first - slopes.second
    t_values = np.abs(divide(all_differences, slopes.standard_error, 0))
    largest_t = t_values.max(axis=(1, 2))
    critical_t = scipy.stats.t.ppf(0.975, people - 1)
    tables = []
    for pair, (first, second) in enumerate(combinations(names, 2)):
        difference = all_differences[0, pair]
        margin = critical_t * slopes.standard_error[0, pair]
        observed_t = t_values[0, pair]
        table = behaviours.assign(
            group_a=first,
            group_b=second,
            effect_a=slopes.first[0, pair],
            effect_b=slopes.second[0, pair],
            difference=difference,
            low=difference - margin,
            high=difference + margin,
            p_value=(t_values[:, pair] >= observed_t).mean(axis=0),
            p_adjusted=(largest_t[:, None] >= observed_t).mean(axis=0),
        )
        tables.append(table)
    return pd.concat(tables)


def _fit_slopes(group: Group, values: Array, number: int) -> Slopes:
    [labels] = group.labels.versions([number])
    return group.scoring.slopes(values, labels, group.contrast, PENALTY)


def _linked_rows(first: Group, second: Group) -> sparse.csr_array:
    """Row x row, over both groups: 1 where the two share a person or a cluster."""
    members = sparse.vstack([first.members, second.members])
    return ((members @ members.T) > 0).astype(float)


def _standard_error(first: Slopes, second: Slopes, linked: sparse.csr_array) -> Array:
    """The sandwich estimate for the difference of two slopes. It is never below that for independent rows."""
    influence = np.vstack([first.influence, -second.influence])
    dependent_variance = (influence * (linked @ influence)).sum(axis=0)
    independent_variance = (influence**2).sum(axis=0)
    return np.sqrt(np.maximum(dependent_variance, independent_variance))
