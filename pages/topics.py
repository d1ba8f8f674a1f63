"""The topic image network: its verdict, its controls and segments, and human raters."""

from collections.abc import Callable

import pandas as pd
import streamlit as st

from convolens.core.evaluation.spec import Role
from convolens.core.figures import performance, tables, topic_wording
from convolens.core.figures.verdict_wording import has_headline
from convolens.core.results.queries import ResultsFile
from convolens.pages.shared.controls import show_section
from convolens.pages.shared.output import show_chart, show_table, show_text, show_verdict, stop
from convolens.pages.shared.page import open_page

CONVERSATION_HEADINGS = {
    "conversation": "Conversation",
    "topic": "Topic",
    "n": "Ratings",
    "accuracy": "Raters right",
    "predicted": "Model's guess",
    "probability": "Its probability",
}

view = open_page("Topics")
models = view.models[view.models["analysis"] == "topics"]
statistics = view.of_run("topic_statistics")
rater_statistics = statistics[statistics["section"] == "raters"]


def main_model() -> pd.Series:
    return models[models["role"] == Role.MAIN].iloc[0]


def show_lead() -> None:
    model = main_model()
    if not has_headline(model):
        show_published_accuracy(model)
    show_verdict(model)


def show_published_accuracy(model: pd.Series) -> None:
    predictions = view.predictions(model)
    correct = (predictions["label"] == predictions["predicted"]).sum()
    accuracy = view.of_model("metrics", model).set_index("metric").loc["accuracy"]
    show_text(
        f"The model named the topic of {correct} of {len(predictions)} held-out conversations "
        f"({accuracy['value']:.0%}; 95% interval {accuracy['low']:.0%} to {accuracy['high']:.0%})."
    )


def results() -> None:
    predictions = view.predictions(main_model())
    left, right = st.columns(2)
    with left:
        show_chart(performance.model_roc_curves(predictions, view.of_model("test_scores", main_model())), "topics-roc")
    with right:
        show_chart(performance.confusion_matrix(predictions["label"], predictions["predicted"]), "topics-confusion")
    caption = "Quote the ROC-AUC: only it was tested, and only its interval allows for refitting."
    metrics = tables.all_metrics(main_model(), view.of_model("metrics", main_model()))
    show_table(metrics, "topics-metrics", caption if has_headline(main_model()) else "")


def controls() -> None:
    metric, chance = tables.topic_scale(models, view.predictions(main_model()))
    dots = tables.topic_controls(models, view.of_run("metrics"), metric)
    chart = performance.dot_plot(dots, f"{tables.METRICS[metric]}, with 95% interval", chance)
    show_chart(chart, "topics-controls", "All use the same folds. The dashed line is the main model's chance level.")
    compared = view.of_model("comparisons", main_model())
    if len(compared):
        show_table(tables.topic_rivals(models, compared), "topics-rivals", topic_wording.RIVALS_CAPTION)
    show_table(tables.topic_statistics(statistics[statistics["section"] == "tracks"]), "topics-tracks")


def segments() -> None:
    metric, chance = tables.topic_scale(models, view.predictions(main_model()))
    lines = tables.topic_segments(models, view.of_run("metrics"), metric)
    if lines.empty:
        stop("This run has no segments. The standard and paper presets run those that fit in every conversation.")
    chart = performance.line_plot(lines, "Minutes shown", tables.METRICS[metric], chance)
    show_chart(chart, "topics-segments", view.with_timing_caveat())


def saliency() -> None:
    shares = view.source.ask(ResultsFile.mean_saliency, int(main_model()["model_id"]))
    lines = shares.rename(columns={"action_unit": "series", "minute": "x", "share": "value"})
    caption = view.with_timing_caveat("The mean over held-out conversations. The Conversation page shows each one.")
    show_chart(performance.line_plot(lines, "Minute", "Share of the evidence"), "topics-saliency", caption)


def raters() -> None:
    caption = "Intervals allow for repeated raters and conversations. The p-values, like the paper's, do not."
    show_table(tables.topic_statistics(rater_statistics), "raters", caption)
    by_conversation = view.of_run("conversation_accuracy").drop(columns="run_id").sort_values("conversation")
    if len(models):
        guesses = view.predictions(main_model())[["conversation", "predicted", "probability"]]
        by_conversation = by_conversation.merge(guesses, how="left", on="conversation")
    by_rater = view.of_run("rater_accuracy").drop(columns="run_id").sort_values("rater")
    left, right = st.columns([5, 2])
    with left:
        show_table(by_conversation.rename(columns=CONVERSATION_HEADINGS), "raters-and-model")
    with right:
        show_table(by_rater.rename(columns=str.capitalize), "by-rater")


sections: dict[str, Callable[[], None]] = {}
if len(models):
    show_lead()
    sections |= {"Results": results, "Controls": controls, "Segments": segments, "Saliency": saliency}
if len(rater_statistics):
    sections["Human raters"] = raters
if not sections:
    stop(
        "This run has no topic image network. It needs a 'topic' column and face tracks; the Data quality page has "
        "any reason."
    )
show_section("topics", sections)
