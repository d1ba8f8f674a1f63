"""What a cross-validated model relied on, how far its folds agree on that, and what chance would give."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
import pandas as pd

from convolens.core.arrays import ROUNDING, Array
from convolens.core.evaluation.cross_validation import CrossValidator
from convolens.core.evaluation.cv_result import CVResult
from convolens.core.evaluation.models import PlannedModel
from convolens.core.execution import Executor, InProcess
from convolens.core.explanation import importance, stability
from convolens.core.study.settings import Settings


@dataclass(frozen=True)
class Importance:
    """A row per feature and a row per interval, each with a `value`, `low` and `high`. Features have a `share` too."""

    features: pd.DataFrame
    intervals: pd.DataFrame


@dataclass(frozen=True)
class Rankings:
    """Each fold's most important things at one `level`. Permutation 0 is the real labels."""

    permutation: int
    level: str
    by_fold: list[Array]


def _fold_importance(result: CVResult) -> Array:
    return importance.fold_importance(result.held_out.shap, result.fold)


def model_importance(result: CVResult, settings: Settings) -> Importance:
    """The importance of each feature and each interval, from the model's held-out SHAP values."""
    by_fold = _fold_importance(result)
    columns = result.data.columns
    resamples = settings.statistics.bootstraps
    features = columns.join(importance.fold_mean(by_fold, resamples, settings.seed))
    return Importance(
        features=features.assign(share=importance.feature_shares(by_fold)),
        intervals=importance.interval_shares(by_fold, columns, resamples, settings.seed),
    )


def fold_rankings(versions: Iterable[CVResult]) -> list[Rankings]:
    """Each fold's top items at every level. The first of the `versions` has the real labels, the rest permuted ones."""
    rankings = []
    for permutation, result in enumerate(versions):
        by_fold = _fold_importance(result)
        for level in stability.LEVELS:
            rankings.append(Rankings(permutation, level, stability.rankings(by_fold, result.data.columns, level)))
    return rankings


@dataclass(frozen=True)
class PipelineRefit:
    """The primary metric, the largest importance and each feature's share, on one version of the labels."""

    metric: float
    top_importance: float
    shares: Array


@dataclass(frozen=True)
class PipelineTest:
    """The permutation test of a model's whole pipeline, and the importance that chance reaches in it.

    `interval_bands` has the `chance_low` and `chance_high` of each interval's share.
    """

    observed: float
    null: Array
    p_value: float
    top_importance: float
    interval_bands: pd.DataFrame


def permuted_pipeline(model: PlannedModel, settings: Settings, number: int) -> PipelineRefit:
    """Refit the whole pipeline on the labels of this permutation. Number 0 keeps the real ones."""
    permuted = model.with_data(model.data.with_null_outcome(settings.seed, number))
    result = CrossValidator(settings, InProcess()).refit(permuted)
    by_fold = _fold_importance(result)
    shares = importance.feature_shares(by_fold).astype(np.float32)
    return PipelineRefit(result.primary_metric(), by_fold.mean(axis=0).max(), shares)


def pipeline_against_chance(model: PlannedModel, settings: Settings, executor: Executor) -> PipelineTest:
    """Test the model by permutation. Unlike the verdict's test, this repeats the search and the feature removal."""
    numbers = [(number,) for number in range(settings.analyses.permutations + 1)]
    step = f"Permuting the pipeline ({model.spec.title})"
    real, *permuted = executor.map(step, permuted_pipeline, (model, settings), numbers)
    null = np.array([refit.metric for refit in permuted])
    matched = (null >= real.metric - ROUNDING).sum()
    totals = importance.interval_totals(np.array([refit.shares for refit in permuted]), model.data.columns)
    bands = totals.quantile([0.025, 0.975], axis=1).T.set_axis(["chance_low", "chance_high"], axis=1)
    return PipelineTest(
        observed=real.metric,
        null=null,
        p_value=(matched + 1) / (len(null) + 1),
        top_importance=float(np.quantile([refit.top_importance for refit in permuted], 0.95)),
        interval_bands=bands.reset_index(),
    )
