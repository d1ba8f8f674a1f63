"""Figures of agreement between folds."""

import numpy as np
import pandas as pd

from convolens.core.arrays import Array
from convolens.core.explanation.stability import TOP
from convolens.core.figures import style
from convolens.core.figures.style import Chart, chart

MOST_FOLDS = 120
TOP_COUNTS = (1, 2, 3, 5, 10, 20, 50, 100)


def top_counts(available: int) -> list[int]:
    """How many of so many things can be compared between folds. All of them would always agree."""
    return [count for count in TOP_COUNTS if count < available]


def default_top(available: int) -> int:
    """The usual number of things to compare, or fewer where that would be half of them or more."""
    counts = top_counts(available) or [1]
    return TOP if available > 2 * TOP else counts[(len(counts) - 1) // 2]


def jaccard_heatmap(matrix: Array, held_out: list[str | None]) -> Chart:
    """How alike every two folds are, named by the person `held_out` if there is one. Of very many, some are shown."""
    by_person = not pd.isna(held_out).any()
    names = [str(name if by_person else number) for number, name in enumerate(held_out)]
    title = "Fold (the person held out)" if by_person else "Fold"
    shown = np.arange(0, len(names), len(names) // MOST_FOLDS + 1)
    matrix = matrix[np.ix_(shown, shown)]
    names = [names[fold] for fold in shown]
    first, second = np.triu_indices(len(names), 1)
    table = pd.DataFrame(
        {"fold_a": np.array(names)[first], "fold_b": np.array(names)[second], "jaccard": matrix[first, second]}
    )
    grid = style.heatmap(matrix.astype(np.float32), style.texts(names), style.texts(names), "Jaccard", zmax=1)
    axis = {"type": "category", "showgrid": False, "nticks": 20}
    return chart(table, [grid], axis | {"title": title}, axis | {"autorange": "reversed"}, 520)


def jaccard_distribution(real: Array, permuted: Array) -> Chart:
    """How alike pairs of folds are, with the real outcome and with permuted ones."""
    edges = np.linspace(0, 1, 26)
    table = pd.DataFrame({"from": edges[:-1], "to": edges[1:]})
    traces = []
    for name, values, colour in (("permuted outcomes", permuted, style.GREY), ("real outcome", real, style.ACCENT)):
        if len(values):
            table[name] = np.histogram(values, edges)[0] / len(values)
            bars = {"x": (edges[:-1] + 0.02).tolist(), "y": table[name].tolist(), "name": name, "opacity": 0.7}
            traces.append(bars | {"type": "bar", "width": 0.038, "marker": {"color": colour}})
    x_axis = {"title": "Jaccard similarity of two folds"}
    y_axis = {"title": "Share of pairs", "tickformat": ".0%"}
    return chart(table, traces, x_axis, y_axis, 320, barmode="overlay", showlegend=True)


def selection_frequency(table: pd.DataFrame) -> Chart:
    """A bar for each row of `table`, which has a `label`, a `modality` and a `frequency`."""
    bars = {
        "type": "bar",
        "orientation": "h",
        "x": table["frequency"].tolist(),
        "marker": {"color": [style.modality_colour(name) for name in table["modality"]]},
        "hovertemplate": "%{x:.0%}<extra></extra>",
    }
    x_axis = {"title": "Share of folds that rank it at the top", "tickformat": ".0%", "range": [0, 1]}
    return chart(table, [bars], x_axis, style.labelled_rows(table["label"]), 110 + 25 * len(table))
