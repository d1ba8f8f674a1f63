"""The human benchmark: how well people guess the topics.

The tests and their p-values are the paper's. The intervals also allow for repeated raters and conversations, by
resampling both.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from itertools import combinations

import numpy as np
import pandas as pd
import scipy

from convolens.core.arrays import Array, divide, quantiles
from convolens.core.evaluation.metrics import bootstrap_weights, confusion, count_metrics
from convolens.core.evaluation.topics.statistic import Statistic
from convolens.core.study.graph import codes

MEASURES = ("confidence", "decision_time")


@dataclass(frozen=True)
class _Bootstrapped:
    """A statistic that still lacks its value and interval. `estimate` takes weights as resample x rating."""

    statistic: Statistic
    estimate: Callable[[Array], Array]


def rater_statistics(ratings: pd.DataFrame, resamples: int, seed: int) -> list[Statistic]:
    """The raters' accuracy and agreement, and how their confidence and decision time vary.

    Parameters
    ----------
    ratings
        A row per guess, with `rater`, `conversation`, `topic`, `guess`, `confidence` and `decision_time`.
    resamples
        The size of the bootstrap.
    """
    statistics = [*_accuracy(ratings), *_agreement(ratings)]
    for measure in MEASURES:
        statistics += _by_group(ratings, measure)
    statistics += _confidence_and_time(ratings)

    estimates: list[list[Array]] = [[] for _ in statistics]
    for weights in _crossed_bootstrap(ratings, resamples, seed):
        for statistic, blocks in zip(statistics, estimates, strict=True):
            if isinstance(statistic, _Bootstrapped):
                blocks.append(statistic.estimate(weights))
    return [
        _with_interval(statistic.statistic, np.concatenate(blocks))
        if isinstance(statistic, _Bootstrapped)
        else statistic
        for statistic, blocks in zip(statistics, estimates, strict=True)
    ]


def fleiss(counts: Array) -> tuple[float, float]:
    """Kappa and its two-sided p-value, from conversation x topic counts with equally many raters."""
    from statsmodels.stats.inter_rater import fleiss_kappa

    raters = counts[0].sum()
    share = counts.sum(axis=0) / counts.sum()
    spread = share * (1 - share)
    if not spread.any():
        return np.nan, np.nan
    kappa = fleiss_kappa(counts)
    ordered_pairs = len(counts) * raters * (raters - 1)
    standard_error = np.sqrt(2 * (spread.sum() ** 2 - (spread * (1 - 2 * share)).sum()) / ordered_pairs) / spread.sum()
    return kappa, 2 * scipy.stats.norm.sf(abs(kappa) / standard_error)


def _crossed_bootstrap(ratings: pd.DataFrame, resamples: int, seed: int) -> Iterator[Array]:
    """Blocks of weights, as resample x rating. The very first row is the sample itself."""
    by_rater = bootstrap_weights(codes(ratings["rater"]), resamples, seed)
    by_conversation = bootstrap_weights(codes(ratings["conversation"]), resamples, seed + 1)
    for rater_weights, conversation_weights in zip(by_rater, by_conversation, strict=True):
        yield rater_weights * conversation_weights


def _with_interval(statistic: Statistic, estimates: Array) -> Statistic:
    low, high = quantiles(estimates[1:, None], [0.025, 0.975]).ravel()
    return replace(statistic, value=estimates[0], low=low, high=high)


def _is_correct(ratings: pd.DataFrame) -> Array:
    return ratings["topic"].to_numpy() == ratings["guess"].to_numpy()


def _by_topic(ratings: pd.DataFrame) -> dict[str, Array]:
    """Which ratings are of each topic."""
    return {topic: ratings["topic"].to_numpy() == topic for topic in sorted(set(ratings["topic"]))}


def _accuracy(ratings: pd.DataFrame) -> Iterator[Statistic | _Bootstrapped]:
    topics = sorted({*ratings["topic"], *ratings["guess"]})
    truth = ratings["topic"].map(topics.index).to_numpy(int)
    guess = ratings["guess"].map(topics.index).to_numpy(int)
    correct = _is_correct(ratings)

    def matthews_correlation(weights: Array) -> Array:
        return count_metrics(confusion(truth, guess, len(topics), weights), topics)["mcc"]

    yield _Bootstrapped(Statistic("accuracy", "all", len(ratings)), partial(_mean, correct.astype(float)))
    yield _Bootstrapped(Statistic("mcc", "all", len(ratings)), matthews_correlation)
    by_topic = _by_topic(ratings)
    for topic, in_topic in by_topic.items():
        yield _Bootstrapped(Statistic("accuracy", topic, in_topic.sum()), partial(_mean, _only(in_topic, correct)))
    if len(by_topic) > 1 and correct.any() and not correct.all():
        test = scipy.stats.chi2_contingency(pd.crosstab(truth, correct), correction=False)
        yield Statistic("chi_square", "topics", len(ratings), test.statistic, test.pvalue)


def _agreement(ratings: pd.DataFrame) -> Iterator[Statistic]:
    """Fleiss' kappa needs equally many raters, so there is one for each number of them."""
    guess_counts = pd.crosstab(ratings["conversation"], ratings["guess"])
    for raters, counts in guess_counts.groupby(guess_counts.sum(axis=1)):
        if raters > 1 and len(counts) > 1:
            kappa, p_value = fleiss(counts.to_numpy())
            yield Statistic("fleiss_kappa", f"{raters} raters", len(counts), kappa, p_value)


def _by_group(ratings: pd.DataFrame, measure: str) -> Iterator[Statistic | _Bootstrapped]:
    """A measure's means, and its differences between correct and incorrect guesses and between topics."""
    values = ratings[measure].to_numpy(float)
    correct = _is_correct(ratings)
    by_correctness = [("correct", _only(correct, values)), ("incorrect", _only(~correct, values))]
    by_topic = [(topic, _only(in_topic, values)) for topic, in_topic in _by_topic(ratings).items()]

    for subject, group in [("all", values), *by_correctness, *by_topic]:
        if _count(group):
            yield _Bootstrapped(Statistic(f"{measure}_mean", subject, _count(group)), partial(_mean, group))

    contrasts = [*combinations(by_correctness, 2), *combinations(by_topic, 2)]
    for (first_name, first), (second_name, second) in contrasts:
        if min(_count(first), _count(second)) > 1 and np.nanstd(first) + np.nanstd(second) > 0:
            subject = f"{first_name} vs {second_name}"
            count = _count(first) + _count(second)
            test = scipy.stats.ttest_ind(first, second, nan_policy="omit")
            yield Statistic(f"{measure}_t", subject, count, test.statistic, test.pvalue)
            yield _Bootstrapped(Statistic(f"{measure}_d", subject, count), partial(_cohens_d, first, second))


def _confidence_and_time(ratings: pd.DataFrame) -> Iterator[_Bootstrapped]:
    complete = ratings[list(MEASURES)].notna().all(axis=1).to_numpy()
    confidence = _only(complete, ratings["confidence"].to_numpy(float))
    time = _only(complete, ratings["decision_time"].to_numpy(float))
    if complete.sum() > 2 and np.ptp(confidence[complete]) > 0 and np.ptp(time[complete]) > 0:
        p_value = scipy.stats.pearsonr(confidence[complete], time[complete]).pvalue
        statistic = Statistic("confidence_time_r", "all", complete.sum(), p_value=p_value)
        yield _Bootstrapped(statistic, partial(_correlation, confidence, time))


def _only(kept: Array, values: Array) -> Array:
    """A group is held as a value for every rating, which is NaN outside the group."""
    return np.where(kept, values, np.nan)


def _count(values: Array) -> int:
    return int((~np.isnan(values)).sum())


def _total_weight(values: Array, weights: Array) -> Array:
    return weights[:, ~np.isnan(values)].sum(axis=1)


def _mean(values: Array, weights: Array) -> Array:
    known = ~np.isnan(values)
    return divide(weights[:, known] @ values[known], _total_weight(values, weights))


def _covariance(first: Array, second: Array, weights: Array) -> Array:
    return _mean(first * second, weights) - _mean(first, weights) * _mean(second, weights)


def _cohens_d(first: Array, second: Array, weights: Array) -> Array:
    """With the pooled standard deviation. Rounding keeps the noise of a constant from passing for a spread."""
    first_size = _total_weight(first, weights)
    second_size = _total_weight(second, weights)
    squares = first_size * _covariance(first, first, weights) + second_size * _covariance(second, second, weights)
    pooled_variance = divide(np.round(squares, 9), first_size + second_size - 2).clip(0)
    return divide(_mean(first, weights) - _mean(second, weights), np.sqrt(pooled_variance))


def _correlation(first: Array, second: Array, weights: Array) -> Array:
    variances = _covariance(first, first, weights) * _covariance(second, second, weights)
    return divide(_covariance(first, second, weights), np.sqrt(np.round(variances, 12).clip(0)))
