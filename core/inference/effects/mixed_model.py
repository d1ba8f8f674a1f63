"""An outcome's linear mixed model, fitted once, under which any number of behaviours get a slope each."""

from dataclasses import dataclass

import numpy as np
from scipy import special
from scipy.sparse.linalg import LinearOperator, cg

from convolens.core.arrays import Array, divide
from convolens.core.inference.effects.covariance import Whitening, fit_components
from convolens.core.inference.effects.random_effects import RandomEffects
from convolens.core.inference.effects.unequal_variance import UnequalVariance

PROBES = 128  # For traces. With no more rows than this, they are exact.
SMALLEST_VARIANCE = 0.1  # Of a slope's variance under the model without the behaviour.
FEWEST_DEGREES = 2
NOTHING_LEFT = 1e-6  # Of a standardised behaviour's variance, once the covariates are removed.
FILLING_TOLERANCE = 1e-3
FILLING_STEPS = 50


@dataclass(frozen=True)
class Slopes:
    """Each behaviour's slope, as behaviour x dimension, in the units of `MixedModel.residuals`.

    A number or a yes/no outcome has one dimension, and classes have one fewer than there are classes. A behaviour that
    cannot be tested has NaN throughout.
    """

    slope: Array
    standard_error: Array
    degrees_of_freedom: Array

    @property
    def t_values(self) -> Array:
        return self.slope / self.standard_error[:, None]

    @property
    def p_value(self) -> Array:
        """Two-sided, of the t-test; with several dimensions, of the F-test."""
        dimensions = self.slope.shape[1]
        return special.fdtrc(dimensions, dimensions * self.degrees_of_freedom, (self.t_values**2).mean(axis=1))

    def critical_t(self, dimensions: int = 1) -> Array:
        """How many standard errors the 95% interval reaches."""
        return np.sqrt(dimensions * special.fdtri(dimensions, dimensions * self.degrees_of_freedom, 0.95))


class MixedModel:
    """The outcome, given the covariates, with random intercepts.

    Parameters
    ----------
    outcome : array, row x dimension
    covariates : array, row x column
        None may follow from the others.
    effects
    unit : array, optional
        The person of each row, if people recur.

    Attributes
    ----------
    residuals
        The whitened outcome, without the covariates. Its dimensions are uncorrelated, and have variance 1.
    to_outcome
        A slope times this matrix is in the units of `outcome`.
    degrees_of_freedom
        Of the residuals.
    """

    def __init__(self, outcome: Array, covariates: Array, effects: RandomEffects, unit: Array | None) -> None:
        self.effects = effects
        self.fixed = np.column_stack([np.ones(len(outcome)), covariates])
        self.degrees_of_freedom = len(outcome) - self.fixed.shape[1]
        self.components = fit_components(effects, outcome, self.fixed)
        self.whitening = Whitening(effects, self.components.ratios, len(outcome))
        self.whitened_fixed = np.linalg.qr(self.whitening.whiten(self.fixed))[0]

        unexplained = self.whitened(outcome)
        self.to_outcome = np.linalg.cholesky(unexplained.T @ unexplained / self.degrees_of_freedom).T
        self.residuals = unexplained @ np.linalg.inv(self.to_outcome)

        self._shared_residuals = np.array(effects.spread(self.weights(self.residuals)))  # Component x row x dimension.
        self._components_covariance = np.linalg.pinv(self._components_information(), 1e-10, hermitian=True)
        self._score = np.r_[-self.components.ratios @ self.components.score, self.components.score]
        self._unequal_variance = UnequalVariance(self.residuals, self.fixed, unit)

    def whitened(self, columns: Array) -> Array:
        """Row x column, whitened and without the covariates."""
        whitened = self.whitening.whiten(columns)
        return whitened - self.whitened_fixed @ (self.whitened_fixed.T @ whitened)

    def weights(self, whitened: Array) -> Array:
        """The weight of each row's outcome in a whitened column's product with the `residuals`."""
        return self.whitening.transposed(whitened)

    def whitened_with_gaps(self, behaviours: Array) -> Array:
        """As `whitened`, for standardised behaviours. Nothing is left of one that cannot be tested.

        A gap gets the value at which its row has no weight, which is the same as leaving that row out for that
        behaviour.
        """
        filled = np.nan_to_num(behaviours)
        is_gap = np.isnan(behaviours)
        is_incomplete = is_gap.any(axis=0) & ~is_gap.all(axis=0)
        if is_incomplete.any():
            filled[:, is_incomplete] = self._filled(filled[:, is_incomplete], is_gap[:, is_incomplete])
        whitened = self.whitened(filled)
        return whitened * ((whitened**2).sum(axis=0) > NOTHING_LEFT * len(whitened))

    def slopes(self, whitened: Array, observed: Array | None = None) -> Slopes:
        """Generalised least squares, for each whitened behaviour on its own.

        The variance components were fitted without the behaviour. One step of Fisher scoring moves them to where they
        would be with it. In that step they may become negative, as they are where one person's gain is the other's
        loss. The degrees of freedom are Satterthwaite's. For independent rows, all this is ordinary least squares.

        Parameters
        ----------
        whitened : array, row x behaviour
        observed : array, row x behaviour, optional
            Where the behaviours have values, if not everywhere.
        """
        null_variance = divide(1, (whitened**2).sum(axis=0))
        slope = whitened.T @ self.residuals * null_variance[:, None]
        weights = self.weights(whitened) * np.nan_to_num(null_variance)

        # With weights w and a component's design Z, the slope's variance is the sum of each variance times its loading,
        # |Z'w|^2. Satterthwaite's degrees of freedom are twice its square, over the variance of its estimate.
        loadings = self.effects.shared_squares(weights)
        sensitivity = loadings @ self._components_covariance
        degrees = divide(2 * null_variance**2, (sensitivity * loadings).sum(axis=1), np.inf)
        degrees = degrees.clip(FEWEST_DEGREES, self.degrees_of_freedom)

        # A component's REML score is (|Z'Py|^2 - trace(Z'PZ)) / 2, where P whitens twice and removes the fixed effects.
        # With the behaviour among those, it explains some of the outcome y, and takes one dimension from the trace.
        overlap = ((weights.T @ self._shared_residuals) * slope).mean(axis=2).T
        squared_z = (slope**2).mean(axis=1) / null_variance
        change = (loadings * (squared_z[:, None] + 1) / 2 - overlap) / null_variance[:, None]
        step = (sensitivity * (self._score + change)).sum(axis=1) * degrees / (degrees - 1)
        variance = np.maximum(null_variance + step, SMALLEST_VARIANCE * null_variance)
        variance *= self._unequal_variance.ratio(whitened, slope, observed)
        return Slopes(slope, np.sqrt(variance), degrees - 1)

    def _components_information(self) -> Array:
        """Fisher's information about the variances, the residual's first. Its traces are over random directions."""
        n_rows = len(self.fixed)
        probes = np.linalg.qr(np.random.default_rng(0).normal(size=(n_rows, min(n_rows, PROBES))))[0]
        probes -= self.whitened_fixed @ (self.whitened_fixed.T @ probes)
        images = np.array([self.whitened(spread).ravel() for spread in self.effects.spread(self.weights(probes))])
        return images @ images.T * n_rows / probes.shape[1] / 2

    def _filled(self, behaviours: Array, is_gap: Array) -> Array:
        """The values for the gaps that make each whitened behaviour shortest, by conjugate gradients."""
        gaps = np.flatnonzero(is_gap)

        def in_gaps(values: Array) -> Array:
            table = np.zeros(behaviours.size)
            table[gaps] = values
            return table.reshape(behaviours.shape)

        def weights_of_gaps(table: Array) -> Array:
            return self.weights(self.whitened(table)).ravel()[gaps]

        system = LinearOperator((len(gaps), len(gaps)), lambda values: weights_of_gaps(in_gaps(values)), dtype=float)
        values, _ = cg(
            system, -weights_of_gaps(behaviours), rtol=FILLING_TOLERANCE, atol=NOTHING_LEFT, maxiter=FILLING_STEPS
        )
        return behaviours + in_gaps(values)
