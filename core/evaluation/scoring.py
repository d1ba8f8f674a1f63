"""How each kind of outcome is scored. This is the half of `Outcome` that needs the metrics."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from convolens.core.arrays import Array
from convolens.core.evaluation import metrics
from convolens.core.evaluation.metrics import Bootstrap
from convolens.core.evaluation.surrogates import Dependence
from convolens.core.learners.fold_result import Estimates
from convolens.core.study.outcomes import Outcome, YesNoOutcome


class Scoring(ABC):
    """Everything that the evaluation has to know about the labels. Higher is better throughout."""

    @abstractmethod
    def baselines(self, training_labels: Array) -> dict[str, float]:
        """What each baseline predicts from these labels."""

    @abstractmethod
    def primary_metric(self, labels: Array, scores: Array) -> float:
        """What the verdict tests, from pooled scores."""

    @abstractmethod
    def selection_metric(self, labels: Array, predictions: Array) -> Array:
        """What the inner folds choose by. `predictions` has the rows in its last axis."""

    @abstractmethod
    def comparison_metric(self, labels: Array, predictions: Array, weights: Array) -> Array:
        """What models and baselines are compared by, for each row of bootstrap weights."""

    @abstractmethod
    def all_metrics(
        self, labels: Array, held_out: Estimates, person: Array, bootstrap: Bootstrap, with_raw: bool
    ) -> pd.DataFrame:
        """Each `metric` with its `value`, `low` and `high`. `with_raw` adds those that leave the base rate in."""

    @abstractmethod
    def learning_curve_metrics(self, labels: Array, held_out: Estimates, bootstrap: Bootstrap) -> pd.DataFrame:
        """The primary and the comparison metric, in the same form."""

    @abstractmethod
    def null_outcomes(self, labels: Array, dependence: Dependence, seed: int, numbers: Iterable[int]) -> list[Array]:
        """Labels with no tie to behaviour, one version for each number. Number 0 gives the real labels."""


@dataclass(frozen=True)
class YesNoScoring(Scoring):
    outcome: YesNoOutcome

    def baselines(self, training_labels: Array) -> dict[str, float]:
        yes_rate = float(training_labels.mean())
        return {"class_proportion": yes_rate, "majority": float(yes_rate > 0.5)}

    def primary_metric(self, labels: Array, scores: Array) -> float:
        return metrics.roc_auc(labels, scores)

    def selection_metric(self, labels: Array, predictions: Array) -> Array:
        """The weighted F1."""
        hits = predictions[..., labels == 1].sum(axis=-1)
        false_alarms = predictions[..., labels == 0].sum(axis=-1)
        misses = labels.sum() - hits
        rejections = (labels == 0).sum() - false_alarms
        counts = np.stack([rejections, false_alarms, misses, hits], axis=-1)
        return metrics.weighted_f1(counts.reshape(*hits.shape, 2, 2))

    def comparison_metric(self, labels: Array, predictions: Array, weights: Array) -> Array:
        """The weighted F1 of the expected confusion matrix, so that guessing at a rate needs no simulation."""
        cells = np.einsum("ni,nj->nij", np.eye(2)[labels], np.column_stack([1 - predictions, predictions]))
        return metrics.weighted_f1((weights @ cells.reshape(-1, 4)).reshape(-1, 2, 2))

    def all_metrics(
        self, labels: Array, held_out: Estimates, person: Array, bootstrap: Bootstrap, with_raw: bool
    ) -> pd.DataFrame:
        pooled = self._pooled(labels, held_out, bootstrap)
        within = metrics.with_intervals(metrics.within_person_auc(labels, held_out.score, person, bootstrap.weights()))
        tables = [pooled[:1], within.dropna(subset="value"), pooled[1:]]
        if with_raw:
            blocks = [metrics.score_metrics(labels, held_out.estimate, weights) for weights in bootstrap.weights()]
            raw = metrics.with_intervals(blocks)
            tables.append(raw.assign(metric=raw["metric"] + "_raw"))
        return pd.concat(tables)

    def learning_curve_metrics(self, labels: Array, held_out: Estimates, bootstrap: Bootstrap) -> pd.DataFrame:
        pooled = self._pooled(labels, held_out, bootstrap)
        return pooled[pooled["metric"].isin(["roc_auc", "weighted_f1"])]

    def _pooled(self, labels: Array, held_out: Estimates, bootstrap: Bootstrap) -> pd.DataFrame:
        return metrics.evaluate(
            labels,
            self.outcome.predictions(held_out.estimate),
            held_out.score,
            list(self.outcome.class_names),
            bootstrap.units,
            bootstrap.resamples,
            bootstrap.seed,
        )

    def null_outcomes(self, labels: Array, dependence: Dependence, seed: int, numbers: Iterable[int]) -> list[Array]:
        return dependence.versions(labels, seed, numbers)


SCORINGS: dict[str, Callable[[Any], Scoring]] = {YesNoOutcome.kind: YesNoScoring}


def scoring_for(outcome: Outcome) -> Scoring:
    return SCORINGS[outcome.kind](outcome)
