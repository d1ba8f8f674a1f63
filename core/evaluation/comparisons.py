"""The paper's comparisons of models and baselines, on held-out predictions. They describe; only the verdict judges."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from convolens.core.arrays import Array, quantiles
from convolens.core.evaluation.cv_result import CVEstimates
from convolens.core.evaluation.metrics import Bootstrap
from convolens.core.evaluation.models import PlannedModel
from convolens.core.evaluation.scoring import Scoring
from convolens.core.evaluation.spec import ALL_FEATURES, Role
from convolens.core.evaluation.verdict import holm
from convolens.core.study.settings import Settings


@dataclass(frozen=True)
class Predictions:
    """A model's held-out predictions and each baseline's, by their `rows` in the recordings table."""

    rows: Array
    labels: Array
    predicted: Array
    baselines: dict[str, Array]
    bootstrap: Bootstrap
    scoring: Scoring

    @classmethod
    def from_result(cls, result: CVEstimates, settings: Settings) -> "Predictions":
        data = result.data
        by_training = [data.scoring.baselines(data.labels[fold.train]) for fold in data.trainings]
        baselines = {name: np.array([guesses[name] for guesses in by_training]) for name in by_training[0]}
        return cls(
            rows=data.graph.rows[result.positions],
            labels=result.labels,
            predicted=data.scoring.guesses(result.held_out.estimate),
            baselines={name: guesses[result.training] for name, guesses in baselines.items()},
            bootstrap=result.bootstrap(settings),
            scoring=data.scoring,
        )

    def on(self, rows: Array) -> "Predictions":
        """Only those for these rows."""
        keep = np.isin(self.rows, rows)
        return Predictions(
            rows=self.rows[keep],
            labels=self.labels[keep],
            predicted=self.predicted[keep],
            baselines={name: guesses[keep] for name, guesses in self.baselines.items()},
            bootstrap=replace(self.bootstrap, units=self.bootstrap.units[keep]),
            scoring=self.scoring,
        )


@dataclass(frozen=True)
class Comparison:
    """A model's `value` and an `other` one's, with paired cluster-bootstrap intervals and a two-sided p-value."""

    against: str
    n_rows: int
    value: float
    other: float
    other_low: float
    other_high: float
    difference: float
    low: float
    high: float
    p_value: float | None
    p_adjusted: float | None = None


def compare(predictions: Predictions, against: str, other: Array) -> Comparison:
    metric = predictions.scoring.comparison_metric
    blocks = [
        [metric(predictions.labels, predicted, weights) for predicted in (predictions.predicted, other)]
        for weights in predictions.bootstrap.weights()
    ]
    # Each has the sample's value first, and then the resamples'.
    model_values, other_values = np.concatenate(blocks, axis=1)
    difference = model_values - other_values
    low, high = quantiles(difference[1:, None], [0.025, 0.975])[:, 0]
    other_low, other_high = quantiles(other_values[1:, None], [0.025, 0.975])[:, 0]
    tail = min((difference[1:] <= 0).sum(), (difference[1:] >= 0).sum())
    return Comparison(
        against=against,
        n_rows=len(predictions.rows),
        value=model_values[0],
        other=other_values[0],
        other_low=other_low,
        other_high=other_high,
        difference=difference[0],
        low=low,
        high=high,
        p_value=min(1.0, 2 * (tail + 1) / (predictions.bootstrap.resamples + 1)),
    )


def against_baselines(predictions: Predictions) -> list[Comparison]:
    return [compare(predictions, name, guesses) for name, guesses in predictions.baselines.items()]


def against_models(predictions: Predictions, others: Mapping[str, Predictions]) -> list[Comparison]:
    """On the rows that all of these models share."""
    shared = predictions
    for other in others.values():
        shared = shared.on(other.rows)
    if not len(shared.rows):
        return []
    return [compare(shared, name, other.on(shared.rows).predicted) for name, other in others.items()]


def compare_all(
    fitted: Mapping[PlannedModel, Predictions], planned: Sequence[PlannedModel]
) -> dict[PlannedModel, list[Comparison]]:
    """Every model against the baselines, and each main model of the reference learner against its rivals too."""
    comparisons = {model: against_baselines(predictions) for model, predictions in fitted.items()}
    references = [model for model in fitted if model.is_main_reference]
    for outcome in {model.spec.outcome for model in references}:
        family_size = sum(model.is_main_reference and model.spec.outcome == outcome for model in planned)
        _adjust_baselines([comparisons[model] for model in references if model.spec.outcome == outcome], family_size)
    for model in references:
        comparisons[model] += _against_rivals(model, fitted)
    return {model: rows if model.data.as_published else _without_p_values(rows) for model, rows in comparisons.items()}


def _without_p_values(comparisons: list[Comparison]) -> list[Comparison]:
    """Resampling saved predictions ignores that they were fitted, and passes up to 16% of studies with no effect."""
    return [replace(comparison, p_value=None, p_adjusted=None) for comparison in comparisons]


def _adjust_baselines(by_model: list[list[Comparison]], family_size: int) -> None:
    """Holm's adjustment over the models, for each baseline. A model that was not run counts as p = 1."""
    not_run = [1.0] * (family_size - len(by_model))
    for baseline, comparisons in enumerate(zip(*by_model, strict=True)):
        adjusted = holm([comparison.p_value or 1.0 for comparison in comparisons] + not_run)
        for model, comparison in enumerate(comparisons):
            by_model[model][baseline] = replace(comparison, p_adjusted=adjusted[model])


def _against_rivals(model: PlannedModel, fitted: Mapping[PlannedModel, Predictions]) -> list[Comparison]:
    """The other learners and `no_removal` on the same features; for the full set, also each modality alone."""
    same_features = {}
    other_features = {}
    for other, predictions in fitted.items():
        if other is model or other.spec.subject != model.spec.subject:
            continue
        if other.spec.feature_set != model.spec.feature_set:
            if model.spec.feature_set == ALL_FEATURES and other.is_main_reference:
                other_features[other.spec.feature_set] = predictions
        elif other.is_main:
            same_features[other.spec.learner] = predictions
        elif other.spec.role == Role.NO_REMOVAL:
            same_features[other.spec.variant] = predictions
    return against_models(fitted[model], same_features) + against_models(fitted[model], other_features)
