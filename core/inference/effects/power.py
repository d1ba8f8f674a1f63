"""The smallest effect that a study is likely to find."""

from dataclasses import dataclass

import numpy as np
import scipy

from convolens.core.arrays import Array
from convolens.core.evaluation.verdict import ALPHA
from convolens.core.inference.effects.constants import POWER, SPLIT_SHARE, STRETCH_SHARE
from convolens.core.inference.effects.mixed_model import MixedModel
from convolens.core.inference.effects.sample import OutcomeSample
from convolens.core.inference.effects.scales import EffectScale
from convolens.core.inference.effects.standardising import z_scores

LASTING_SHARE = 0.4  # Of a typical behaviour's variance, that which a person keeps from one conversation to the next.
TYPICAL_BEHAVIOURS = 200
LARGEST_CORRELATION = 0.99


@dataclass(frozen=True)
class Precision:
    """How well a typical behaviour's slope is known, if it has no effect.

    Attributes
    ----------
    standard_error
        In standard deviations of the outcome.
    degrees_of_freedom, dimensions
        Of its test.
    """

    standard_error: float
    degrees_of_freedom: float
    dimensions: int

    @classmethod
    def of_behaviours(cls, model: MixedModel, scale: EffectScale, whitened: Array) -> "Precision":
        """The median over these whitened behaviours."""
        slopes = model.slopes(whitened)
        unit = np.sqrt((model.to_outcome**2).sum() / scale.outcome().var(axis=0, ddof=1).sum())
        error = unit * np.nanmedian(slopes.standard_error)
        return cls(float(error), float(np.nanmedian(slopes.degrees_of_freedom)), model.residuals.shape[1])

    @classmethod
    def before_measuring(cls, sample: OutcomeSample) -> "Precision":
        """For simulated behaviours, part of which lasts where people recur."""
        unit = sample.recurring.unit if sample.recurring else np.arange(len(sample.labels))
        random = np.random.default_rng(0)
        lasting = random.normal(size=(unit.max() + 1, TYPICAL_BEHAVIOURS))[unit]
        behaviours = np.sqrt(LASTING_SHARE) * lasting + np.sqrt(1 - LASTING_SHARE) * random.normal(size=lasting.shape)
        model = sample.fit()
        return cls.of_behaviours(model, sample.scale, model.whitened(z_scores(behaviours)))

    def power(self, correlation: float, alpha: float = ALPHA) -> float:
        """The chance that a behaviour that correlates so much with the outcome gets a p-value of `alpha` or less.

        Fisher's z of a correlation is normal with this standard error, and for classes its square is chi-squared.
        """
        freedom = self.degrees_of_freedom
        critical_f = scipy.stats.f.isf(alpha, self.dimensions, self.dimensions * freedom)
        effective_rows = max(freedom - 1, 1)
        critical_z = np.arcsinh(np.sqrt(self.dimensions * critical_f / freedom)) * np.sqrt(effective_rows)
        true_t = np.sinh(np.arctanh(correlation)) / self.standard_error
        true_z = np.arcsinh(true_t / np.sqrt(freedom)) * np.sqrt(effective_rows)
        return float(scipy.stats.ncx2.sf(critical_z**2, self.dimensions, true_z**2))

    def detectable_correlation(self, alpha: float) -> float | None:
        """The smallest that is found with 80% power, if there is one."""
        if self.power(LARGEST_CORRELATION, alpha) < POWER:
            return None
        return scipy.optimize.brentq(lambda correlation: self.power(correlation, alpha) - POWER, 0, LARGEST_CORRELATION)


def overall_share(with_stretches: bool, with_split: bool) -> float:
    """Of the family-wise error, that which is left for the behaviours' overall effects."""
    return 1 - STRETCH_SHARE * with_stretches - SPLIT_SHARE * with_split


def detectable_effect(precision: Precision, scale: EffectScale, alpha: float) -> float | None:
    """The smallest effect that is found with 80% power, as it would be reported."""
    correlation = precision.detectable_correlation(alpha)
    return None if correlation is None else float(scale.as_effect(np.array(scale.size_of_correlation(correlation))))
