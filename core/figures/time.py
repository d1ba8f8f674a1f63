"""Figures of how intervals relate to each other, and of how much of each was recorded."""

import numpy as np
import pandas as pd

from convolens.core.figures import style
from convolens.core.figures.style import Chart, chart
from convolens.core.figures.timeline import Timeline
from convolens.core.figures.wording import behaviour_labels, plain

MOST_LABELS = 40
ROW_AXIS = {"type": "category", "autorange": "reversed", "showgrid": False}


def adjacent_heatmap(correlations: pd.DataFrame, timeline: Timeline) -> Chart:
    """Feature by pair of neighbouring intervals."""
    keys = ["modality", "side", "name"]
    wide = correlations.pivot(index=keys, columns="interval_index", values="r")
    behaviours = correlations.drop_duplicates(keys)
    wide = wide.loc[pd.MultiIndex.from_frame(behaviours[keys])]
    neighbours = [f"{timeline.span(index)} and {timeline.span(index + 1)}" for index in wide.columns]
    labels = behaviour_labels(behaviours)
    if len(set(labels)) < len(labels):  # Two modalities have a feature of one name.
        labels = [f"{label} ({modality})" for label, (modality, _, _) in zip(labels, wide.index, strict=True)]
    labels = style.texts(labels)
    grid = style.heatmap(wide.to_numpy(), neighbours, labels, "r", ".1f", zmin=-1, zmax=1, colorscale=style.DIVERGING)
    grid["hovertemplate"] = f"%{{y}}<br>{timeline.units} %{{x}}<br>r = %{{z:.2f}}<extra></extra>"
    y_axis = ROW_AXIS | {"tickvals": labels[:: len(labels) // MOST_LABELS + 1]}
    height = int(np.clip(130 + 18 * len(labels), 260, 720))
    return chart(correlations, [grid], timeline.axis | {"title": timeline.units.capitalize()}, y_axis, height)


def interval_heatmap(pairs: pd.DataFrame, timeline: Timeline) -> Chart:
    """How alike every two intervals are."""
    mirrored = pairs.rename(columns={"interval_a": "interval_b", "interval_b": "interval_a"})
    wide = pd.concat([pairs, mirrored]).pivot(index="interval_a", columns="interval_b", values="median_abs_r")
    spans = timeline.spans(wide.index)
    grid = style.heatmap(wide.to_numpy(), spans, spans, "Median |r|", zmax=1, xgap=2, ygap=2)
    if len(spans) <= style.MOST_CELL_LABELS:
        grid["texttemplate"] = "%{z:.2f}"
    axis = timeline.axis | {"showgrid": False}
    return chart(pairs, [grid], axis, axis | {"autorange": "reversed"}, 460)


def coverage_bars(coverage: pd.DataFrame, timeline: Timeline) -> Chart:
    """A bar for each modality's usable share of each interval, from `ResultsFile.coverage_by_interval`."""
    traces = [
        {
            "type": "bar",
            "x": timeline.spans(rows["interval_index"]),
            "y": rows["share"].tolist(),
            "name": style.text(plain(modality)),
            "marker": {"color": style.modality_colour(modality)},
        }
        for modality, rows in coverage.groupby("modality")
    ]
    y_axis = {"title": "Usable share, mean over people", "tickformat": ".0%", "range": [0, 1]}
    return chart(coverage, traces, timeline.axis, y_axis, 300, showlegend=True)


def coverage_heatmap(coverage: pd.DataFrame, timeline: Timeline) -> Chart:
    """The usable share of each interval, with a row per person and conversation."""
    named = coverage.assign(who=coverage["participant"] + " in " + coverage["conversation"])
    wide = named.pivot_table("share", "who", "interval_index", sort=False)
    spans = timeline.spans(wide.columns)
    grid = style.heatmap(wide.to_numpy(), spans, style.texts(wide.index), "Usable", ".0%", zmax=1)
    grid |= {"xgap": 1, "ygap": 1, "colorscale": [[0, "#B35806"], [0.8, "#FBE3C4"], [1, "#F2F2F2"]]}
    return chart(coverage, [grid], timeline.axis, ROW_AXIS, max(260, 110 + 20 * len(wide)))
