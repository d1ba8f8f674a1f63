"""Figures of how well models predict."""

import numpy as np
import pandas as pd

from convolens.core.evaluation.concordance import stratified_roc
from convolens.core.evaluation.metrics import roc_points
from convolens.core.figures import style
from convolens.core.figures.style import Chart, chart


def roc_curves(predictions: pd.DataFrame) -> Chart:
    """ROC curves: for decisions, of the score that the AUC uses; for topics, of each topic against the rest."""
    labels = predictions["label"].to_numpy()
    return _roc_chart(
        {name: roc_points(labels == name, score) for name, score in _scores_by_class(predictions).items()}
    )


def topic_roc_curves(predictions: pd.DataFrame, test_scores: pd.DataFrame) -> Chart:
    """The topic image model's curves, whose mean area is its ROC-AUC. The paper's statistics have no `test_scores`."""
    if test_scores.empty:
        return roc_curves(predictions)
    curves = {}
    for name, rows in test_scores.groupby("class"):
        columns = (rows[column].to_numpy() for column in ("score", "stratum", "weight"))
        curves[name] = stratified_roc((rows["label"] == name).to_numpy(), *columns)
    return _roc_chart(curves)


def _roc_chart(curves: dict[str, tuple[np.ndarray, np.ndarray]]) -> Chart:
    traces = []
    tables = []
    for number, (name, (false_rate, true_rate)) in enumerate(curves.items()):
        line = {"type": "scatter", "mode": "lines", "line": {"color": style.series_colour(number)}}
        traces.append(line | {"x": false_rate, "y": true_rate, "name": style.text(name)})
        tables.append(pd.DataFrame({"class": name, "false_positive_rate": false_rate, "true_positive_rate": true_rate}))
    chance = {"type": "line", "x0": 0, "y0": 0, "x1": 1, "y1": 1, "line": style.DASHED}
    x_axis = {"title": "False positive rate", "range": [-0.01, 1.01]}
    y_axis = {"title": "True positive rate", "range": [-0.01, 1.01]}
    return chart(pd.concat(tables), traces, x_axis, y_axis, 340, shapes=[chance], showlegend=len(traces) > 1)


def _scores_by_class(predictions: pd.DataFrame) -> dict[str, np.ndarray]:
    """Two classes have one curve, which is the second one's."""
    if predictions["score"].notna().all():
        return {"yes": predictions["score"].to_numpy()}
    probabilities = pd.DataFrame(predictions["class_probabilities"].tolist())
    classes = probabilities.columns[1:] if probabilities.shape[1] == 2 else probabilities.columns
    return {name: probabilities[name].to_numpy() for name in classes}


def confusion_matrix(labels: pd.Series, predicted: pd.Series) -> Chart:
    """How often each true class was predicted as each class."""
    classes = sorted({*labels, *predicted})
    counts = pd.crosstab(labels, predicted).reindex(index=classes, columns=classes, fill_value=0)
    names = style.texts(classes)
    grid = style.heatmap(counts.to_numpy(), names, names, "Count", "d", showscale=False, xgap=2, ygap=2)
    grid |= {"texttemplate": "%{z}", "textfont": {"size": 16}}
    table = counts.rename_axis(index="label", columns="predicted").stack().reset_index(name="n")
    x_axis = {"title": "Predicted", "type": "category"}
    y_axis = {"title": "True", "type": "category", "autorange": "reversed", "showgrid": False}
    return chart(table, [grid], x_axis, y_axis, 340)


def null_distribution(null: pd.DataFrame, observed: float) -> Chart:
    """The AUCs with permuted labels, and a line at the `observed` one."""
    bars = {"type": "histogram", "x": null["roc_auc"].tolist(), "marker": {"color": style.GREY}, "nbinsx": 25}
    line = style.rule("x", observed) | {"line": {"color": style.ACCENT, "width": 3}}
    label = style.label_above(observed, f"real labels {observed:.2f}")
    aucs = np.append(null["roc_auc"], observed)
    x_axis = {"title": "ROC-AUC with permuted labels", "range": [aucs.min() - 0.04, aucs.max() + 0.04]}
    return chart(null, [bars], x_axis, {"title": "Permutations"}, 320, shapes=[line], annotations=[label], bargap=0.05)


def dot_plot(table: pd.DataFrame, axis: str, chance: float | None = None) -> Chart:
    """A row per `label`, with its `value` between `low` and `high`. A `series` column puts several dots in a row."""
    labels = list(table["label"].unique())
    series = list(table.groupby("series", sort=False)) if "series" in table else [("", table)]
    traces = []
    for number, (name, rows) in enumerate(series):
        offset = (number - (len(series) - 1) / 2) * 0.6 / len(series)
        traces.append(
            {
                "type": "scatter",
                "mode": "markers",
                "x": rows["value"].tolist(),
                "y": [labels.index(label) + offset for label in rows["label"]],
                "name": style.text(name),
                "marker": {"size": 9, "color": style.series_colour(number)},
                "error_x": style.whiskers(rows) if "low" in rows else {"visible": False},
                "hovertemplate": "%{x:.3f}<extra></extra>",
            }
        )
    x_axis: style.Trace = {"title": axis}
    shapes = []
    if chance is not None:
        x_axis["autorangeoptions"] = {"include": [chance - 0.02, chance + 0.02]}
        shapes.append(style.rule("x", chance))
    height = 120 + (18 + 10 * len(series)) * len(labels)
    return chart(table, traces, x_axis, style.labelled_rows(labels), height, shapes=shapes, showlegend=len(series) > 1)


def line_plot(table: pd.DataFrame, x: str, y: str, chance: float | None = None) -> Chart:
    """A line per `series` through its `value` at each `x`, with `low` and `high` where the table has them."""
    traces = []
    for number, (name, rows) in enumerate(table.groupby("series", sort=False)):
        colour = style.series_colour(number)
        trace = {
            "type": "scatter",
            "mode": "lines+markers",
            "x": rows["x"].tolist(),
            "y": rows["value"].tolist(),
            "name": style.text(name),
            "line": {"color": colour},
            "offsetgroup": str(number),
        }
        if "low" in rows:
            trace["error_y"] = style.whiskers(rows) | {"color": colour, "thickness": 0.8}
        traces.append(trace)
    y_axis: style.Trace = {"title": y}
    layout: style.Trace = {"shapes": [] if chance is None else [style.rule("y", chance)], "showlegend": True}
    if "low" in table and not pd.api.types.is_numeric_dtype(table["x"]):
        # Whiskers at one category stand side by side. Plotly would then start the axis at 0.
        reach = pd.Series([*table["low"], *table["value"], *table["high"], chance], dtype=float)
        y_axis["range"] = [reach.min() - 0.03, reach.max() + 0.03]
        layout |= {"scattermode": "group", "scattergap": 0.85}
    return chart(table, traces, {"title": x}, y_axis, **layout)
