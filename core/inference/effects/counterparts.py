"""One's own and the partner's side of a behaviour, of which one can be a mere echo of the other.

Where two people's outcomes are alike, a mixed model learns from how they differ. If my smiling raises my rating, then
my partner's smiling, which raises theirs, seems to lower mine. That slope is the model's making: it appears because
whitening changes how the two sides correlate.
"""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from convolens.core.arrays import Array, divide
from convolens.core.evaluation.verdict import ALPHA
from convolens.core.inference.effects.constants import OTHER_SIDE
from convolens.core.inference.effects.mixed_model import Slopes


def counterpart_positions(behaviours: pd.DataFrame) -> Array:
    """For each row of modality, side and name, where its other side is. Without one, it is its own."""
    keys = list(zip(behaviours["modality"], behaviours["side"], behaviours["name"], strict=True))
    position_of = {key: position for position, key in enumerate(keys)}
    others = [(modality, OTHER_SIDE.get(side, side), name) for modality, side, name in keys]
    return np.array([position_of.get(other, position) for position, other in enumerate(others)], int)


@dataclass(frozen=True)
class Counterparts:
    """The `position` of each behaviour's other side, and by how much whitening shifts that side's slope on it."""

    position: Array
    shift: Array

    @classmethod
    def from_behaviours(cls, position: Array, unwhitened: Array, whitened: Array) -> "Counterparts":
        """Both tables are row x behaviour, without the covariates."""

        def slope_of_other_side(columns: Array) -> Array:
            return divide((columns * columns[:, position]).sum(axis=0), (columns**2).sum(axis=0), 0)

        return cls(position, slope_of_other_side(whitened) - slope_of_other_side(unwhitened))

    def p_without_echo(self, own: Slopes, other: Slopes) -> Array:
        """Each p-value, after taking out what a stronger, significant other side lends. It is never lowered."""
        is_led = (other.p_value <= ALPHA) & (other.p_value < own.p_value)
        echo = np.where(is_led[:, None], self.shift[:, None] * other.slope, 0)
        return np.maximum(own.p_value, replace(own, slope=own.slope - echo).p_value)
