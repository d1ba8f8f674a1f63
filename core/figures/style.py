"""The look that all figures share."""

import html
import zlib
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import pandas as pd
import plotly.graph_objects as go

# Okabe and Ito's palette, which people with any common colour blindness can tell apart.
MODALITY_COLOURS = {"visual": "#0072B2", "audio": "#E69F00", "linguistic": "#009E73", "turn_taking": "#CC79A7"}
OTHER_COLOURS = ["#D55E00", "#56B4E9", "#999933", "#882255", "#888888"]
# For things that are not modalities: people, groups, sides, runs.
SERIES = ["#7B68B5", "#C2703D", "#7F8C9A", "#44AA99", "#AA4499", "#88A02C"]
ACCENT = SERIES[0]
GREY = "#8A8F98"
DASHED = {"color": GREY, "dash": "dash", "width": 1}
CHANNELS = ["#D6453D", "#2E9E5B", "#3B7DDD"]  # The red, green and blue of a GADF image.
DIVERGING = [[0, "#B35806"], [0.5, "#F2F2F2"], [1, "#542788"]]
SEQUENTIAL = [[0, "#F4F2FA"], [0.5, "#9E9AC8"], [1, "#3F007D"]]

MOST_CELL_LABELS = 15  # A heatmap with more columns has no room for its numbers.

Trace = dict[str, Any]  # Plotly's description of a trace, an axis, a shape or an annotation.


@dataclass(frozen=True)
class Chart:
    """A figure, and the table that it shows."""

    figure: go.Figure
    table: pd.DataFrame


def text(value: object) -> str:
    """Users' text for Plotly, which would otherwise act on tags, templates and TeX."""
    return html.escape(str(value), quote=False).replace("%{", "&#37;{").replace("$", "&#36;")


def texts(values: Iterable[object]) -> list[str]:
    return [text(value) for value in values]


def row_names(rows: pd.DataFrame) -> list[str]:
    """`A in C1` for each row, or the conversation alone where there is no participant."""
    ids = zip(rows["participant"], rows["conversation"], strict=True)
    return texts(conversation if pd.isna(person) else f"{person} in {conversation}" for person, conversation in ids)


def modality_colour(name: str) -> str:
    """A user's own modality gets its colour from its name, so that it is the same in every figure."""
    return MODALITY_COLOURS.get(name) or OTHER_COLOURS[zlib.crc32(name.encode()) % len(OTHER_COLOURS)]


def series_colour(number: int) -> str:
    return SERIES[number % len(SERIES)]


def whiskers(table: pd.DataFrame) -> Trace:
    """Error bars from each row's `value` to its `low` and `high`."""
    above = (table["high"] - table["value"]).clip(lower=0)
    below = (table["value"] - table["low"]).clip(lower=0)
    return {"array": above.tolist(), "arrayminus": below.tolist(), "thickness": 1.3, "width": 3, "color": GREY}


def rule(axis: str, value: float) -> Trace:
    """A dashed line across the plot, at this value of the axis."""
    across = "y" if axis == "x" else "x"
    ends = {f"{across}ref": "paper", f"{across}0": 0, f"{across}1": 1, f"{axis}0": value, f"{axis}1": value}
    return ends | {"type": "line", "line": DASHED}


def label_above(x: float, label: str) -> Trace:
    """An annotation over the plot, at this value of the x axis."""
    return {"x": x, "y": 1, "yref": "paper", "yanchor": "bottom", "text": label, "showarrow": False}


def labelled_rows(labels: Iterable[object]) -> Trace:
    """A y axis with one row per label, from the top. Positions, not categories, since labels can repeat."""
    names = texts(labels)
    return {
        "tickvals": list(range(len(names))),
        "ticktext": names,
        "range": [len(names) - 0.4, -0.6],
        "zeroline": False,
    }


def chart(table: pd.DataFrame, traces: list[Trace], x: Trace, y: Trace, height: int = 380, **layout: Any) -> Chart:
    """A figure of the `traces`, with its `table`. `x` and `y` are Plotly axes; a `title` may be plain text."""
    axes = {
        name: {"automargin": True} | axis | {"title": {"text": axis.get("title")}}
        for name, axis in (("xaxis", x), ("yaxis", y))
    }
    common = {
        "height": height,
        "margin": {"l": 10, "r": 10, "t": 36, "b": 10},
        "legend": {"orientation": "h", "yanchor": "bottom", "y": 1.0, "x": 0, "traceorder": "normal"},
        "hovermode": "closest",
    }
    # Plotly's own checks take longer than everything else on a page. The tests run them.
    return Chart(go.Figure({"data": traces, "layout": common | axes | layout}, _validate=False), table)


def with_title(chart: Chart, title: str, subtitle: str = "") -> go.Figure:
    """A copy of its figure that can stand without a page around it. Both lines are plain text."""
    figure = go.Figure(chart.figure.to_dict())
    position = {"x": 0, "xref": "paper", "y": 1, "yanchor": "top", "pad": {"t": 14}}
    lines = {"text": text(title)} | ({"subtitle": {"text": text(subtitle)}} if subtitle else {})
    height = figure.layout.height + 54
    return figure.update_layout(title=position | lines, template="plotly_white", margin_t=90, height=height)


def heatmap(values: Any, x: list[str], y: list[Any], unit: str, number: str = ".2f", **more: Any) -> Trace:
    """A heatmap's trace. `number` is the format of a value, and `more` overrides any property."""
    bar = {
        "title": {"text": unit},
        "thickness": 12,
        "tickformat": number,
        "lenmode": "pixels",
        "len": 170,
        "y": 1,
        "yanchor": "top",
    }
    hover = f"%{{y}}<br>%{{x}}<br>{unit} %{{z:{number}}}<extra></extra>"
    trace = {"type": "heatmap", "z": values, "x": x, "y": y, "colorscale": SEQUENTIAL, "zmin": 0, "colorbar": bar}
    return trace | {"hovertemplate": hover, "hoverongaps": False} | more
