"""The scikit-learn forests that the compiled one stands in for."""

from typing import Self

from sklearn.ensemble import RandomForestClassifier, RandomForestRegressor

from convolens.core.arrays import Array


class _Capped:
    """Makes a forest's `max_samples` an upper limit, so that one setting suits training sets of any size."""

    max_samples: int | None

    def fit(self, X: Array, y: Array, sample_weight: Array | None = None) -> Self:
        limit = self.max_samples
        self.max_samples = min(len(y), limit or len(y))
        try:
            return super().fit(X, y, sample_weight)  # type: ignore[misc]
        finally:
            self.max_samples = limit


class CappedForest(_Capped, RandomForestClassifier):
    """A Random Forest for classes."""


class CappedRegressionForest(_Capped, RandomForestRegressor):
    """A Random Forest for numbers."""
