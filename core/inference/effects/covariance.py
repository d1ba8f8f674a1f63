"""The covariance of an outcome's rows under random intercepts, and its fit by restricted maximum likelihood (REML).

With the designs Z side by side, and A = Z scaled by the roots of their variances, the covariance is V = I + AA', in
units of the residual variance. Everything is computed from the sparse factor LL' = I + A'A, which has a row for each
person, conversation and cluster. So no matrix of row x row is ever formed.
"""

from dataclasses import dataclass

import numpy as np
import scipy
from scipy import sparse
from scipy.sparse.linalg import SuperLU, splu

from convolens.core.arrays import Array
from convolens.core.inference.effects.random_effects import RandomEffects

LARGEST_RATIO = 50  # Of a component's variance to the residual's.
FIRST_RATIO = 0.3
STEP = 1e-6  # For derivatives.


@dataclass(frozen=True)
class VarianceComponents:
    """Each random effect's variance as a `ratio` to the residual's, and the log-likelihood's derivative by it.

    That `score` is zero, except where a variance has stopped at a bound.
    """

    ratios: Array
    score: Array


def fit_components(effects: RandomEffects, outcome: Array, fixed: Array) -> VarianceComponents:
    """The REML estimates.

    Parameters
    ----------
    effects
    outcome : array, row x column
        Several columns, as classes have, share their ratios.
    fixed : array, row x column
        The intercept and the covariates.
    """
    if not effects.designs:
        return VarianceComponents(np.empty(0), np.empty(0))
    likelihood = _RestrictedLikelihood(effects, outcome, fixed)
    # The search is over log(1 + rows per unit x ratio), in which the likelihood is nearly a parabola.
    sizes = np.array([design.shape[0] / design.shape[1] for design in effects.designs.values()]).clip(min=1)
    fit = scipy.optimize.minimize(
        lambda position: likelihood.deviance(np.expm1(position) / sizes),
        np.log1p(sizes * FIRST_RATIO),
        method="L-BFGS-B",
        bounds=scipy.optimize.Bounds(np.zeros(len(sizes)), np.log1p(sizes * LARGEST_RATIO)),
        options={"eps": STEP, "ftol": 1e-9, "gtol": 1e-3},
    )
    ratios = np.expm1(fit.x) / sizes
    return VarianceComponents(ratios, -0.5 * fit.jac * sizes / (1 + sizes * ratios))


class _RestrictedLikelihood:
    """Holds the cross-products, so that an evaluation costs one sparse factorisation."""

    def __init__(self, effects: RandomEffects, outcome: Array, fixed: Array) -> None:
        design = sparse.hstack(list(effects.designs.values()), format="csc")
        columns = np.column_stack([fixed, outcome])
        self.unit_counts = [part.shape[1] for part in effects.designs.values()]
        self.unit_products = sparse.csc_array(design.T @ design)
        self.unit_totals = design.T @ columns
        self.column_products = columns.T @ columns
        self.n_rows, self.n_fixed = fixed.shape
        self.entry_rows = self.unit_products.indices.copy()
        self.entry_columns = np.repeat(np.arange(design.shape[1]), np.diff(self.unit_products.indptr))

    def deviance(self, ratios: Array) -> float:
        """Minus twice the log-likelihood of one outcome column, up to a constant."""
        scales = np.repeat(np.sqrt(ratios), self.unit_counts)
        system = self.unit_products.copy()
        system.data *= scales[self.entry_rows] * scales[self.entry_columns]
        system.data += self.entry_rows == self.entry_columns
        factor = _factorise(system)
        totals = scales[:, None] * self.unit_totals
        whitened_products = self.column_products - totals.T @ factor.solve(totals)
        log_squares = 2 * np.log(np.linalg.cholesky(whitened_products).diagonal())
        of_fixed, of_outcome = np.split(log_squares, [self.n_fixed])
        return np.log(factor.U.diagonal()).sum() + of_fixed.sum() + (self.n_rows - self.n_fixed) * of_outcome.mean()


class Whitening:
    """A matrix W with W'W = the inverse of the covariance, so that the whitened rows are uncorrelated.

    It is Andrews's (1968) square root, W = I - A (L + I)^-T L^-1 A'. A whitened row is still mostly its own row: with
    one random effect, W takes a share of its unit's mean from each.
    """

    def __init__(self, effects: RandomEffects, ratios: Array, n_rows: int) -> None:
        parts = [np.sqrt(ratio) * part for ratio, part in zip(ratios, effects.designs.values(), strict=True) if ratio]
        scaled = sparse.hstack(parts, format="csc") if parts else sparse.csc_array((n_rows, 1))
        identity = sparse.eye_array(scaled.shape[1], format="csc")
        factor = _factorise(sparse.csc_array(scaled.T @ scaled + identity))
        lower = factor.L @ sparse.diags_array(np.sqrt(factor.U.diagonal()))
        self._scaled = sparse.csr_array(scaled[:, np.argsort(factor.perm_c)])
        self._lower = _factorise(sparse.csc_array(lower), order="NATURAL")
        self._shifted = _factorise(sparse.csc_array(lower + identity), order="NATURAL")

    def whiten(self, columns: Array) -> Array:
        """W times the columns."""
        return columns - self._scaled @ self._shifted.solve(self._lower.solve(self._scaled.T @ columns), "T")

    def transposed(self, columns: Array) -> Array:
        """W' times the columns."""
        return columns - self._scaled @ self._lower.solve(self._shifted.solve(self._scaled.T @ columns), "T")


def _factorise(matrix: sparse.csc_array, order: str = "MMD_AT_PLUS_A") -> SuperLU:
    """Without pivoting, so that a positive definite matrix gets its Cholesky factor, but for the scale."""
    return splu(matrix, permc_spec=order, diag_pivot_thresh=0, options={"SymmetricMode": True})
