"""What an effect is for each kind of outcome: a slope in standard deviations, an odds ratio or a correlation ratio."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from convolens.core.arrays import Array, divide
from convolens.core.inference.effects.mixed_model import MixedModel, Slopes
from convolens.core.inference.effects.odds import logistic_slopes
from convolens.core.inference.effects.predictors import Predictors
from convolens.core.inference.effects.standardising import z_scores
from convolens.core.inference.effects.sums import summing_matrix
from convolens.core.study.outcomes import FEWEST_OF_A_CLASS

LARGEST_LOG_ODDS = 20
ABSENT_CLASS = 1e-4  # A dimension with a smaller share of the variance is that of a class without rows.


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
    def sizes(self, model: MixedModel, slopes: Slopes, predictors: Predictors) -> Sizes:
        """The sizes of these slopes."""

    def varies_in(self, observed: Array) -> Array:
        """For each column of row x behaviour, whether enough of its rows differ from their most common label."""
        _, answers = np.unique(self.labels, return_inverse=True)
        counts = summing_matrix(answers) @ observed
        return counts.sum(axis=0) - counts.max(axis=0) >= FEWEST_OF_A_CLASS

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

    def sizes(self, model: MixedModel, slopes: Slopes, predictors: Predictors) -> Sizes:
        unit = model.to_outcome.item()
        return Sizes(unit * slopes.slope[:, 0], unit * slopes.standard_error)


class OddsRatio(EffectScale):
    """By how much the odds of a yes are multiplied for one standard deviation of the behaviour."""

    wording = "an odds ratio of {:.2f} per SD"

    def outcome(self) -> Array:
        return self.labels[:, None].astype(float)

    def sizes(self, model: MixedModel, slopes: Slopes, predictors: Predictors) -> Sizes:
        """The test is the linear model's. Where Wald's interval would contradict it, the interval follows the test."""
        logistic = logistic_slopes(model, self.labels, predictors.values, predictors.whitened)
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

    def sizes(self, model: MixedModel, slopes: Slopes, predictors: Predictors) -> Sizes:
        means = self.class_means(model, slopes, predictors).effect
        size = np.sqrt(np.nansum(self._shares_in(predictors) * means**2, axis=1))
        size[np.isnan(slopes.p_value)] = np.nan
        return Sizes(size, divide(size, np.linalg.norm(slopes.t_values, axis=1)))

    def as_effect(self, size: Array) -> Array:
        return size.clip(0, 1)

    def class_means(self, model: MixedModel, slopes: Slopes, predictors: Predictors) -> Estimates:
        """Behaviour x class, in standard deviations from the mean over its rows. A class without any has NaN.

        They come from the regression of the behaviour on the classes and the covariates, with the model's weights.
        """
        coordinates = self.class_coordinates @ np.linalg.inv(model.to_outcome)  # Those of the model's residuals.
        shares = self._shares_in(predictors)
        contrasts = coordinates - (shares @ coordinates)[:, None]  # Behaviour x class x dimension.
        products = self._class_products(model, coordinates[self.labels], predictors.observed)
        solved = contrasts @ np.linalg.pinv(products, ABSENT_CLASS, hermitian=True)
        length = (predictors.whitened**2).sum(axis=0)
        means = np.einsum("bcd,bd->bc", solved, slopes.slope * length[:, None])
        variances = divide((solved * contrasts).sum(axis=2), np.einsum("bdd->b", products)[:, None] / len(products[0]))
        margin = (slopes.critical_t() * slopes.standard_error * length)[:, None] * np.sqrt(variances.clip(min=0))
        means[shares == 0] = np.nan
        return Estimates(means, means - margin, means + margin)

    def _shares_in(self, predictors: Predictors) -> Array:
        """Behaviour x class, among the rows that have the behaviour."""
        counts = predictors.observed.T @ np.eye(len(self.shares))[self.labels]
        return divide(counts, counts.sum(axis=1, keepdims=True), 0)

    @staticmethod
    def _class_products(model: MixedModel, classes: Array, observed: Array) -> Array:
        """Behaviour x dimension x dimension: the cross-products of the whitened classes, over each behaviour's rows."""
        patterns, pattern_of = np.unique(observed, axis=1, return_inverse=True)
        whitened = np.array(
            [model.whitened_with_gaps(np.where(patterns, column[:, None], np.nan)) for column in classes.T]
        )
        return np.einsum("drp,erp->pde", whitened, whitened)[pattern_of.ravel()]


SCALES: dict[str, type[EffectScale]] = {"number": StandardDeviations, "yes_no": OddsRatio, "classes": CorrelationRatio}
