"""Figures of how well models predict."""

import numpy as np
import pandas as pd

from convolens.core.evaluation.concordance import stratified_roc
from convolens.core.evaluation.metrics import roc_points
from convolens.core.figures import style
from convolens.core.figures.style import Chart, chart

MOST_DOTS = 1000
MOST_BINS = 5
FEWEST_IN_BIN = 5


def roc_curves(predictions: pd.DataFrame) -> Chart:
    """Of the pooled predictions: for yes/no, of the score that the AUC uses; else of each class against the rest."""
    labels = predictions["label"].to_numpy()
    return _roc_chart(
        {name: roc_points(labels == name, score) for name, score in _scores_by_class(predictions).items()}
    )


def model_roc_curves(predictions: pd.DataFrame, test_scores: pd.DataFrame) -> Chart:
    """The curves whose mean area is the headline. The paper's statistics have no `test_scores`, and are pooled."""
    if test_scores.empty:
        return roc_curves(predictions)
    curves = {}
    for name, rows in test_scores.groupby(test_scores["class"].astype("str").fillna("yes")):
        columns = (rows[column].to_numpy() for column in ("score", "stratum", "weight"))
        curves[name] = stratified_roc((rows["label"] == name).to_numpy(), *columns)
    return _roc_chart(curves)


def _roc_chart(curves: dict[str, tuple[np.ndarray, np.ndarray]]) -> Chart:
    traces = []
    tables = []
    for number, (name, (false_rate, true_rate)) in enumerate(curves.items()):
        line = {"type": "scatter", "mode": "lines", "line": {"color": style.series_colour(number)}}
        traces.append(line | {"x": false_rate.tolist(), "y": true_rate.tolist(), "name": style.text(name)})
        tables.append(pd.DataFrame({"class": name, "false_positive_rate": false_rate, "true_positive_rate": true_rate}))
    chance = {"type": "line", "x0": 0, "y0": 0, "x1": 1, "y1": 1, "line": style.DASHED}
    x_axis = {"title": "False positive rate", "range": [-0.01, 1.01]}
    y_axis = {"title": "True positive rate", "range": [-0.01, 1.01]}
    return chart(pd.concat(tables), traces, x_axis, y_axis, 340, shapes=[chance], showlegend=len(traces) > 1)


def _scores_by_class(predictions: pd.DataFrame) -> dict[str, np.ndarray]:
    """Two classes have one curve, which is the second one's."""
    if "class_probabilities" not in predictions.dropna(axis="columns"):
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


def number_text(value: float) -> str:
    """On an outcome's own scale, which can be of any size: three digits, or all before the point."""
    return f"{value:z,.0f}" if abs(value) >= 1000 else f"{value:z.3g}"


def observed_against_estimate(predictions: pd.DataFrame, outcome: str, with_rows: bool = True) -> Chart:
    """The mean observed value in each bin of like estimates, and `with_rows` a dot for each of a sample of rows."""
    rows = predictions[["conversation", "participant", "estimate", "observed"]]
    bins = np.clip(len(rows) // FEWEST_IN_BIN, 1, MOST_BINS)
    by_bin = rows.groupby(np.ceil(rows["estimate"].rank(pct=True) * bins))
    means = by_bin.agg(estimate=("estimate", "mean"), observed=("observed", "mean"), n=("observed", "size"))
    means = means[means["n"] > 1]  # Tied estimates can leave one row alone in its bin.
    hover = "estimate %{x:.3g}, observed %{y:.3g}<extra></extra>"
    traces: list[style.Trace] = []
    if with_rows:
        dots = rows.sample(min(len(rows), MOST_DOTS), random_state=0)
        look = {"mode": "markers", "marker": {"size": 6, "opacity": 0.5, "color": style.GREY}, "name": "held out"}
        traces.append(_points(dots) | look | {"text": style.row_names(dots), "hovertemplate": f"%{{text}}<br>{hover}"})
    line = {"mode": "lines+markers", "line": {"color": style.ACCENT}, "marker": {"size": 9}, "name": "mean"}
    traces.append(_points(means) | line | {"hovertemplate": hover})
    ends = (rows if with_rows else means)["estimate"].agg(["min", "max"]).tolist()
    equal = {"type": "scatter", "mode": "lines", "x": ends, "y": ends, "line": style.DASHED, "hoverinfo": "skip"}
    traces.append(equal | {"name": "observed = estimate"})
    x_axis = {"title": style.text(f"Estimate of {outcome}")}
    y_axis = {"title": style.text(f"Observed {outcome}")}
    return chart(rows if with_rows else means, traces, x_axis, y_axis, showlegend=True)


def _points(rows: pd.DataFrame) -> style.Trace:
    return {"type": "scatter", "x": rows["estimate"].tolist(), "y": rows["observed"].tolist()}


def null_distribution(null: pd.DataFrame, observed: float, metric: str, with_value: bool = True) -> Chart:
    """The `metric` with permuted outcomes, and a line at the `observed` one, which `with_value` also prints."""
    bars = {"type": "histogram", "x": null["value"].tolist(), "marker": {"color": style.GREY}, "nbinsx": 25}
    line = style.rule("x", observed) | {"line": {"color": style.ACCENT, "width": 3}}
    label = style.label_above(observed, f"real outcome {observed:z.2f}" if with_value else "real outcome")
    values = np.append(null["value"], observed)
    x_axis = {"title": f"{metric} with permuted outcomes", "range": [values.min() - 0.04, values.max() + 0.04]}
    table = null[["test", "number", "value"]]
    return chart(table, [bars], x_axis, {"title": "Permutations"}, 320, shapes=[line], annotations=[label], bargap=0.05)


def dot_plot(table: pd.DataFrame, axis: str, chance: float | None = None) -> Chart:
    """A row per `label`, with its `value` between `low` and `high`.

    A `series` column puts several dots in a row. The line is at `chance`, and a `chance` column marks each dot's own.
    """
    table = table.reset_index(drop=True)
    labels = list(table["label"].unique())
    series = list(table.groupby("series", sort=False)) if "series" in table else [("", table)]
    traces = []
    heights = pd.Series(0.0, table.index)
    for number, (name, rows) in enumerate(series):
        offset = (number - (len(series) - 1) / 2) * 0.6 / len(series)
        heights[rows.index] = [labels.index(label) + offset for label in rows["label"]]
        traces.append(
            {
                "type": "scatter",
                "mode": "markers",
                "x": rows["value"].tolist(),
                "y": heights[rows.index].tolist(),
                "name": style.text(name),
                "showlegend": len(series) > 1,
                "marker": {"size": 9, "color": style.series_colour(number)},
                "error_x": style.whiskers(rows) if "low" in rows else {"visible": False},
                "hovertemplate": "%{x:.3f}<extra></extra>",
            }
        )
    if "chance" in table and table["chance"].notna().any():
        tick = {"symbol": "line-ns", "size": 12, "line": {"width": 2, "color": style.GREY}}
        marks = {"type": "scatter", "mode": "markers", "name": "chance", "marker": tick, "showlegend": True}
        traces.append(marks | {"x": table["chance"].tolist(), "y": heights.tolist(), "hoverinfo": "x"})
    x_axis: style.Trace = {"title": axis}
    shapes = []
    if chance is not None:
        x_axis["autorangeoptions"] = {"include": [chance - 0.02, chance + 0.02]}
        shapes.append(style.rule("x", chance))
    height = 120 + (18 + 10 * len(series)) * len(labels)
    return chart(table, traces, x_axis, style.labelled_rows(labels), height, shapes=shapes, showlegend=len(traces) > 1)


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
