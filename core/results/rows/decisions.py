"""The decision models and their learners as rows."""

from collections.abc import Sequence
from dataclasses import asdict

import numpy as np
import pandas as pd

from convolens.core.evaluation.comparisons import Comparison
from convolens.core.evaluation.cv_result import CVEstimates, CVResult
from convolens.core.evaluation.learning_curve import CurvePoint
from convolens.core.evaluation.models import PlannedModel
from convolens.core.evaluation.removal import removal_sentence
from convolens.core.evaluation.verdict import Judgement
from convolens.core.explanation.model_summary import Importance, PipelineTest, Rankings
from convolens.core.results.rows.verdicts import outcome_columns, permutation_rows, spec_columns, with_judgement
from convolens.core.results.tables import Tables, as_ragged_lists, by_feature, fold_tables
from convolens.core.study.recordings import IDS
from convolens.core.study.settings import Settings


def prediction_tables(
    result: CVEstimates, recordings: pd.DataFrame, settings: Settings, judgement: Judgement | None = None
) -> Tables:
    """A model with its folds, held-out predictions and metrics. Without a judgement it is exploratory."""
    data = result.data
    ids = recordings.loc[data.graph.rows, IDS].reset_index(drop=True)
    description = {
        "analysis": "decisions",
        **spec_columns(result.model.spec),
        **outcome_columns(data.outcome, "roc_auc"),
        "n_rows": len(result.labels),
        "n_features": len(data.columns),
        "resampled": result.bootstrap(settings).unit_name,
    }
    tested = ids.iloc[result.positions].reset_index(drop=True)
    tables = fold_tables(ids, data.folds, by_participant=True)
    tables["models"] = pd.DataFrame([description])
    tables["metrics"] = result.metrics(settings)
    tables["predictions"] = tested.assign(
        fold=result.fold,
        base_rate=result.held_out.base_rate,
        score=result.held_out.score,
        **data.outcome.label_columns(result.labels),
        **data.outcome.estimate_columns(result.held_out.estimate),
    )
    return with_judgement(tables, judgement or Judgement())


def with_explanation(tables: Tables, result: CVResult, importance: Importance) -> Tables:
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
    return rows.assign(
        fold=rows.index,
        inner_f1=[choice.inner_score for choice in choices],
        n_features=[len(kept) for kept in result.kept_by_fold()],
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
    return {
        "removal_path": pd.DataFrame(steps, columns=["fold", "step", "n_features", "weighted_f1", "chosen"]),
        "kept_rows": pd.DataFrame({"fold": range(len(kept)), "kept": as_ragged_lists(kept)}),
    }


def with_pipeline_test(tables: Tables, test: PipelineTest) -> Tables:
    """A model's tables with the permutation test of its whole pipeline, and the chance bands that it gives."""
    shares = tables["interval_shares"]
    return tables | {
        "models": tables["models"].assign(pipeline_auc=test.observed, pipeline_p=test.p_value),
        "permutations": pd.concat([tables.get("permutations"), permutation_rows("pipeline", "roc_auc", test.null)]),
        "importance": tables["importance"].assign(chance_high=test.top_importance),
        "interval_shares": shares.merge(test.interval_bands) if len(shares) else shares,
    }


def ranking_rows(rankings: Sequence[Rankings]) -> pd.DataFrame:
    """Rows of `fold_rankings`."""
    return pd.concat(
        pd.DataFrame({"fold": range(len(ranking.by_fold)), "ranked": as_ragged_lists(ranking.by_fold)}).assign(
            permutation=ranking.permutation, level=ranking.level
        )
        for ranking in rankings
    )


def learning_curve_rows(points: Sequence[CurvePoint]) -> pd.DataFrame:
    """Rows of `learning_curve`."""
    return pd.concat(point.metrics.assign(share=point.share, n_train=point.n_train) for point in points)


def comparison_rows(comparisons: Sequence[Comparison]) -> pd.DataFrame:
    """Rows of `comparisons`."""
    rows = pd.DataFrame([asdict(comparison) for comparison in comparisons])
    return rows.astype({"p_adjusted": float}).rename(columns={"value": "weighted_f1"})


def learner_rows(planned: Sequence[PlannedModel], settings: Settings) -> pd.DataFrame:
    """Every learner of the plan, even in a narrowed run, since the family of tests stays whole."""
    rows = []
    for name, learner in {model.learner.name: model.learner for model in planned}.items():
        main_models = [model for model in planned if model.is_main and model.learner is learner]
        sentences = []
        if main_models:
            sentences += learner.methods(settings, max(len(model.data.labels) for model in main_models))
            if settings.removal.enabled and main_models[0].is_reference:
                sentences.append(removal_sentence(settings.removal))
        has_verdict = any(model.in_family for model in main_models)
        rows.append((name, learner.label, " ".join(sentences), has_verdict))
    return pd.DataFrame(rows, columns=["learner", "label", "methods", "has_verdict"])
