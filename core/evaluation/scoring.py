"""How each kind of outcome is scored. This is the half of `Outcome` that needs the metrics."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np
import pandas as pd
import scipy

from convolens.core.arrays import Array
from convolens.core.evaluation import metrics
from convolens.core.evaluation.concordance import Strata
from convolens.core.evaluation.metrics import Bootstrap
from convolens.core.learners.fold_result import Estimates
from convolens.core.study.outcomes import ClassesOutcome, NumberOutcome, Outcome, YesNoOutcome


class Scoring(ABC):
    """Everything that the evaluation has to know about the labels. Higher is better throughout.

    Attributes
    ----------
    metric, chance
        What the verdict tests, and its value for scores that say nothing.
    comparison
        What the inner folds choose by, and what models and baselines are compared by.
    """

    metric: ClassVar[str]
    chance: ClassVar[float]
    comparison: ClassVar[str]

    def for_testing(self, labels: Array) -> Array:
        """The labels as the verdict's test learns and scores them."""
        return labels

    @abstractmethod
    def statistics(self, versions: Array, scores: Array, strata: Strata) -> Array:
        """The `metric` for each version of the labels, from that version's scores."""

    @abstractmethod
    def score_rows(self, labels: Array, scores: Array, strata: Strata) -> pd.DataFrame:
        """What the `metric` is computed from, indexed by row: `score`, and any `weight` and `class`."""

    @abstractmethod
    def guesses(self, estimates: Array) -> Array:
        """Estimates in the form in which they are compared with those of other models."""

    @abstractmethod
    def baselines(self, training_labels: Array) -> dict[str, Array]:
        """Each baseline's guess from these labels."""

    @abstractmethod
    def selection_metric(self, labels: Array, predictions: Array) -> Array:
        """The `comparison` metric of a few rows. `predictions` has the rows in its last axis."""

    @abstractmethod
    def comparison_metric(self, labels: Array, guesses: Array, weights: Array) -> Array:
        """The `comparison` metric for each row of bootstrap weights."""

    @abstractmethod
    def pooled_metrics(self, labels: Array, held_out: Estimates, bootstrap: Bootstrap) -> pd.DataFrame:
        """Each `metric` with its `value`, `low` and `high`."""

    def all_metrics(
        self, labels: Array, held_out: Estimates, person: Array, bootstrap: Bootstrap, with_raw: bool
    ) -> pd.DataFrame:
        """With any that this kind has besides. `with_raw` adds those that leave the base rate in."""
        return self.pooled_metrics(labels, held_out, bootstrap)

    def of_predicted(self, values: Array, estimates: Array) -> Array:
        """One value for each row, from values that are laid out like the estimates."""
        return values


@dataclass(frozen=True)
class _CategoricalScoring(Scoring):
    outcome: YesNoOutcome | ClassesOutcome

    metric = "roc_auc"
    chance = 0.5
    comparison = "weighted_f1"

    @property
    def _one_hot(self) -> Array:
        return np.eye(len(self.outcome.class_names))

    def guesses(self, estimates: Array) -> Array:
        """Row x class: the chance of guessing that class."""
        return self._one_hot[self.outcome.predictions(estimates)]

    def baselines(self, training_labels: Array) -> dict[str, Array]:
        shares = self._one_hot[training_labels].mean(axis=0)
        return {"class_proportion": shares, "majority": self._one_hot[shares.argmax()]}

    def selection_metric(self, labels: Array, predictions: Array) -> Array:
        is_class = self._one_hot[labels]
        counts = [(predictions == predicted) @ is_class for predicted in range(is_class.shape[1])]
        return metrics.weighted_f1(np.stack(counts, axis=-1))

    def comparison_metric(self, labels: Array, guesses: Array, weights: Array) -> Array:
        """From the expected confusion matrix, so that guessing at a rate needs no simulation."""
        cells = np.einsum("ni,nj->nij", self._one_hot[labels], guesses).reshape(len(labels), -1)
        return metrics.weighted_f1((weights @ cells).reshape(-1, *self._one_hot.shape))

    def pooled_metrics(self, labels: Array, held_out: Estimates, bootstrap: Bootstrap) -> pd.DataFrame:
        return metrics.evaluate(
            labels,
            self.outcome.predictions(held_out.estimate).astype(int),
            held_out.score,
            list(self.outcome.class_names),
            bootstrap.units,
            bootstrap.resamples,
            bootstrap.seed,
        )


class YesNoScoring(_CategoricalScoring):
    def statistics(self, versions: Array, scores: Array, strata: Strata) -> Array:
        return strata.roc_auc(versions == 1, scores)

    def score_rows(self, labels: Array, scores: Array, strata: Strata) -> pd.DataFrame:
        return pd.DataFrame({"score": scores, "weight": strata.weights(labels[None] == 1)[0]})

    def all_metrics(
        self, labels: Array, held_out: Estimates, person: Array, bootstrap: Bootstrap, with_raw: bool
    ) -> pd.DataFrame:
        pooled = self.pooled_metrics(labels, held_out, bootstrap)
        within = metrics.with_intervals(metrics.within_person_auc(labels, held_out.score, person, bootstrap.weights()))
        tables = [pooled[:1], within.dropna(subset="value"), pooled[1:]]
        if with_raw:
            blocks = [metrics.score_metrics(labels, held_out.estimate, weights) for weights in bootstrap.weights()]
            raw = metrics.with_intervals(blocks)
            tables.append(raw.assign(metric=raw["metric"] + "_raw"))
        return pd.concat(tables)


class ClassesScoring(_CategoricalScoring):
    """Each class is scored against the rest, and the classes count equally. Of two, the second stands for both."""

    @property
    def _scored(self) -> dict[int, str]:
        names = dict(enumerate(self.outcome.class_names))
        return {1: names[1]} if len(names) == 2 else names

    def statistics(self, versions: Array, scores: Array, strata: Strata) -> Array:
        return np.mean([strata.roc_auc(versions == label, scores[..., label]) for label in self._scored], axis=0)

    def score_rows(self, labels: Array, scores: Array, strata: Strata) -> pd.DataFrame:
        return pd.concat(
            pd.DataFrame({"class": name, "score": scores[:, label], "weight": strata.weights(labels[None] == label)[0]})
            for label, name in self._scored.items()
        )

    def of_predicted(self, values: Array, estimates: Array) -> Array:
        return values[np.arange(len(values)), self.outcome.predictions(estimates)]


@dataclass(frozen=True)
class NumberScoring(Scoring):
    outcome: NumberOutcome

    metric = "spearman_r"
    chance = 0.0
    comparison = "r_squared"

    def for_testing(self, labels: Array) -> Array:
        """The ranks, since only the order is scored."""
        return scipy.stats.rankdata(labels)

    def statistics(self, versions: Array, scores: Array, strata: Strata) -> Array:
        return strata.spearman_r(versions, scores)

    def score_rows(self, labels: Array, scores: Array, strata: Strata) -> pd.DataFrame:
        return pd.DataFrame({"score": scores})

    def guesses(self, estimates: Array) -> Array:
        return estimates

    def baselines(self, training_labels: Array) -> dict[str, Array]:
        return {"mean": training_labels.mean()}

    def selection_metric(self, labels: Array, predictions: Array) -> Array:
        """Against the variance of all of the model's labels, since that of a few rows can be 0."""
        return 1 - ((predictions - labels) ** 2).mean(axis=-1) / self.outcome.variance

    def comparison_metric(self, labels: Array, guesses: Array, weights: Array) -> Array:
        return metrics.error_metrics(labels, guesses, weights)["r_squared"]

    def pooled_metrics(self, labels: Array, held_out: Estimates, bootstrap: Bootstrap) -> pd.DataFrame:
        blocks = [
            metrics.rank_correlation(labels, held_out.score, weights)
            | metrics.error_metrics(labels, held_out.estimate, weights)
            for weights in bootstrap.weights()
        ]
        return metrics.with_intervals(blocks)


SCORINGS: dict[str, Callable[[Any], Scoring]] = {
    YesNoOutcome.kind: YesNoScoring,
    ClassesOutcome.kind: ClassesScoring,
    NumberOutcome.kind: NumberScoring,
}


def scoring_for(outcome: Outcome) -> Scoring:
    return SCORINGS[outcome.kind](outcome)
