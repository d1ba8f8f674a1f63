"""What an effect is for each kind of outcome: a slope in standard deviations, an odds ratio or a correlation ratio."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from convolens.core.arrays import Array, divide
from convolens.core.inference.effects.mixed_model import MixedModel, Slopes
from convolens.core.inference.effects.odds import logistic_slopes
from convolens.core.inference.effects.standardising import z_scores

LARGEST_LOG_ODDS = 20


@dataclass(frozen=True)
class Estimates:
    """Effects, with their 95% intervals."""

    effect: Array
    low: Array
    high: Array


@dataclass(frozen=True)
class Sizes:
    """Effects on a scale where 0 is none and errors are symmetric, such as log odds."""

    size: Array
    standard_error: Array


@dataclass(frozen=True)
class EffectScale(ABC):
    """An outcome's `labels`, and how a mixed model's slopes for them become effects."""

    labels: Array

    wording: ClassVar[str]

    @classmethod
    def in_words(cls, effect: float) -> str:
        return cls.wording.format(effect)

    @abstractmethod
    def outcome(self) -> Array:
        """Row x dimension, as the mixed model takes it."""

    @abstractmethod
    def sizes(self, model: MixedModel, slopes: Slopes, behaviours: Array, whitened: Array) -> Sizes:
        """The sizes of these slopes. The behaviours are standardised, and then whitened."""

    def as_effect(self, size: Array) -> Array:
        """A size as it is reported."""
        return size

    def size_of_correlation(self, correlation: float) -> float:
        """The size of an effect at which a normal behaviour correlates so much with the outcome."""
        return correlation

    def largest(self, effects: Array) -> float:
        """The one that is furthest from no effect, in its positive direction."""
        return float(np.abs(effects).max())

    def estimates(self, sizes: Sizes, slopes: Slopes) -> Estimates:
        margin = slopes.critical_t(slopes.slope.shape[1]) * sizes.standard_error
        return Estimates(*(self.as_effect(size) for size in (sizes.size, sizes.size - margin, sizes.size + margin)))


class StandardDeviations(EffectScale):
    """A number's change, in its standard deviations, for one of the behaviour's."""

    wording = "{:.2f} SD per SD"

    def outcome(self) -> Array:
        return z_scores(self.labels[:, None].astype(float))

    def sizes(self, model: MixedModel, slopes: Slopes, behaviours: Array, whitened: Array) -> Sizes:
        unit = model.to_outcome.item()
        return Sizes(unit * slopes.slope[:, 0], unit * slopes.standard_error)


class OddsRatio(EffectScale):
    """By how much the odds of a yes are multiplied for one standard deviation of the behaviour."""

    wording = "an odds ratio of {:.2f} per SD"

    def outcome(self) -> Array:
        return self.labels[:, None].astype(float)

    def sizes(self, model: MixedModel, slopes: Slopes, behaviours: Array, whitened: Array) -> Sizes:
        """The test is the linear model's. Where Wald's interval would contradict it, the interval follows the test."""
        logistic = logistic_slopes(model, self.labels, behaviours, whitened)
        t_value = np.abs(slopes.t_values[:, 0])
        wald_error = logistic.error_ratio * model.to_outcome.item() * slopes.standard_error
        critical_t = slopes.critical_t()
        agrees = (np.abs(logistic.slope) > critical_t * wald_error) == (t_value > critical_t)
        error = np.where(agrees, wald_error, divide(np.abs(logistic.slope), t_value))
        return Sizes(np.where(np.isnan(t_value), np.nan, logistic.slope), error)

    def as_effect(self, size: Array) -> Array:
        return np.exp(size.clip(-LARGEST_LOG_ODDS, LARGEST_LOG_ODDS))

    def largest(self, effects: Array) -> float:
        return float(np.maximum(effects, 1 / effects).max())

    def size_of_correlation(self, correlation: float) -> float:
        """By the discriminant formula of Haggstrom (1983)."""
        return correlation / (1 - correlation**2) / self.labels.std()


class CorrelationRatio(EffectScale):
    """Eta: the standard deviation of the classes' means, in standard deviations of the behaviour."""

    wording = "an eta of {:.2f}"

    @property
    def shares(self) -> Array:
        return np.bincount(self.labels) / len(self.labels)

    @property
    def class_coordinates(self) -> Array:
        """Class x dimension. Over the rows, the dimensions have mean 0 and variance 1, and are uncorrelated."""
        roots = np.sqrt(self.shares)
        return np.linalg.qr(roots[:, None], mode="complete")[0][:, 1:] / roots[:, None]

    def outcome(self) -> Array:
        return self.class_coordinates[self.labels]

    def sizes(self, model: MixedModel, slopes: Slopes, behaviours: Array, whitened: Array) -> Sizes:
        size = np.linalg.norm(slopes.slope @ model.to_outcome, axis=1)
        return Sizes(size, divide(size, np.linalg.norm(slopes.t_values, axis=1)))

    def as_effect(self, size: Array) -> Array:
        return size.clip(0, 1)

    def class_means(self, model: MixedModel, slopes: Slopes) -> Estimates:
        """Behaviour x class, in standard deviations from the mean of all rows, as the model estimates them."""
        to_means = model.to_outcome @ self.class_coordinates.T
        means = slopes.slope @ to_means
        margin = np.outer(slopes.critical_t() * slopes.standard_error, np.linalg.norm(to_means, axis=0))
        return Estimates(means, means - margin, means + margin)


SCALES: dict[str, type[EffectScale]] = {"number": StandardDeviations, "yes_no": OddsRatio, "classes": CorrelationRatio}
