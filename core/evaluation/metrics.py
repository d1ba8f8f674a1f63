"""Metrics of pooled held-out predictions, with cluster-bootstrap intervals.

Every metric takes a matrix of weights, as resample x row, so that thousands of resamples are scored at once.
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd
import scipy

from convolens.core.arrays import Array, divide, quantiles

MetricValues = dict[str, Array]  # By the metric's name, a value for each resample.
CELLS_PER_BLOCK = 250_000


def _by_score(positive: Array, score: Array, weights: Array) -> tuple[Array, Array]:
    """The weight of the positives and of the negatives at each distinct score, from the highest down."""
    order = np.argsort(-score, kind="stable")
    starts = np.flatnonzero(np.r_[True, np.diff(score[order]) != 0])
    ordered = weights[:, order]
    positives = np.add.reduceat(ordered * positive[order], starts, axis=1)
    return positives, np.add.reduceat(ordered, starts, axis=1) - positives


def ranking_metrics(positive: Array, score: Array, weights: Array) -> MetricValues:
    """ROC-AUC, in which a tie counts half, and average precision."""
    positives, negatives = _by_score(positive, score, weights)
    true_positives = positives.cumsum(axis=1)
    false_positives = negatives.cumsum(axis=1)
    wins = (negatives * (true_positives - positives / 2)).sum(axis=1)
    precision = divide(true_positives, true_positives + false_positives, 0)
    return {
        "roc_auc": divide(wins, true_positives[:, -1] * false_positives[:, -1]),
        "average_precision": divide((positives * precision).sum(axis=1), true_positives[:, -1]),
    }


def roc_points(positive: Array, score: Array, weight: Array | None = None) -> tuple[Array, Array]:
    """The false and true positive rates at each threshold."""
    positives, negatives = _by_score(positive, score, np.ones((1, len(score))) if weight is None else weight[None])
    true_positives = np.r_[0, positives.cumsum()]
    false_positives = np.r_[0, negatives.cumsum()]
    return divide(false_positives, false_positives[-1]), divide(true_positives, true_positives[-1])


def roc_auc(labels: Array, scores: Array) -> float:
    """From one score per row for two classes; from a column per class, the macro mean of one versus the rest."""
    return float(score_metrics(labels, scores, np.ones((1, len(labels))))["roc_auc"][0])


def score_metrics(labels: Array, scores: Array, weights: Array) -> MetricValues:
    """The ranking metrics, for `scores` as in `roc_auc`."""
    if scores.ndim == 1:
        return ranking_metrics(labels == 1, scores, weights)
    if scores.shape[1] == 2:
        return ranking_metrics(labels == 1, scores[:, 1], weights)
    by_class = [ranking_metrics(labels == label, score, weights) for label, score in enumerate(scores.T)]
    return {name: np.mean([metrics[name] for metrics in by_class], axis=0) for name in by_class[0]}


def within_person_auc(labels: Array, score: Array, person: Array, blocks: Iterable[Array]) -> list[MetricValues]:
    """Over pairs of a yes and a no by one decider, so it is blind to who says yes more often."""
    wins = np.zeros(len(labels))
    pairs = np.zeros(len(labels))
    for rows in pd.Series(person).groupby(person).indices.values():
        yes = rows[labels[rows] == 1]
        no = rows[labels[rows] == 0]
        wins[yes] = (np.sign(score[yes, None] - score[no]) + 1).sum(axis=1) / 2
        pairs[yes] = len(no)
    return [{"roc_auc_within": divide(weights @ wins, weights @ pairs)} for weights in blocks]


def confusion(labels: Array, predicted: Array, classes: int, weights: Array) -> Array:
    """Resample x true class x predicted class."""
    cells = np.eye(classes * classes)[labels * classes + predicted]
    return (weights @ cells).reshape(-1, classes, classes)


def weighted_f1(counts: Array) -> Array:
    """From confusion matrices in the last two axes."""
    support = counts.sum(axis=-1)
    predicted = counts.sum(axis=-2)
    f1 = divide(2 * np.diagonal(counts, axis1=-2, axis2=-1), support + predicted, 0)
    return divide((f1 * support).sum(axis=-1), support.sum(axis=-1))


def count_metrics(counts: Array, class_names: list[str]) -> MetricValues:
    """Everything that follows from the result of `confusion`, overall and for each class."""
    right = np.diagonal(counts, axis1=1, axis2=2)
    support = counts.sum(axis=2)
    predicted = counts.sum(axis=1)
    total = support.sum(axis=1)
    by_class = {
        "precision": divide(right, predicted, 0),
        "recall": divide(right, support),
        "f1": divide(2 * right, support + predicted, 0),
    }
    covariance = right.sum(axis=1) * total - (support * predicted).sum(axis=1)
    spread = np.sqrt((total**2 - (predicted**2).sum(axis=1)) * (total**2 - (support**2).sum(axis=1)))
    metrics = {
        "accuracy": divide(right.sum(axis=1), total),
        "balanced_accuracy": by_class["recall"].mean(axis=1),
        "weighted_f1": weighted_f1(counts),
        "macro_f1": by_class["f1"].mean(axis=1),
        "mcc": divide(covariance, spread, 0),
    }
    for metric, values in by_class.items():
        for number, name in enumerate(class_names):
            metrics[f"{metric}_{name}"] = values[:, number]
    return metrics


def error_metrics(observed: Array, estimates: Array, weights: Array) -> MetricValues:
    """For a number: the share of its variance that the estimates explain, and their errors on its own scale."""
    shares = weights / weights.sum(axis=1, keepdims=True)
    squared_error = shares @ (estimates - observed) ** 2
    return {
        "r_squared": 1 - divide(squared_error, _covariance(observed, observed, shares)),
        "rmse": np.sqrt(squared_error),
        "mae": shares @ np.abs(estimates - observed),
    }


def rank_correlation(observed: Array, scores: Array, weights: Array) -> MetricValues:
    """Spearman's correlation. The rows keep the ranks that they have in the sample."""
    shares = weights / weights.sum(axis=1, keepdims=True)
    first = scipy.stats.rankdata(observed)
    second = scipy.stats.rankdata(scores)
    variances = _covariance(first, first, shares) * _covariance(second, second, shares)
    return {"spearman_r": divide(_covariance(first, second, shares), np.sqrt(variances.clip(0)), 0)}


def _covariance(first: Array, second: Array, shares: Array) -> Array:
    first = first - first.mean()
    second = second - second.mean()
    return shares @ (first * second) - (shares @ first) * (shares @ second)


def bootstrap_weights(units: Array, resamples: int, seed: int) -> Iterator[Array]:
    """Row weights in blocks. The very first row is the sample itself; in the others whole units are redrawn."""
    unit = np.unique(units, return_inverse=True)[1]
    count = unit.max() + 1
    random = np.random.default_rng(seed)
    yield np.ones((1, len(unit)))
    block = max(1, CELLS_PER_BLOCK // len(unit))
    for done in range(0, resamples, block):
        draws = random.multinomial(count, np.full(count, 1 / count), min(block, resamples - done))
        yield draws[:, unit].astype(float)


@dataclass(frozen=True)
class Bootstrap:
    """How a model's rows are resampled: by their `units`, which are called `unit_name` in the methods."""

    unit_name: str
    units: Array
    resamples: int
    seed: int

    def weights(self) -> Iterator[Array]:
        return bootstrap_weights(self.units, self.resamples, self.seed)


def with_intervals(blocks: list[MetricValues]) -> pd.DataFrame:
    """Each metric with its 95% percentile interval, from results that follow `bootstrap_weights`."""
    values = np.column_stack([np.concatenate([block[name] for block in blocks]) for name in blocks[0]])
    low, high = quantiles(values[1:], [0.025, 0.975])
    return pd.DataFrame({"metric": list(blocks[0]), "value": values[0], "low": low, "high": high})


def evaluate(
    labels: Array, predicted: Array, scores: Array, class_names: list[str], units: Array, resamples: int, seed: int
) -> pd.DataFrame:
    """Every metric of a classifier, with its interval from resampling the rows' `units`."""
    blocks = []
    for weights in bootstrap_weights(units, resamples, seed):
        counts = confusion(labels, predicted, len(class_names), weights)
        blocks.append(score_metrics(labels, scores, weights) | count_metrics(counts, class_names))
    return with_intervals(blocks)
