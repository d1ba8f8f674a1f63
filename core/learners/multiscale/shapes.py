"""The shapes that a behaviour can have in time, and how much weight each one gets."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache

import numpy as np
import pandas as pd
from scipy import sparse

from convolens.core.arrays import Array, divide
from convolens.core.learners.numerics import Scaler

SCALES = 4
MEAN, TREND, STRETCH, SINGLE = range(SCALES)
PERSONAL_SHARE = 0.1  # Of the outcome's variance, assumed for deciders and for partners.
LARGEST_Z = 3.0


@dataclass(frozen=True)
class Prior:
    """How likely each time scale is, the share of behaviours that matter, and the variance of their z-scores."""

    by_scale: tuple[float, ...]
    share: float
    variance: float


PRIORS = [
    Prior(by_scale, share, variance)
    for by_scale in ((0.85, 0.05, 0.05, 0.05), (0.35, 0.1, 0.2, 0.35), (0.04, 0.03, 0.03, 0.9))
    for share, variance in ((0.03, 12.0), (0.12, 5.0), (0.4, 2.0))
]
FIXED_PRIOR = PRIORS[4]  # The middle one in both respects, for the verdict's test.


def clipped_z_scores(scaler: Scaler, values: Array) -> Array:
    """The values standardised by the training rows' `scaler`, and kept within `LARGEST_Z` of 0."""
    return scaler.transform(values).clip(-LARGEST_Z, LARGEST_Z)


@dataclass(frozen=True)
class Shapes:
    """`basis` is shape x feature. Each shape belongs to one `behaviour` and has one time `scale`."""

    basis: sparse.csr_array
    behaviour: Array
    scale: Array

    @staticmethod
    def from_behaviours(behaviours: Array) -> "Shapes":
        """Features with one number are one behaviour, in the order of their intervals."""
        return _all_shapes(tuple(behaviours.tolist()))

    def transform(self, values: Array) -> Array:
        """Row x feature as row x shape."""
        return np.ascontiguousarray((self.basis @ values.T.astype(np.float32)).T)

    def weights(self, z: Array, prior: Prior) -> Array:
        """Each shape's posterior mean effect, up to a factor."""
        chance = self._chances[prior.by_scale]
        exponent = np.minimum(z**2 * prior.variance / (1 + prior.variance) / 2, 600)
        evidence = chance * np.exp(exponent) / np.sqrt(1 + prior.variance)
        odds_against = (1 - prior.share) / prior.share
        return z * evidence / (odds_against + self._behaviour_totals(evidence))

    @cached_property
    def _chances(self) -> dict[tuple[float, ...], Array]:
        """For the `by_scale` of each prior, the chance that a behaviour which matters does so through each shape."""
        kind = self.behaviour * SCALES + self.scale
        chances = {}
        for by_scale in {prior.by_scale for prior in PRIORS}:
            chance = np.array(by_scale)[self.scale] / np.bincount(kind)[kind]
            chances[by_scale] = chance / self._behaviour_totals(chance)
        return chances

    def _behaviour_totals(self, values: Array) -> Array:
        return np.bincount(self.behaviour, values)[self.behaviour]


@lru_cache(maxsize=4)
def _all_shapes(behaviours: tuple[int, ...]) -> Shapes:
    numbers = np.array(behaviours)
    shapes = [
        (behaviour, *shape)
        for behaviour, features in enumerate(pd.Series(numbers).groupby(numbers).indices.values())
        for shape in _shapes_over(features)
    ]
    behaviour, scale, features, weights = zip(*shapes, strict=True)
    row_starts = np.cumsum([0, *map(len, weights)])
    cells = (np.concatenate(weights).astype(np.float32), np.concatenate(features), row_starts)
    return Shapes(sparse.csr_array(cells, (len(shapes), len(numbers))), np.array(behaviour), np.array(scale))


def _shapes_over(features: Array) -> Iterator[tuple[int, Array, Array]]:
    """The scale, features and weights of each shape of one behaviour."""
    count = len(features)
    yield MEAN, features, np.ones(count)
    if count > 2:
        yield TREND, features, np.linspace(-1, 1, count)
    for width in sorted({count // 3, count // 2} - {0, 1}):
        starts = np.unique(np.linspace(0, count - width, 2 * (count // width) - 1).round().astype(int))
        for start in starts:
            yield STRETCH, features[start : start + width], np.ones(width)
    if count > 1:
        for interval in range(count):
            yield SINGLE, features[[interval]], np.ones(1)


class _PersonalLevels:
    """Removes part of each person's mean, as a random-effects model does. `person` has a number for each row."""

    def __init__(self, person: Array) -> None:
        self.person = person
        sizes = np.bincount(person)
        cells = (np.ones(len(person), np.float32), person, np.arange(len(person) + 1))
        self.members = sparse.csc_array(cells, (len(sizes), len(person)))
        removed = 1 - (1 + np.maximum(sizes - 1, 0) * PERSONAL_SHARE / (1 - PERSONAL_SHARE)) ** -0.5
        self.share_of_sum = divide(removed, sizes, 0)[:, None]

    def remove(self, values: Array) -> Array:
        return values - ((self.members @ values) * self.share_of_sum.astype(values.dtype))[self.person]


class ShapedRows:
    """Training rows as row x shape, ready to be scored against any labels.

    `people` has a number for each row's decider, and another for its partners.
    """

    def __init__(self, shaped: Array, people: Sequence[Array]) -> None:
        self.shaped = shaped
        self._levels = [_PersonalLevels(person) for person in people]
        self.centre = shaped.mean(axis=0)
        self._adjusted = self._without_levels(shaped)
        norm = np.sqrt(np.einsum("ij,ij->j", self._adjusted, self._adjusted))
        self._inverse_norm = divide(norm > 1e-3, norm, 0)

    def _without_levels(self, values: Array) -> Array:
        """Row x anything, centred, and without people's levels."""
        values = values - values.mean(axis=0)
        for levels in self._levels:
            values = levels.remove(values)
        return values

    def z_scores(self, versions: Array) -> Array:
        """How strongly each shape goes with each version of the labels, as version x shape."""
        outcomes = self._without_levels(versions.T.astype(np.float32)).T
        spread = outcomes.std(axis=1, keepdims=True)
        return divide((outcomes @ self._adjusted) * self._inverse_norm, spread, 0)

    def coefficients(self, weights: Array) -> Array:
        """Shape x candidate, scaled so that each candidate's score varies by 1 over these rows."""
        relative = divide(weights.T, np.abs(weights).max(axis=0)[:, None], 0)
        raw = (relative * self._inverse_norm).T
        raw = np.where(np.abs(raw) > 1e-12, raw, 0).astype(np.float32)
        return raw * divide(1, (self.shaped @ raw).std(axis=0), 0).astype(np.float32)

    def candidates(self, shapes: Shapes, labels: Array) -> Array:
        """The coefficients under each prior."""
        [z] = self.z_scores(labels[None])
        return self.coefficients(np.column_stack([shapes.weights(z, prior) for prior in PRIORS]))
