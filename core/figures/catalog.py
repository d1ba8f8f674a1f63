"""A run's main figures by name, for use outside the dashboard."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, partial

import pandas as pd
import plotly.graph_objects as go

from convolens.core.errors import InputError, counted, listing
from convolens.core.explanation import stability
from convolens.core.figures import importance, performance, time
from convolens.core.figures.effect_catalog import EFFECT_FIGURES
from convolens.core.figures.outcome_kinds import shown_outcome
from convolens.core.figures.stability import default_top, jaccard_distribution
from convolens.core.figures.style import Chart, with_title
from convolens.core.figures.timeline import Timeline
from convolens.core.figures.verdict_wording import NOISE, has_headline, headline_phrase, is_as_published
from convolens.core.figures.wording import METRICS, interval_shares_caption, model_title, no_test_of_timing
from convolens.core.readers.text import normalize_text
from convolens.core.results.queries import ResultsFile

TOP_FEATURES = 15


@dataclass(frozen=True)
class Selection:
    """A run, and the columns of `models` that pick one of its main models. `class_name` is for its SHAP values."""

    file: ResultsFile
    run_id: int
    choices: dict[str, str]
    class_name: str | None = None

    @cached_property
    def timeline(self) -> Timeline:
        return Timeline.from_settings(self.file.runs().loc[self.run_id, "settings"])

    @cached_property
    def model(self) -> pd.Series:
        """Whatever is not chosen is the first that the run has."""
        models = self.file.models(self.run_id)
        models = models[models["role"] == "main"]
        if models.empty:
            raise InputError(f"Run {self.run_id} has no model to draw.")
        for column, name in self.choices.items():
            matching = models[models[column].fillna("").map(normalize_text) == normalize_text(name)]
            if matching.empty:
                raise InputError(
                    f"There is no model for '{name}'. Choose from {listing(models[column].dropna().unique())}."
                )
            models = matching
        return models.sort_values("analysis", kind="stable").iloc[0]

    def rows(self, table: str) -> pd.DataFrame:
        model_id = int(self.model["model_id"])
        if table == "importance":
            rows = self.file.importance(self.run_id, model_id)
        else:
            rows = self.file.of_model(table, model_id)
        if rows.empty:
            raise InputError(f"{model_title(self.model)}: this figure needs '{table}', which the model has none of.")
        return rows


def _importance(selection: Selection) -> Chart:
    totals = importance.interval_totals(selection.rows("interval_shares"), "all", is_as_published(selection.model))
    return importance.interval_bars(selection.rows("importance"), totals, selection.timeline)


def _modalities(selection: Selection) -> Chart:
    return importance.modality_heatmap(selection.rows("importance"), selection.timeline, per_feature=False)


def _top_features(selection: Selection) -> Chart:
    return importance.top_features(selection.rows("importance").nlargest(TOP_FEATURES, "value"), selection.timeline)


def _direction(selection: Selection) -> Chart:
    top = selection.rows("importance").nlargest(TOP_FEATURES, "value")
    outcome = shown_outcome(selection.model)
    predictions = selection.rows("predictions")
    class_name = _chosen_class(selection.class_name, outcome.shap_classes(predictions))
    points = selection.file.shap_points(int(selection.model["model_id"]), tuple(top["position"]))
    points = outcome.points_toward(class_name, points, predictions)
    return importance.beeswarm(top, points, selection.timeline, outcome.estimate_axis(class_name))


def _chosen_class(wanted: str | None, classes: list[str]) -> str | None:
    if wanted is None:
        return next(iter(classes), None)
    for name in classes:
        if normalize_text(name) == normalize_text(wanted):
            return name
    raise InputError(f"The model predicted no class '{wanted}'. Its classes are {listing(classes, 30)}.")


def _stability(selection: Selection) -> Chart:
    selection.rows("fold_rankings")  # Refuses a model that has none.
    rankings = selection.file.rankings(int(selection.model["model_id"]), "feature")
    top = default_top(len(selection.rows("importance")))
    chart = jaccard_distribution(*stability.agreement(rankings, top))
    chart.figure.update_layout(xaxis_title_text=f"Jaccard similarity of two folds' top {counted(top, 'feature')}")
    return chart


def _fit(name: str, selection: Selection) -> Chart:
    model = selection.model
    test_scores = selection.file.of_model("test_scores", model["model_id"])
    figures = shown_outcome(model).fit_figures(model, selection.file.predictions(model["model_id"]), test_scores)
    if name not in figures:
        raise InputError(
            f"{model_title(model)}: this model has no figure '{name}'. Of {listing(FITS)}, it has {listing(figures)}."
        )
    return figures[name].chart


def _chance(selection: Selection) -> Chart:
    model = selection.model
    null = selection.rows("permutations")
    metric = METRICS[model["metric"]]
    if model["verdict"] == "exploratory":
        return performance.null_distribution(null, model["pipeline_value"], metric, not has_headline(model))
    return performance.null_distribution(null[null["test"] == "verdict"], model["test_value"], metric)


def _coverage(selection: Selection) -> Chart:
    coverage = selection.file.coverage_by_interval(selection.run_id)
    if coverage.empty:
        raise InputError("Coverage is known for face tracks, sound and transcripts, and this run has none.")
    return time.coverage_bars(coverage, selection.timeline)


EXPLANATIONS: dict[str, Callable[[Selection], Chart]] = {
    "importance": _importance,
    "modalities": _modalities,
    "top_features": _top_features,
    "direction": _direction,
    "stability": _stability,
}
FITS: dict[str, Callable[[Selection], Chart]] = {
    name: partial(_fit, name) for name in ("roc", "confusion", "estimates")
}
FIGURES = EXPLANATIONS | FITS | {"chance": _chance, "coverage": _coverage}


def named_figure(name: str, selection: Selection) -> go.Figure:
    """One of the `FIGURES`. With no page around it, its title names the model, and says if that did not beat chance."""
    if name not in FIGURES:
        raise InputError(f"There is no figure '{name}'. Choose from {listing([*EFFECT_FIGURES, *FIGURES], 20)}.")
    chart = FIGURES[name](selection)
    if name == "coverage":
        return with_title(chart, "Coverage")
    return with_title(chart, model_title(selection.model), _subtitle(name, selection))


def _subtitle(name: str, selection: Selection) -> str:
    model = selection.model
    if name in EXPLANATIONS and model["verdict"] != "above_chance":
        return NOISE if model["verdict"] != "exploratory" else "This model was not tested against chance."
    if name == "importance":
        return interval_shares_caption(selection.timeline, is_as_published(model))
    if name in ("modalities", "top_features", "direction"):
        return no_test_of_timing(selection.timeline, is_as_published(model))
    return headline_phrase(model) if name == "roc" else ""
