"""Stretches of a conversation: an effect that is confined to one, and whether an effect differs between them."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from convolens.core.arrays import Array, divide
from convolens.core.inference.effects.mixed_model import MixedModel

EQUAL_PARTS = (2, 3, 5, 10, 20, 50, 100)


def stretches_of(intervals: int) -> Array:
    """Stretch x (first, last) interval: each interval, and the halves, thirds, fifths and so on."""
    stretches = [(index, index) for index in range(intervals)]
    for parts in EQUAL_PARTS:
        if intervals >= 2 * parts:
            edges = np.linspace(0, intervals, parts + 1).round().astype(int)
            stretches += [(first, after - 1) for first, after in pairwise(edges)]
    return np.array(stretches)


@dataclass(frozen=True)
class Difference:
    """The `stretch` in which an effect differs most from the rest, and the p-value of any stretch's differing."""

    stretch: int
    p_value: float


class Stretches:
    """The behaviours in each stretch.

    Parameters
    ----------
    whitened : array, row x behaviour x interval
        In single precision, since it is large.
    """

    def __init__(self, whitened: Array) -> None:
        self.whitened = whitened
        intervals = np.arange(whitened.shape[2])
        self.bounds = stretches_of(len(intervals))
        first, last = self.bounds.T[:, :, None]
        self.includes = ((first <= intervals) & (intervals <= last)).astype(np.float32)  # Stretch x interval.
        lengths = [np.linalg.norm(self.includes @ behaviour.T, axis=1) for behaviour in whitened.transpose(1, 0, 2)]
        self._inverse_lengths = divide(1, np.array(lengths), 0).astype(np.float32)

    def squared_correlations(self, outcomes: Array) -> Array:
        """Behaviour x stretch x version, for versions of the outcome as `shuffled_residuals` gives them."""
        n_rows, behaviours, intervals = self.whitened.shape
        by_interval = self.whitened.reshape(n_rows, -1).T @ outcomes.reshape(n_rows, -1)
        correlations = self.includes @ by_interval.reshape(behaviours, intervals, -1)
        correlations *= self._inverse_lengths[:, :, None]
        correlations = correlations.reshape(behaviours, len(self.bounds), *outcomes.shape[1:])
        return np.einsum("bsdv,bsdv->bsv", correlations, correlations)

    def strongest(self, model: MixedModel) -> Array:
        """Row x behaviour: each, whitened, in the stretch that goes with the outcome most."""
        real_outcome = model.residuals[:, :, None].astype(np.float32)
        best = self.squared_correlations(real_outcome)[:, :, 0].argmax(axis=1)
        return np.einsum("rbi,bi->rb", self.whitened, self.includes[best]).astype(float)

    def difference(self, behaviour: int, overall: Array, model: MixedModel) -> Difference | None:
        """Each stretch's slope against that of the rest, with Bonferroni's adjustment. None if no two differ.

        "Equal in all intervals" can mean that each correlates alike with the outcome, or that each adds alike to the
        mean that moves it. Those differ, since middle intervals resemble the mean more. A stretch must differ in both
        senses.

        Parameters
        ----------
        behaviour
            Its position.
        overall
            Its whitened value for the whole conversation.
        model
        """
        by_interval = self.whitened[:, behaviour].astype(float)
        information = (by_interval**2).sum(axis=0)
        inside = self.includes @ information
        outside = (1 - self.includes) @ information
        candidates = np.flatnonzero((inside > 0) & (outside > 0))
        same_throughout = np.allclose(
            by_interval[:, information > 0], by_interval[:, [information.argmax()]], atol=1e-5
        )
        if same_throughout:
            return None
        includes = self.includes[candidates].T
        contrasts = by_interval @ (includes / inside[candidates] - (1 - includes) / outside[candidates])
        beyond_mean = contrasts - np.outer(overall, divide(overall @ contrasts, overall @ overall, 0))
        alone = model.slopes(contrasts)
        given_mean = model.slopes(beyond_mean)
        agree = (alone.slope * given_mean.slope).sum(axis=1) > 0
        p_values = np.where(agree, np.maximum(alone.p_value, given_mean.p_value), 1)

        # A stretch and its complement are one test. It is named after the one with the stronger effect.
        strength = np.linalg.norm(includes.T @ (by_interval.T @ model.residuals), axis=1) / inside[candidates]
        is_smallest = np.isclose(p_values, p_values.min(), rtol=1e-3, atol=0)
        best = np.where(is_smallest, strength, -1).argmax()
        tests = np.unique(includes != includes[information.argmax()], axis=1).shape[1]
        return Difference(int(candidates[best]), min(1.0, p_values[best] * tests))
