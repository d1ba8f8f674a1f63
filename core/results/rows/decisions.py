"""The per-interval models of every outcome and their learners as rows."""

from collections.abc import Sequence
from dataclasses import asdict

import numpy as np
import pandas as pd

from convolens.core.evaluation.comparisons import Comparison
from convolens.core.evaluation.cv_result import CVEstimates, CVResult
from convolens.core.evaluation.learning_curve import CurvePoint
from convolens.core.evaluation.models import ModelData, PlannedModel
from convolens.core.evaluation.plan_record import step_of
from convolens.core.evaluation.removal import removal_sentence
from convolens.core.explanation.model_results import ModelResults
from convolens.core.explanation.model_summary import Importance, PipelineTest, Rankings
from convolens.core.results.rows.verdicts import (
    metric_columns,
    outcome_columns,
    permutation_rows,
    spec_columns,
    with_headline,
    with_judgement,
)
from convolens.core.results.tables import Tables, as_maps, as_ragged_lists, by_feature, fold_tables
from convolens.core.study.recordings import IDS
from convolens.core.study.settings import Settings

F1_COLUMN = {"weighted_f1": "weighted_f1"}


def model_tables(results: ModelResults, recordings: pd.DataFrame, settings: Settings) -> Tables:
    """The rows of one model. `recordings` is the recordings table."""
    model = results.model
    data = model.data
    ids = recordings.loc[data.graph.rows, IDS].reset_index(drop=True)
    if data.outcome.level == "conversation":
        ids["participant"] = pd.Series(None, ids.index, "str")
    description = {
        "analysis": step_of(data.outcome),
        **spec_columns(model.spec),
        **outcome_columns(data.outcome, data.scoring.metric),
        "n_rows": sum(len(fold.test) for fold in data.folds),
        "n_features": len(data.columns),
        "covariates": list(data.covariates.names),
        "confounds": list(data.confounds),
        "hubs": data.hubs.kinds,
    }
    tables = with_judgement({"models": pd.DataFrame([description])}, results.judgement)
    if results.fitted:
        tables = _with_predictions(tables, results.fitted, ids, settings)
    if results.tested:
        tables = with_headline(tables, results.tested.headline)
        tables["test_scores"] = _test_score_rows(results.tested.scores, data, ids)
    if isinstance(results.fitted, CVResult) and results.importance:
        tables = _with_explanation(tables, results.fitted, results.importance)
    if results.pipeline_test:
        tables = _with_pipeline_test(tables, results.pipeline_test, data.scoring.metric)
    if results.rankings:
        tables["fold_rankings"] = _ranking_rows(results.rankings)
    if results.learning_curve:
        tables["learning_curve"] = _learning_curve_rows(results.learning_curve)
    if results.comparisons:
        tables["comparisons"] = _comparison_rows(results.comparisons, data.scoring.comparison)
    return tables


def _with_predictions(tables: Tables, result: CVEstimates, ids: pd.DataFrame, settings: Settings) -> Tables:
    """A model's tables with its folds, held-out predictions and their metrics."""
    data = result.data
    held_out = result.held_out
    tested = ids.iloc[result.positions].reset_index(drop=True)
    predictions = tested.assign(
        fold=result.fold,
        base_rate=data.scoring.of_predicted(held_out.base_rate, held_out.estimate),
        score=data.scoring.of_predicted(held_out.score, held_out.estimate),
        **data.outcome.label_columns(result.labels),
        **data.outcome.estimate_columns(held_out.estimate),
    )
    if "class_probabilities" in predictions:
        predictions["class_probabilities"] = as_maps(predictions["class_probabilities"])
    return {
        **tables,
        **fold_tables(ids, data.folds, data.by_participant),
        "models": tables["models"].assign(resampled=result.bootstrap(settings).unit_name),
        "metrics": result.metrics(settings),
        "predictions": predictions,
    }


def _test_score_rows(scores: pd.DataFrame, data: ModelData, ids: pd.DataFrame) -> pd.DataFrame:
    return scores.join(ids.assign(**data.outcome.label_columns(data.labels))) if len(scores) else scores


def _with_explanation(tables: Tables, result: CVResult, importance: Importance) -> Tables:
    """A model's tables with its SHAP values, its importance, and what each fold chose."""
    held_out = result.held_out
    predictions = tables["predictions"]
    explanation = {
        "predictions": predictions.assign(base_value=held_out.base_value, shap_factor=held_out.shap_factor),
        "shap_rows": predictions[["fold", *IDS]].assign(place=np.arange(len(predictions))),
        "shap_lists": by_feature(held_out.shap, "shap"),
        "importance": importance.features.assign(position=importance.features.index, retention=result.retention()),
        "interval_shares": importance.intervals,
        "fold_settings": _setting_rows(result),
    }
    return tables | explanation | _removal_tables(result)


def _setting_rows(result: CVResult) -> pd.DataFrame:
    """For the reference learner, and for any other that had a choice."""
    choices = result.choices_by_fold()
    if not result.model.is_reference and all(np.isnan(choice.inner_score) for choice in choices):
        return pd.DataFrame()
    rows = pd.DataFrame([result.model.learner.setting_columns(choice.hyperparameters) for choice in choices])
    scores = np.array([choice.inner_score for choice in choices])
    return rows.assign(
        fold=rows.index,
        n_features=[len(kept) for kept in result.kept_by_fold()],
        **metric_columns(result.data.scoring.comparison, "inner_score", {"weighted_f1": "inner_f1"}, scores),
    )


def _removal_tables(result: CVResult) -> Tables:
    steps = [
        (fold, step, size, score, size == len(path.kept))
        for fold, choice in enumerate(result.choices_by_fold())
        if (path := choice.removal)
        for step, (size, score) in enumerate(zip(path.sizes, path.scores, strict=True))
    ]
    if not steps:
        return {}
    kept = result.kept_by_fold()
    rows = pd.DataFrame(steps, columns=["fold", "step", "n_features", "inner_score", "chosen"])
    scores = metric_columns(result.data.scoring.comparison, "inner_score", F1_COLUMN, rows["inner_score"].to_numpy())
    return {
        "removal_path": rows.assign(**scores),
        "kept_rows": pd.DataFrame({"fold": range(len(kept)), "kept": as_ragged_lists(kept)}),
    }


def _with_pipeline_test(tables: Tables, test: PipelineTest, metric: str) -> Tables:
    """A model's tables with the permutation test of its whole pipeline, and the chance bands that it gives."""
    shares = tables["interval_shares"]
    observed = metric_columns(metric, "pipeline_value", {"roc_auc": "pipeline_auc"}, test.observed)
    return tables | {
        "models": tables["models"].assign(pipeline_p=test.p_value, **observed),
        "permutations": pd.concat([tables.get("permutations"), permutation_rows("pipeline", metric, test.null)]),
        "importance": tables["importance"].assign(chance_high=test.top_importance),
        "interval_shares": shares.merge(test.interval_bands) if len(shares) else shares,
    }


def _ranking_rows(rankings: Sequence[Rankings]) -> pd.DataFrame:
    """Rows of `fold_rankings`."""
    return pd.concat(
        pd.DataFrame({"fold": range(len(ranking.by_fold)), "ranked": as_ragged_lists(ranking.by_fold)}).assign(
            permutation=ranking.permutation, level=ranking.level
        )
        for ranking in rankings
    )


def _learning_curve_rows(points: Sequence[CurvePoint]) -> pd.DataFrame:
    """Rows of `learning_curve`."""
    return pd.concat(point.metrics.assign(share=point.share, n_train=point.n_train) for point in points)


def _comparison_rows(comparisons: Sequence[Comparison], metric: str) -> pd.DataFrame:
    """Rows of `comparisons`."""
    rows = pd.DataFrame([asdict(comparison) for comparison in comparisons])
    values = metric_columns(metric, "value", F1_COLUMN, rows["value"].to_numpy())
    return rows.astype({"p_value": float, "p_adjusted": float}).assign(metric=metric, **values)


def learner_rows(planned: Sequence[PlannedModel], settings: Settings) -> pd.DataFrame:
    """Every learner of the plan, even in a narrowed run, since the family of tests stays whole."""
    rows = []
    for name, learner in {model.learner.name: model.learner for model in planned}.items():
        main_models = [model for model in planned if model.is_main and model.learner.name == name]
        sentences = []
        if main_models:
            sentences += learner.methods(settings, max(len(model.data.labels) for model in main_models))
            if settings.removal.enabled and main_models[0].is_reference:
                sentences.append(removal_sentence(settings.removal))
        has_verdict = any(model.in_family for model in main_models)
        rows.append((name, learner.label, " ".join(sentences), has_verdict))
    return pd.DataFrame(rows, columns=["learner", "label", "methods", "has_verdict"])
