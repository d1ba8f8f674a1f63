"""A run as one offline HTML page. It shows aggregates only: no id, and no value of any one person."""

import html
from collections.abc import Iterator
from typing import NamedTuple

import jinja2
import pandas as pd
import plotly.io
import plotly.offline

from convolens.core import DATA
from convolens.core.evaluation.spec import ALL_FEATURES, Role
from convolens.core.explanation import adjacent, stability
from convolens.core.figures import (
    finding_wording,
    findings,
    importance,
    performance,
    tables,
    topic_wording,
    transfer,
    verdict_wording,
    wording,
)
from convolens.core.figures import stability as stability_figures
from convolens.core.figures import time as time_figures
from convolens.core.figures.methods import methods
from convolens.core.figures.outcome_kinds import Captioned, shown_outcome
from convolens.core.figures.style import Chart
from convolens.core.figures.timeline import Timeline
from convolens.core.results.effect_queries import OutcomeEffects, run_effects
from convolens.core.results.queries import ResultsFile

CONFIG = {"displaylogo": False, "toImageButtonOptions": {"format": "svg"}, "responsive": True}


class Part(NamedTuple):
    """`kind` is a tag or "note", with text as its content, or "html", with markup that is already safe."""

    kind: str
    content: str


def report(results: ResultsFile, run: pd.Series) -> str:
    """The page for a row of `results.runs()`."""
    template = jinja2.Environment(autoescape=True).from_string((DATA / "report.html").read_text("utf-8"))
    return template.render(run=run, parts=list(_parts(results, run)), plotly=plotly.offline.get_plotlyjs())


def _parts(results: ResultsFile, run: pd.Series) -> Iterator[Part]:
    run_id = run["run_id"]
    timeline = Timeline.from_settings(run["settings"])
    models = results.models(run_id)
    if run["simulated"]:
        yield Part("note", " ".join(["Simulated data.", *wording.planted_sentences(run["settings"])]))
    yield from _findings(results, run)
    if len(models):
        yield Part("h2", "Verdicts: do all behaviours together predict?")
    for line in verdict_wording.result_lines(models):
        yield Part("p", line)
    yield Part("h2", "Methods")
    yield Part("p", methods(results, run_id))
    for _, of_outcome in models[models["analysis"] != "topics"].groupby("outcome", sort=False):
        yield from _outcome(results, run_id, of_outcome, timeline)
    yield from _intervals(results, run_id, timeline)
    yield from _synchrony(results, run_id)
    yield from _topics(results, run_id, models[models["analysis"] == "topics"], timeline)


def _findings(results: ResultsFile, run: pd.Series) -> Iterator[Part]:
    """All the sentences come first, and then each outcome and group's figure and table."""
    tested = run_effects(results, run["run_id"])
    yield Part("h2", "Findings")
    if not tested:
        yield Part("p", finding_wording.why_no_effects(run, results.of_run("notes", run["run_id"])))
    for line in finding_wording.finding_lines(tested):
        yield Part("p", line)
    for effects in tested:
        if len(effects.tested):
            yield from _effects(effects)


def _effects(effects: OutcomeEffects) -> Iterator[Part]:
    drawn = findings.top_rows(effects.tested, findings.TOP_BEHAVIOURS)
    yield Part("h3", finding_wording.subject_name(effects))
    yield _figure(findings.forest_plot(effects, drawn))
    yield Part("figcaption", findings.forest_caption(effects, drawn))
    rows = effects.overall
    listed = rows[rows["finding"] | rows["hypothesis"] | rows.index.isin(drawn.index)]
    caption = findings.table_caption(effects)
    if len(listed) < len(rows):
        caption += f" These are {len(listed):,} of {len(rows):,} behaviours; the exported table 'effects' has them all."
    yield _table(findings.effects_table(effects, findings.in_sets(listed)))
    yield Part("figcaption", caption)


def _outcome(results: ResultsFile, run_id: int, models: pd.DataFrame, timeline: Timeline) -> Iterator[Part]:
    """`models` are the per-interval ones of one outcome."""
    first = models.iloc[0]
    outcome = shown_outcome(first)
    main = models[models["role"] == Role.MAIN]
    yield Part("h2", f"Outcome {outcome.name}: {outcome.description}")
    yield _table(tables.performance(models, results.of_run("metrics", run_id)))
    if verdict_wording.has_predictions(first):
        yield Part("figcaption", verdict_wording.secondary_caption(first))
        compared = results.of_run("comparisons", run_id)
        against_guessing = compared[compared["against"].isin(["class_proportion", "mean"])]
        yield Part("h3", "Against guessing")
        yield _table(tables.comparisons(main, against_guessing, results.learners(run_id)))
        yield Part("figcaption", tables.comparisons_caption(first))
    tested = main[(main["feature_set"] == ALL_FEATURES) & (main["verdict"] != "exploratory")]
    for _, model in tested.iterrows():
        yield from _model(results, model, timeline)
    differences = results.labelled("group_differences", run_id)
    differences = differences[differences["outcome"] == outcome.name]
    if len(differences):
        yield Part("h3", f"Differences between groups, in {outcome.slope_words} per standard deviation")
        yield _table(tables.group_differences(differences.nsmallest(10, ["p_adjusted", "p_value"])))
    if len(transfers := transfer.transfers_among(models)):
        yield from _transfers(results, run_id, transfers)


def _transfers(results: ResultsFile, run_id: int, models: pd.DataFrame) -> Iterator[Part]:
    yield Part("h2", f"Outcome {models.iloc[0]['outcome']}: transfer to '{transfer.study_name(models)}'")
    yield _table(transfer.performance(models, results.of_run("metrics", run_id)))
    yield Part("figcaption", transfer.performance_caption(models))
    for _, model in models.iterrows():
        predictions = results.predictions(model["model_id"])
        test_scores = results.of_model("test_scores", model["model_id"])
        if figures := shown_outcome(model).fit_figures(model, predictions, test_scores, with_rows=False):
            yield Part("h3", wording.model_title(model))
            yield _side_by_side(*figures.values())


def _model(results: ResultsFile, model: pd.Series, timeline: Timeline) -> Iterator[Part]:
    model_id = model["model_id"]
    test_scores = results.of_model("test_scores", model_id)
    figures = shown_outcome(model).fit_figures(model, results.predictions(model_id), test_scores, with_rows=False)
    if not figures:
        return
    yield Part("h3", wording.model_title(model))
    if model["verdict"] != "above_chance" and verdict_wording.has_predictions(model):
        yield Part("note", verdict_wording.NOISE)
    yield _side_by_side(*figures.values())
    features = results.importance(model["run_id"], model_id)
    if not features["share"].any():
        return
    as_published = verdict_wording.is_as_published(model)
    totals = importance.interval_totals(results.of_model("interval_shares", model_id), "all", as_published)
    yield Part("p", wording.importance_sentence(features, timeline, as_published))
    yield _figure(importance.interval_bars(features, totals, timeline))
    yield Part("figcaption", wording.interval_shares_caption(timeline, as_published))
    yield _figure(importance.top_features(features.nlargest(15, "value"), timeline))
    yield Part("figcaption", wording.top_features_caption(features, timeline, as_published))
    top = stability_figures.default_top(len(features))
    real, permuted = stability.agreement(results.rankings(model_id, "feature"), top)
    yield Part("p", wording.stability_sentence(real, permuted, top, "feature"))
    yield _figure(stability_figures.jaccard_distribution(real, permuted))


def _intervals(results: ResultsFile, run_id: int, timeline: Timeline) -> Iterator[Part]:
    interval_pairs = results.of_run("interval_correlations", run_id)
    neighbours = results.of_run("adjacent_correlations", run_id)
    for group, rows in interval_pairs[interval_pairs["modality"] == "all"].groupby("decision_group"):
        summary = adjacent.summarise(neighbours["r"][neighbours["decision_group"] == group])
        yield Part("h2", f"Correlation between {timeline.units}, group {group}")
        yield Part("p", wording.adjacent_sentence(summary))
        yield _figure(time_figures.interval_heatmap(rows, timeline))


def _synchrony(results: ResultsFile, run_id: int) -> Iterator[Part]:
    synchrony = results.labelled("synchrony", run_id)
    if len(synchrony):
        yield Part("h2", "Pair features against pseudo-pairs")
        yield _table(tables.synchrony(synchrony.nsmallest(12, "p_value")))


def _topics(results: ResultsFile, run_id: int, models: pd.DataFrame, timeline: Timeline) -> Iterator[Part]:
    statistics = results.of_run("topic_statistics", run_id)
    if len(models) or len(statistics):
        yield Part("h2", "Topics: the image network and human raters")
    if len(models):
        metrics = results.of_run("metrics", run_id)
        main = models[models["role"] == Role.MAIN].iloc[0]
        predictions = results.predictions(main["model_id"])
        metric, chance = tables.topic_scale(models, predictions)
        axis = tables.METRICS[metric]
        yield _figure(performance.confusion_matrix(predictions["label"], predictions["predicted"]))
        yield _figure(performance.dot_plot(tables.topic_controls(models, metrics, metric), axis, chance))
        compared = results.of_model("comparisons", main["model_id"])
        if len(compared):
            yield _table(tables.topic_rivals(models, compared))
            yield Part("figcaption", topic_wording.RIVALS_CAPTION)
        segments = tables.topic_segments(models, metrics, metric)
        if len(segments):
            yield _figure(performance.line_plot(segments, "Minutes shown", axis, chance))
            yield Part("figcaption", wording.no_test_of_timing(timeline, verdict_wording.is_as_published(main)))
    if len(statistics):
        yield _table(tables.topic_statistics(statistics))


def _figure(chart: Chart) -> Part:
    figure = chart.figure.to_dict()
    figure["layout"]["template"] = plotly.io.templates["plotly_white"].to_plotly_json()
    return Part("html", plotly.io.to_html(figure, CONFIG, include_plotlyjs=False, full_html=False, validate=False))


def _side_by_side(*charts: Captioned) -> Part:
    figures = "".join(
        f"<div>{_figure(chart).content}<figcaption>{html.escape(caption)}</figcaption></div>"
        for chart, caption in charts
    )
    return Part("html", f'<div class="pair">{figures}</div>')


def _table(frame: pd.DataFrame) -> Part:
    return Part("html", tables.as_html(frame))
