"""Behaviours as the mixed model takes them, each kept apart from its other side.

Where two people's outcomes are alike, a mixed model learns from how they differ. If my smiling raises my rating, then
my partner's smiling, which raises theirs, seems to lower mine, and a real effect of it is hidden. That is the model's
making: whitening changes how the two sides go together. So the other side is allowed for, as far as it takes to undo
that.
"""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from convolens.core.arrays import Array, divide
from convolens.core.inference.effects.constants import OTHER_SIDE
from convolens.core.inference.effects.mixed_model import MixedModel
from convolens.core.study.covariate_basis import residuals


def other_side_positions(behaviours: pd.DataFrame) -> Array:
    """For each row of modality, side and name, where its other side is. Without one, it is its own."""
    keys = list(zip(behaviours["modality"], behaviours["side"], behaviours["name"], strict=True))
    position_of = {key: position for position, key in enumerate(keys)}
    others = [(modality, OTHER_SIDE.get(side, side), name) for modality, side, name in keys]
    return np.array([position_of.get(other, position) for position, other in enumerate(others)], int)


@dataclass(frozen=True)
class Predictors:
    """Row x behaviour: the standardised `values`, with their gaps, and those `whitened` and without the covariates."""

    values: Array
    whitened: Array

    @classmethod
    def from_values(cls, model: MixedModel, values: Array) -> "Predictors":
        return cls(values, model.whitened_with_gaps(values))

    @classmethod
    def from_sides(cls, model: MixedModel, values: Array, other_sides: Array) -> "Predictors":
        """Each slope will lie between the behaviour's plain slope and its slope with the other side held constant.

        A slope takes in the other side's effect, times the other side's slope on this behaviour. That share should be
        what it is without whitening, or zero, or in between. It is left as it is within a tolerance at which the bias
        stays under about half a standard error.
        """
        own = cls.from_values(model, values)
        if not model.components.ratios.any():
            return own
        other = cls.from_values(model, np.where(own.observed, np.nan_to_num(other_sides), np.nan))
        unwhitened = (residuals(np.nan_to_num(side.values), model.fixed[:, 1:]) for side in (other, own))
        plain_share = _slopes(*unwhitened)
        share = _slopes(other.whitened, own.whitened)
        tolerance = 1 / np.sqrt(len(values))
        allowed = share.clip(np.minimum(plain_share, 0) - tolerance, np.maximum(plain_share, 0) + tolerance)
        beyond_allowed = other.less(own, allowed)
        return own.less(beyond_allowed, _slopes(own.whitened, beyond_allowed.whitened) * (allowed != share))

    @property
    def observed(self) -> Array:
        return ~np.isnan(self.values)

    def less(self, other: "Predictors", factor: Array) -> "Predictors":
        """Each column, less so many times the other's."""
        return Predictors(self.values - factor * other.values, self.whitened - factor * other.whitened)

    def given(self, other: "Predictors") -> "Predictors":
        """What is left of each column beside the other's, so that its slope is that with the other held constant."""
        return self.less(other, _slopes(self.whitened, other.whitened))


def _slopes(responses: Array, regressors: Array) -> Array:
    """Of each column on its own regressor."""
    return divide((responses * regressors).sum(axis=0), (regressors**2).sum(axis=0), 0)
