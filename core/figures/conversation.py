"""Figures of one conversation: its GADF images, and the traces behind them."""

import base64
import io
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from PIL import Image

from convolens.core.arrays import Array
from convolens.core.features.gadf.field import SIZE, as_rgb, field, field_vectors
from convolens.core.features.gadf.traces import Trace
from convolens.core.figures import style
from convolens.core.figures.style import Chart, chart
from convolens.core.signals import spans

MOST_POINTS = 600
COLOUR_NAMES = ("red", "green", "blue")  # An image has one action unit in each.
IMAGE_AXIS: style.Trace = {"constrain": "domain", "showgrid": False, "zeroline": False, "automargin": True}
MARGIN = {"l": 52, "r": 10, "t": 36, "b": 48, "autoexpand": False}  # Fitting margins to labels draws a figure twice.


def stored_trace(row: pd.Series) -> Trace:
    """The trace in a row of `ResultsFile.traces`."""
    values = np.asarray(row["samples"], float).reshape(len(row["units"]), -1)
    middle = (np.arange(values.shape[1]) + 0.5) * row["step"]
    speech = spans.inside(np.asarray(row["speech"], float), middle)
    lost = spans.inside(np.asarray(row["lost"], float), middle)
    return Trace(row["step"], values, lost, speech if pd.notna(row["speech_source"]) else None)


@dataclass(frozen=True)
class FaceWindow:
    """One person's stored trace within a window of time, with the saliency of the model's span if it is wanted."""

    units: list[str]
    trace: Trace
    start: float
    masked: bool
    average_first: bool
    saliency: pd.DataFrame | None = None

    @property
    def minutes(self) -> tuple[float, float]:
        return self.start / 60, (self.start + self.trace.duration) / 60

    def fields(self) -> Array:
        series = self.trace.masked() if self.masked else self.trace.values
        return field(np.array([field_vectors(values, self.average_first) for values in series]))

    def emphasis(self, units: list[str]) -> Array | None:
        """The saliency of each pixel of the window, as a share of this person's highest."""
        if self.saliency is None or self.saliency.empty:
            return None
        maps = dict(zip(self.saliency["action_unit"], self.saliency["pixels"], strict=True))
        side = int(len(self.saliency["pixels"].iloc[0]) ** 0.5)
        total = np.sum([maps[unit] for unit in units], axis=0).reshape(side, side)
        scale = side / self.saliency["seconds"].iloc[0] * 60
        first, last = (edge * scale for edge in self.minutes)
        whole = Image.fromarray((total / (total.max() or 1)).astype(np.float32))
        return np.asarray(
            whole.transform((SIZE, SIZE), Image.Transform.EXTENT, (first, first, last, last), Image.Resampling.BILINEAR)
        )


def _picture(pixels: Array, emphasis: Array | None, minutes: tuple[float, float]) -> style.Trace:
    if emphasis is not None:  # What did not count is dimmed.
        pixels = (pixels * (0.2 + 0.8 * np.sqrt(emphasis))[..., None]).astype(np.uint8)
    step = (minutes[1] - minutes[0]) / SIZE
    file = io.BytesIO()
    Image.fromarray(pixels).save(file, "png", compress_level=1)
    source = "data:image/png;base64," + base64.b64encode(file.getvalue()).decode()
    place = {"x0": minutes[0] + step / 2, "y0": minutes[0] + step / 2, "dx": step, "dy": step}
    return place | {"type": "image", "source": source, "hovertemplate": "minutes %{x:.1f} and %{y:.1f}<extra></extra>"}


def _pixel_table(window: FaceWindow, units: list[str], fields: Array) -> pd.DataFrame:
    minute = np.linspace(*window.minutes, 2 * SIZE + 1)[1::2]
    places = {"row_minute": np.repeat(minute, SIZE), "column_minute": np.tile(minute, SIZE)}
    return pd.DataFrame(places | dict(zip(units, fields.reshape(len(fields), -1), strict=True)))


def _three_units(window: FaceWindow, first_unit: int) -> tuple[list[str], Array]:
    """The action units of one image, and their fields."""
    chosen = slice(first_unit, first_unit + len(COLOUR_NAMES))
    return window.units[chosen], window.fields()[chosen]


def rgb_image(window: FaceWindow, first_unit: int = 0) -> Chart:
    """Three action units as the colours of one image, as the network sees them."""
    units, fields = _three_units(window, first_unit)
    picture = _picture(as_rgb(fields), window.emphasis(units), window.minutes)
    axis = IMAGE_AXIS | {"title": "Minute", "automargin": False}
    return chart(_pixel_table(window, units, fields), [picture], axis, axis, 420, margin=MARGIN)


def channel_images(window: FaceWindow, first_unit: int = 0) -> Chart:
    """The same three action units side by side, each in grey."""
    units, fields = _three_units(window, first_unit)
    traces = []
    titles = []
    axes: dict[str, Any] = {}
    for panel, (unit, values) in enumerate(zip(units, fields, strict=True)):
        suffix = str(panel + 1) if panel else ""  # Plotly's axes are x, x2 and x3.
        x, y = f"x{suffix}", f"y{suffix}"
        picture = _picture(as_rgb(np.array([values] * 3)), window.emphasis([unit]), window.minutes)
        traces.append(picture | {"xaxis": x, "yaxis": y})
        domain = [panel / 3 + 0.03, (panel + 1) / 3 - 0.01]
        axes[f"xaxis{suffix}"] = IMAGE_AXIS | {"domain": domain, "anchor": y, "title": {"text": "Minute"}}
        axes[f"yaxis{suffix}"] = IMAGE_AXIS | {"anchor": x, "scaleanchor": x}
        title = style.label_above(0.5, f"{unit} ({COLOUR_NAMES[panel]})")
        titles.append(title | {"xref": f"{x} domain", "yref": f"{y} domain"})
    return chart(_pixel_table(window, units, fields), traces, {}, {}, 330, annotations=titles, **axes)


def trace_lines(window: FaceWindow) -> Chart:
    """The raw action units, one above the other, over bands for speech and lost frames."""
    trace = window.trace
    minute = (window.start + np.arange(len(trace.lost)) * trace.step) / 60
    thinned = slice(None, None, len(minute) // MOST_POINTS + 1)
    traces = [
        _band(window, trace.speaking, "speech", "rgba(138,143,152,0.28)"),
        _band(window, trace.lost, "face lost", "rgba(213,94,0,0.45)"),
    ]
    units = dict(zip(window.units, trace.values, strict=True))
    saliency = _saliency_curves(window)
    axes: dict[str, Any] = {}
    for panel, (unit, values) in enumerate(units.items()):
        axis_number = panel + 2  # The first y axis carries the bands.
        in_panel = {"yaxis": f"y{axis_number}", "type": "scatter", "mode": "lines"}
        if unit in saliency:
            traces.append(in_panel | saliency[unit] | {"showlegend": panel == 0})
        line = {"line": {"color": style.CHANNELS[panel % 3], "width": 1}, "name": unit, "showlegend": False}
        traces.append(in_panel | line | {"x": minute[thinned], "y": values[thinned].astype(np.float32)})
        axes[f"yaxis{axis_number}"] = {
            "domain": [1 - (panel + 0.9) / len(units), 1 - panel / len(units)],
            "title": {"text": unit},
            "range": [min(trace.values.min(), 0), trace.values.max() * 1.05 or 1],
            "automargin": False,
            "nticks": 3,
        }
    return chart(
        pd.DataFrame({"minute": minute, **units, "speech": trace.speaking, "face_lost": trace.lost}),
        traces,
        {"title": "Minute", "range": list(window.minutes), "automargin": False},
        {"visible": False, "range": [0, 1]},
        max(420, 110 * len(units)),
        showlegend=True,
        margin=MARGIN,
        plot_bgcolor="rgba(0,0,0,0)",
        **axes,
    )


def _band(window: FaceWindow, flags: Array, name: str, colour: str) -> style.Trace:
    """Shading over the whole height wherever `flags` is true."""
    edges = (window.start + spans.runs(flags) * window.trace.step) / 60
    outline = {"x": np.repeat(edges.ravel(), 2), "y": np.tile([0, 1, 1, 0], len(edges))}
    look = {"type": "scatter", "mode": "none", "fill": "tozeroy", "fillcolor": colour, "hoverinfo": "skip"}
    return outline | look | {"name": name}


def _saliency_curves(window: FaceWindow) -> dict[str, style.Trace]:
    """By action unit, scaled so that the highest peak is as tall as the highest value."""
    if window.saliency is None or window.saliency.empty:
        return {}
    peak = max(max(shares) for shares in window.saliency["by_time"]) or 1
    look = {"fill": "tozeroy", "line": {"color": "#E6B800", "width": 1}, "fillcolor": "rgba(240,200,0,0.3)"}
    curves = {}
    for row in window.saliency.itertuples():
        shares = np.asarray(row.by_time)
        minute = (np.arange(len(shares)) + 0.5) / len(shares) * row.seconds / 60
        height = shares / peak * window.trace.values.max()
        curves[row.action_unit] = look | {"x": minute, "y": height, "name": "saliency", "hoverinfo": "skip"}
    return curves
