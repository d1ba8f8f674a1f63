"""SHAP importance by minute, modality and feature."""

from typing import Any

import pandas as pd
import streamlit as st

from convolens.core.figures import importance as figures
from convolens.core.figures import tables
from convolens.core.figures.outcome_kinds import shown_outcome
from convolens.core.figures.wording import (
    feature_labels,
    importance_sentence,
    interval_shares_caption,
    top_features_caption,
)
from convolens.core.results.queries import ResultsFile
from convolens.pages.shared import controls
from convolens.pages.shared.output import show_chart, show_table, show_text, stop, warn_of_noise
from convolens.pages.shared.page import open_page
from convolens.pages.shared.refits import not_run

view = open_page("Importance")
model = view.explained_model()
outcome = shown_outcome(model)
features = view.filtered(view.importance(model))


def interval_totals(group_model: pd.Series) -> pd.DataFrame:
    shares = view.of_model("interval_shares", group_model)
    return view.in_intervals(figures.interval_totals(shares, view.modality, view.as_published))


def choose_class() -> str | None:
    """None unless the rows' SHAP values are for different classes."""
    classes = outcome.shap_classes(view.predictions(model))
    return controls.choose("Class", "class", classes) if classes else None


def shap_points(chosen: pd.DataFrame, class_name: str | None) -> pd.DataFrame:
    points = view.source.ask(ResultsFile.shap_points, int(model["model_id"]), tuple(chosen["position"].tolist()))
    points = outcome.points_toward(class_name, points, view.predictions(model))
    if points.empty:
        stop(f"Too few {outcome.noun}s were predicted as this class.")
    return points


def drill_down(point: list[Any]) -> None:
    interval, modality = point
    controls.remember(importance="Top features", modality=modality or view.modality)
    if interval is not None:
        controls.remember(minutes=f"{interval}-{interval + 1}")


def drill_up() -> None:
    controls.remember(importance=f"By {view.timeline.unit}", modality="all", minutes="")


def by_minute() -> None:
    split = controls.switch("Split by", "split", ["modality", "side"], hide_label=True)
    chart = figures.interval_bars(features, interval_totals(model), view.timeline, split)
    caption = f"{interval_shares_caption(view.timeline, view.as_published)} Click a bar for its features."
    show_chart(chart, view.file_name("importance-by-minute"), caption, drill_down)


def by_modality() -> None:
    share = controls.switch("Share", "share", ["in total", "per feature"], hide_label=True)
    chart = figures.modality_heatmap(features, view.timeline, share == "per feature")
    caption = "A modality with more features collects more importance in total. Click a cell for its features."
    show_chart(chart, view.file_name("importance-by-modality"), view.with_timing_caveat(caption), drill_down)


def top_features() -> None:
    if view.modality != "all" or view.intervals:
        st.button(f"Show all {view.timeline.units} and modalities", on_click=drill_up)
    chart = figures.top_features(features.nlargest(20, "value"), view.timeline)
    caption = top_features_caption(features, view.timeline, view.as_published)
    show_chart(chart, view.file_name("top-features"), caption)


def direction() -> None:
    chosen = features.nlargest(10, "value")
    class_name = choose_class()
    caption = (
        f"{outcome.dots_caption(class_name, view.predictions(model))} Purple dots on the right mean that high values "
        f"push toward {outcome.direction(class_name)}."
    )
    chart = figures.beeswarm(chosen, shap_points(chosen, class_name), view.timeline, outcome.estimate_axis(class_name))
    show_chart(chart, view.file_name("beeswarm"), view.with_timing_caveat(caption))


def dependence() -> None:
    ranked = features.nlargest(50, "value")
    labels = dict(zip(ranked["position"], feature_labels(ranked, view.timeline), strict=True))
    position = controls.choose_by_label("Feature", "feature", labels)
    chosen = ranked[ranked["position"] == position]
    class_name = choose_class()
    caption = (
        f"{outcome.dots_caption(class_name, view.predictions(model))} Above zero, the feature pushes toward "
        f"{outcome.direction(class_name)}."
    )
    chart = figures.dependence(
        chosen, shap_points(chosen, class_name), view.timeline, outcome.estimate_axis(class_name)
    )
    show_chart(chart, view.file_name("dependence"), caption)


def two_groups() -> None:
    by_group = {group: view.find_model(group) for group in view.outcome_models["decision_group"].unique()}
    rivals = {group: rival for group, rival in by_group.items() if rival is not None and group != view.group}
    if not rivals:
        stop("This run has no other group with the same model.")
    groups = list(rivals)
    other = controls.choose("Compare with", "other", groups) if len(groups) > 1 else groups[0]
    if rivals[other]["verdict"] != "above_chance":
        st.caption("The other group's model was not shown to be above chance.")
    compared = {str(view.group): model, other: rivals[other]}
    totals = {group: interval_totals(group_model) for group, group_model in compared.items()}
    caption = interval_shares_caption(view.timeline, view.as_published)
    show_chart(figures.groups_by_interval(totals, view.timeline), view.file_name("groups-by-minute"), caption)
    importances = {group: view.filtered(view.importance(group_model)) for group, group_model in compared.items()}
    caption = "These are separate models, so a difference here is no test. See the group test."
    show_chart(figures.groups_by_feature(importances, view.timeline), view.file_name("groups-by-feature"), caption)


def group_test() -> None:
    rows = view.in_modality(view.labelled("group_differences"))
    rows = rows[rows["outcome"] == outcome.name]
    if rows.empty:
        stop(f"{not_run('groups')} The outcome needs models of two groups.")
    significant = (rows["p_adjusted"] <= 0.05).sum()
    show_text(f"{significant} of {len(rows):,} effects on {outcome.name} differ between groups.")
    caption = (
        f"Effects are {outcome.slope_words} per standard deviation of a behaviour, over the conversation. The p-value "
        "allows for every comparison of this outcome."
    )
    show_table(
        tables.group_differences(rows.sort_values(["p_adjusted", "p_value"])),
        view.file_name("group-differences"),
        caption,
    )


def glossary() -> None:
    table = tables.glossary(features, view.source.ask(ResultsFile.glossary, view.run_id))
    show_table(table, "glossary", outcome.sides_caption)


warn_of_noise(model)
if not features["share"].any():
    stop(f"The model relied on no feature within these filters. Widen the modality or the {view.timeline.units}.")
show_text(importance_sentence(features, view.timeline, view.as_published))
controls.show_section(
    "importance",
    {
        f"By {view.timeline.unit}": by_minute,
        "By modality": by_modality,
        "Top features": top_features,
        "Direction": direction,
        "Dependence": dependence,
        "Two groups": two_groups,
        "Group test": group_test,
        "Glossary": glossary,
    },
)
