"""Roughly how many core-seconds a model takes, from what its learner says of one fit."""

from convolens.core.evaluation.cross_validation import PERMUTED_TRAININGS
from convolens.core.evaluation.fixed_model import fold_count
from convolens.core.evaluation.models import PlannedModel
from convolens.core.evaluation.spec import Role
from convolens.core.learners.learner import Cost
from convolens.core.study.settings import Settings

REMOVAL_STEPS = 40  # Where removal stops depends on the data.
REMOVAL_SHARE = 0.3  # Of a fit on all features, on average over those steps.
ABLATIONS_PER_INTERVAL = 1.5  # There are three, on half of the features on average.
SENSITIVITY_VARIANTS = 6
GROUP_COMPARISON_SHARE = 0.2  # Of one pipeline.
CONTROL_PERMUTATIONS = 40  # A control's test is assumed to stop early, and a verdict's not to.


def model_seconds(model: PlannedModel, settings: Settings, permutations: int) -> float:
    """With any verdict's `permutations`, its stability on permuted labels and its learning curve."""
    cost = _cost(model, settings)
    trainings = len(model.data.trainings)
    one_permutation = min(trainings, fold_count(model.data)) * cost.permutation
    if model.spec.role == Role.CONTROL:
        return trainings * cost.fit + CONTROL_PERMUTATIONS * one_permutation
    if model.spec.role == Role.NO_REMOVAL:  # It reuses the main model's search.
        return trainings * cost.fit
    seconds = _pipeline_seconds(model, cost, settings)
    seconds += min(trainings, PERMUTED_TRAININGS) * settings.statistics.stability_permutations * cost.refit
    if model.is_reference:
        one_share = trainings * cost.permutation if model.data.as_published else one_permutation
        seconds += len(settings.decisions.training_shares) * one_share
    return seconds + permutations * one_permutation


def verdict_seconds(model: PlannedModel, settings: Settings, permutations: int) -> float:
    """Of its test alone."""
    if model.spec.role == Role.CONTROL:
        permutations = CONTROL_PERMUTATIONS
    return permutations * fold_count(model.data) * _cost(model, settings).permutation


def analysis_seconds(model: PlannedModel, settings: Settings) -> float:
    """Of the analyses on request, each of which repeats the pipeline."""
    cost = _cost(model, settings)
    pipeline = _pipeline_seconds(model, cost, settings)
    refitted_pipeline = pipeline - len(model.data.trainings) * (cost.fit - cost.refit)
    intervals = model.data.columns["interval_index"].nunique()
    seconds = {
        "permutation": settings.analyses.permutations * refitted_pipeline,
        "seeds": settings.analyses.seeds * pipeline,
        "minutes": ABLATIONS_PER_INTERVAL * intervals * refitted_pipeline,
        "sensitivity": SENSITIVITY_VARIANTS * pipeline,
        "groups": GROUP_COMPARISON_SHARE * pipeline,
    }
    return sum(seconds[name] for name in settings.analyses.run)


def _cost(model: PlannedModel, settings: Settings) -> Cost:
    rows = len(model.data.labels)
    return model.learner.cost(settings, rows, len(model.data.columns), rows // len(model.data.trainings))


def _pipeline_seconds(model: PlannedModel, cost: Cost, settings: Settings) -> float:
    outer = len(model.data.trainings)
    inner = outer - 1
    if settings.search.inner_folds != "all":
        inner = min(inner, settings.search.inner_folds)
    seconds = outer * cost.fit
    if len(model.learner.grid(settings, len(model.data.columns))) > 1:
        distinct_inner_sets = (outer - inner / 2) * inner
        seconds += distinct_inner_sets * cost.search
    if settings.removal.enabled and model.is_reference:
        seconds += outer * inner * REMOVAL_STEPS * REMOVAL_SHARE * cost.refit
    return seconds
