"""The models step: judge each model by permutation, fit and explain it, and compare it with the others."""

from dataclasses import replace
from itertools import chain

from convolens.core.evaluation.comparisons import Predictions, compare_all
from convolens.core.evaluation.cross_validation import CrossValidator
from convolens.core.evaluation.family import judge
from convolens.core.evaluation.headlines import Headlines
from convolens.core.evaluation.learning_curve import learning_curve
from convolens.core.evaluation.verdict import Judgement
from convolens.core.explanation.model_results import ModelResults
from convolens.core.explanation.model_summary import fold_rankings, model_importance, pipeline_against_chance
from convolens.core.study.settings import Settings
from convolens.pipelines.runtime.workers import Workers
from convolens.pipelines.steps.plan import RunPlan


def fit_models(plan: RunPlan, headlines: Headlines, settings: Settings, workers: Workers) -> list[ModelResults]:
    """Everything about each of the chosen models."""
    judgements = judge(plan.outcomes.models, plan.chosen, settings, workers)
    models = []
    for model in plan.chosen:
        judgement = judgements.get(model.spec, Judgement())
        results = ModelResults(model, judgement, headlines.of(model, judgement.test))
        if plan.explains:
            results = _explained(results, model in plan.examined, headlines, settings, workers)
        models.append(results)
        model.data.features.release()
    predictions = {
        results.model: Predictions.from_result(results.fitted, settings) for results in models if results.fitted
    }
    comparisons = compare_all(predictions, plan.outcomes.models)
    return [replace(results, comparisons=comparisons.get(results.model, [])) for results in models]


def _explained(
    results: ModelResults, is_examined: bool, headlines: Headlines, settings: Settings, workers: Workers
) -> ModelResults:
    model = results.model
    validator = CrossValidator(settings, workers)
    fitted = validator.fit(model)
    results = replace(results, fitted=fitted, importance=model_importance(fitted, settings))
    if model.is_main:
        results = replace(results, rankings=fold_rankings(chain([fitted], validator.on_null_outcomes(fitted))))
    if model.is_main_reference and settings.decisions.training_shares:
        if model.data.as_published:
            curve = learning_curve(fitted, settings, workers)
        else:
            curve = headlines.learning_curve(model, results.judgement.test)
        results = replace(results, learning_curve=curve)
    if is_examined and "permutation" in settings.analyses.run and not model.data.covariates.decide_outcome:
        results = replace(results, pipeline_test=pipeline_against_chance(model, settings, workers))
    return results
