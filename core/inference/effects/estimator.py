"""Effects, intervals and p-values for any behaviours, under one outcome's model."""

from dataclasses import dataclass

import numpy as np

from convolens.core.arrays import Array
from convolens.core.inference.effects.mixed_model import MixedModel, Slopes
from convolens.core.inference.effects.predictors import Predictors
from convolens.core.inference.effects.sample import OutcomeSample
from convolens.core.inference.effects.scales import EffectScale, Sizes
from convolens.core.inference.effects.standardising import testable_z_scores


@dataclass(frozen=True)
class Tests:
    """A value for each behaviour, or for each behaviour x interval. It is NaN where nothing could be tested."""

    effect: Array
    low: Array
    high: Array
    p_value: Array
    n: Array


@dataclass(frozen=True)
class Estimator:
    model: MixedModel
    scale: EffectScale

    @classmethod
    def from_sample(cls, sample: OutcomeSample) -> "Estimator":
        return cls(sample.fit(), sample.scale)

    def standardised(self, behaviours: Array) -> Array:
        """Row x behaviour, with only gaps for one that varies too little, or in whose rows the outcome does."""
        values = testable_z_scores(behaviours)
        return np.where(self.scale.varies_in(~np.isnan(values)), values, np.nan)

    def predictors(self, behaviours: Array, other_sides: Array) -> Predictors:
        """Both are row x behaviour, as they were measured."""
        return Predictors.from_sides(self.model, self.standardised(behaviours), testable_z_scores(other_sides))

    def slopes(self, predictors: Predictors) -> Slopes:
        return self.model.slopes(predictors.whitened, predictors.observed)

    def sizes(self, predictors: Predictors, slopes: Slopes) -> Sizes:
        return self.scale.sizes(self.model, slopes, predictors)

    def tests(self, predictors: Predictors) -> Tests:
        slopes = self.slopes(predictors)
        estimates = self.scale.estimates(self.sizes(predictors, slopes), slopes)
        return Tests(estimates.effect, estimates.low, estimates.high, slopes.p_value, predictors.observed.sum(axis=0))
