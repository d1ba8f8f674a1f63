"""Metrics of a topic model with honest intervals: Wilson's, DeLong's and the bootstrap's."""

import numpy as np
import pandas as pd
import scipy

from convolens.core.arrays import Array
from convolens.core.evaluation.metrics import evaluate


def wilson(correct: int, total: int) -> tuple[float, float]:
    """Wilson's 95% interval of a proportion."""
    return tuple(scipy.stats.binomtest(correct, total).proportion_ci(method="wilson"))


def delong(is_positive: Array, score: Array) -> tuple[float, float]:
    """DeLong's 95% interval of the ROC AUC."""
    positives = is_positive.sum()
    negatives = (~is_positive).sum()
    ranks = scipy.stats.rankdata(score)
    # For each positive, the share of negatives that score lower; for each negative, of positives that score higher.
    negatives_below = (ranks[is_positive] - scipy.stats.rankdata(score[is_positive])) / negatives
    positives_above = 1 - (ranks[~is_positive] - scipy.stats.rankdata(score[~is_positive])) / positives
    auc = negatives_below.mean()
    variance = negatives_below.var(ddof=1) / positives + positives_above.var(ddof=1) / negatives
    margin = scipy.stats.norm.ppf(0.975) * np.sqrt(variance)
    return max(auc - margin, 0), min(auc + margin, 1)


def topic_metrics(
    labels: Array, probability: Array, topics: list[str], units: Array, resamples: int, seed: int
) -> pd.DataFrame:
    """Each `metric` with its `value`, and the `low` and `high` end of its 95% interval.

    `units` numbers what the bootstrap resamples. Where people recur, it joins their conversations, and no interval is
    narrower than the bootstrap's.
    """
    predicted = probability.argmax(axis=1)
    independent_units = len(np.unique(units))
    table = evaluate(labels, predicted, probability, topics, units, resamples, seed).set_index("metric")

    analytic = {"accuracy": wilson(int((labels == predicted).sum()), len(labels))}
    if len(topics) == 2:
        analytic["roc_auc"] = delong(labels == 1, probability[:, 1])
    for metric, (low, high) in analytic.items():
        if independent_units < len(labels):
            low = min(low, table.at[metric, "low"])
            high = max(high, table.at[metric, "high"])
        table.loc[metric, ["low", "high"]] = low, high

    # No resample of a perfect score is worse, so its lower end is Wilson's for the size of the rarest topic.
    fewest = min(int(np.bincount(labels).min()), independent_units)
    floor, _ = wilson(fewest, fewest)
    is_perfect = table["low"] > 1 - 1e-9
    table.loc[is_perfect, "low"] = np.where(table.index[is_perfect] == "mcc", 2 * floor - 1, floor)
    return table.reset_index()
