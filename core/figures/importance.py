"""Figures of SHAP importance: by interval, by modality, by feature, and between groups."""

import numpy as np
import pandas as pd

from convolens.core.figures import style
from convolens.core.figures.performance import number_text
from convolens.core.figures.style import Chart, Trace, chart, text
from convolens.core.figures.timeline import Timeline
from convolens.core.figures.wording import SIDE_NAMES, capitalised, feature_labels, plain

SHARE_AXIS = {"title": "Share of importance", "tickformat": ".0%", "hoverformat": ".1%"}
FEATURE_KEYS = ["interval_index", "modality", "side", "name"]
TOTAL_COLUMNS = {"value": "total", "low": "total_low", "high": "total_high"}
SHADES = {  # From a feature's lowest values to its highest. Three of them are in the legend.
    "#B35806": "lowest fifth of values",
    "#E3A463": None,
    "#B9B4BF": "middle",
    "#9580C0": None,
    "#6A3FA8": "highest fifth",
}


def _click_targets(intervals: pd.Series, modality: object) -> list[list[object]]:
    """What a click on each interval tells the page."""
    return [[None if pd.isna(index) else int(index), modality] for index in intervals]


def interval_totals(shares: pd.DataFrame, modality: str, as_published: bool) -> pd.DataFrame:
    """A modality's rows of `interval_shares`. Only the paper's keep their limits, which single out intervals."""
    totals = shares[shares["modality"] == modality]
    return totals if as_published else totals[["modality", "interval_index", "value"]]


def interval_bars(importance: pd.DataFrame, totals: pd.DataFrame, timeline: Timeline, by: str = "modality") -> Chart:
    """Each interval's share, stacked by `modality` or `side`. `totals` is from `interval_totals`."""
    shares = importance.groupby([by, "interval_index"], sort=False, dropna=False)["share"].sum().reset_index()
    traces: list[Trace] = []
    for number, (part, rows) in enumerate(shares.groupby(by, sort=False)):
        by_side = by == "side"
        traces.append(
            {
                "type": "bar",
                "x": timeline.spans(rows["interval_index"]),
                "y": rows["share"].tolist(),
                "name": text(SIDE_NAMES[part] if by_side else plain(part)),
                "marker": {"color": style.series_colour(number) if by_side else style.modality_colour(part)},
                "customdata": _click_targets(rows["interval_index"], None if by_side else part),
            }
        )
    if "low" in totals:
        traces += _stack_marks(totals, timeline)
    in_order = timeline.spans(shares["interval_index"].drop_duplicates().sort_values())
    table = shares.merge(totals.drop(columns="modality").rename(columns=TOTAL_COLUMNS), "left")
    x_axis = timeline.axis | {"categoryarray": in_order}
    return chart(table, traces, x_axis, SHARE_AXIS, 360, barmode="stack", showlegend=True)


def _stack_marks(totals: pd.DataFrame, timeline: Timeline) -> list[Trace]:
    """A whisker on top of each stack, and a dash where chance ends."""
    spans = timeline.spans(totals["interval_index"])
    dots = {"type": "scatter", "mode": "markers", "x": spans, "hoverinfo": "skip"}
    invisible = {"marker": {"opacity": 0}, "showlegend": False}
    marks = [dots | invisible | {"y": totals["value"].tolist(), "error_y": style.whiskers(totals)}]
    if totals["chance_high"].notna().any():
        dash = {"symbol": "line-ew", "size": 34, "line": {"width": 2, "color": "#D55E00"}}
        marks.append(dots | {"y": totals["chance_high"].tolist(), "name": "upper end of chance", "marker": dash})
    return marks


def modality_heatmap(importance: pd.DataFrame, timeline: Timeline, per_feature: bool) -> Chart:
    """Modality by interval: the share of all their features, or with `per_feature` of the average one."""
    cells = importance.groupby(["modality", "interval_index"], sort=False, dropna=False)["share"]
    table = cells.agg(share="sum", share_per_feature="mean", features="size").reset_index()
    shown = "share_per_feature" if per_feature else "share"
    wide = table.pivot(index="modality", columns="interval_index", values=shown).loc[table["modality"].unique()]
    wide = wide.sort_index(axis="columns", na_position="last")
    number_format = ".3%" if per_feature else ".1%"
    spans = timeline.spans(wide.columns)
    modalities = style.texts(map(plain, wide.index))
    grid = style.heatmap(wide.to_numpy(), spans, modalities, "Share", number_format, xgap=2, ygap=2)
    grid |= {"hoverinfo": "skip", "hovertemplate": None}
    if len(spans) <= style.MOST_CELL_LABELS:
        grid["texttemplate"] = f"%{{z:{number_format}}}"
    targets = {  # A heatmap's cells cannot be selected, so invisible points lie over them.
        "type": "scatter",
        "mode": "markers",
        "x": spans * len(modalities),
        "y": np.repeat(modalities, len(spans)).tolist(),
        "marker": {"opacity": 0, "size": 36, "symbol": "square"},
        "customdata": [target for modality in wide.index for target in _click_targets(wide.columns, modality)],
        "hovertemplate": f"%{{y}}, {timeline.unit}: %{{x}}<br>Click for its features<extra></extra>",
    }
    x_axis = timeline.axis | {"range": [-0.5, len(spans) - 0.5]}
    y_axis = {"type": "category", "range": [len(modalities) - 0.5, -0.5], "showgrid": False}
    return chart(table, [grid, targets], x_axis, y_axis, 130 + 48 * max(len(modalities), 2), showlegend=False)


def top_features(top: pd.DataFrame, timeline: Timeline) -> Chart:
    """A bar for each of these rows of `importance`, in their order."""
    table = top.assign(feature=feature_labels(top, timeline), row=range(len(top)))
    traces = [
        {
            "type": "bar",
            "orientation": "h",
            "x": rows["value"].tolist(),
            "y": rows["row"].tolist(),
            "name": text(plain(modality)),
            "marker": {"color": style.modality_colour(modality)},
            "error_x": style.whiskers(rows),
            "hovertemplate": "%{x:.3g}<extra></extra>",
        }
        for modality, rows in table.groupby("modality", sort=False)
    ]
    return chart(
        table.drop(columns=["row", "position"]),
        traces,
        {"title": "Mean absolute SHAP value"},
        style.labelled_rows(table["feature"]),
        110 + 25 * len(top),
        showlegend=True,
        barmode="overlay",
        shapes=[style.rule("x", chance) for chance in top["chance_high"].dropna().unique()],
    )


def groups_by_interval(totals: dict[str, pd.DataFrame], timeline: Timeline) -> Chart:
    """`totals` has each group's `interval_totals`."""
    traces = [
        {
            "type": "bar",
            "x": timeline.spans(rows["interval_index"]),
            "y": rows["value"].tolist(),
            "error_y": style.whiskers(rows) if "low" in rows else {"visible": False},
            "name": text(group),
            "marker": {"color": style.series_colour(number)},
        }
        for number, (group, rows) in enumerate(totals.items())
    ]
    table = pd.concat(totals, names=["decision_group"]).reset_index(level=0)
    return chart(table, traces, timeline.axis, SHARE_AXIS, 330)


def groups_by_feature(importances: dict[str, pd.DataFrame], timeline: Timeline, count: int = 7) -> Chart:
    """Each group's top features, with the other group's share of the same feature beside it."""
    top = pd.concat(rows.nlargest(count, "share") for rows in importances.values()).drop_duplicates(FEATURE_KEYS)
    shares = {group: top[FEATURE_KEYS].merge(rows, "left")["share"].tolist() for group, rows in importances.items()}
    traces = [
        {
            "type": "bar",
            "orientation": "h",
            "x": share,
            "name": text(group),
            "marker": {"color": style.series_colour(number)},
        }
        for number, (group, share) in enumerate(shares.items())
    ]
    labels = feature_labels(top, timeline)
    table = pd.DataFrame({"feature": labels} | {f"share ({group})": share for group, share in shares.items()})
    x_axis = {"title": "Share of importance", "tickformat": ".1%"}
    return chart(table, traces, x_axis, style.labelled_rows(labels), 110 + 30 * len(top))


def beeswarm(top: pd.DataFrame, points: pd.DataFrame, timeline: Timeline, scale: str) -> Chart:
    """A dot per held-out row and feature, coloured by the rank of its value. `scale` names what the model estimates."""
    labels = feature_labels(top, timeline)
    row = points["position"].map({position: number for number, position in enumerate(top["position"])})
    x = points["shap"].to_numpy()
    y = (row + _spread(points["shap"], row)).to_numpy()
    rank = points["rank"] if "rank" in points else value_ranks(points)
    shade = (rank * (len(SHADES) - 0.001)).astype(int).to_numpy()
    radius = (np.ptp(x) or 1) / 330
    shapes = [
        _strokes(x[shade == number], y[shade == number], radius, colour)
        for number, colour in enumerate(SHADES)
        if number in shade
    ]
    legend_entry = {"type": "scatter", "mode": "markers", "x": [None], "y": [None]}
    legend = [
        legend_entry | {"name": name, "marker": {"color": colour, "symbol": "square"}}
        for colour, name in SHADES.items()
        if name
    ]
    table = points.drop(columns="position").assign(feature=np.array(labels)[row])
    x_axis = {"title": _shap_axis(scale), "range": [x.min() - 5 * radius, x.max() + 5 * radius]}
    return chart(table, legend, x_axis, style.labelled_rows(labels), 110 + 36 * len(top), shapes=shapes)


def value_ranks(points: pd.DataFrame) -> pd.Series:
    """Each value's place among its feature's, from 0 to 1. As a column `rank`, it outlasts a choice of rows."""
    return points.groupby("position")["value"].rank(pct=True).fillna(0.5)


def _shap_axis(scale: str) -> str:
    return text(f"SHAP value (change in the {scale})")


def _spread(shap: pd.Series, row: pd.Series) -> pd.Series:
    """Vertical offsets that move dots with like SHAP values apart: up and down in turn, and within their row."""
    column = (shap / (shap.abs().max() or 1) * 40).round()
    piles = shap.groupby([row, column])
    place_in_pile = piles.cumcount()
    tallest_pile = piles.transform("size").groupby(row).transform("max")
    steps = (place_in_pile + 1) // 2
    direction = place_in_pile % 2 * 2 - 1
    return steps * direction * 0.8 / tallest_pile.clip(lower=12)


def _strokes(x: np.ndarray, y: np.ndarray, radius: float, colour: str) -> Trace:
    """Thousands of markers take a browser seconds, so dots are one path of short, thick strokes."""
    dots = zip(x.tolist(), y.tolist(), strict=True)
    path = "".join(f"M{centre - radius:.4g},{height:.2f}H{centre + radius:.4g}" for centre, height in dots)
    return {"type": "path", "path": path, "line": {"width": 4, "color": colour}}


def dependence(feature: pd.DataFrame, points: pd.DataFrame, timeline: Timeline, scale: str) -> Chart:
    """One feature's SHAP value against its own value."""
    dots = {
        "type": "scatter",
        "mode": "markers",
        "x": points["value"].to_numpy(),
        "y": points["shap"].to_numpy(),
        "text": style.row_names(points),
        "marker": {"size": 6, "opacity": 0.65, "color": style.modality_colour(feature["modality"].iloc[0])},
        "hovertemplate": "%{text}<br>value %{x:.3g}, SHAP %{y:.3g}<extra></extra>",
    }
    x_axis = {"title": text(feature_labels(feature, timeline)[0])}
    return chart(points.drop(columns="position"), [dots], x_axis, {"title": _shap_axis(scale)})


def waterfall(
    features: pd.DataFrame, explanation: pd.Series, estimate: float, scale: str, timeline: Timeline, count: int = 12
) -> Chart:
    """From the base value to one row's `estimate`, which `scale` names. `features` lines up with its SHAP values."""
    table = _largest_contributions(features.assign(shap=np.asarray(explanation["shap"], float)), timeline, count)
    starts = (explanation["base_value"] + table["shap"].cumsum() - table["shap"]).tolist()
    ends = {"base value": explanation["base_value"], "prediction": estimate}
    reach = [*starts, *ends.values()]
    width = np.ptp(reach) or 1
    decimals = max(0, 2 - int(np.floor(np.log10(width))))
    colours = [style.GREY if pd.isna(modality) else style.modality_colour(modality) for modality in table["modality"]]
    bars = {
        "type": "bar",
        "orientation": "h",
        "x": table["shap"].tolist(),
        "base": starts,
        "text": [f"{value:+,.{decimals}f}" for value in table["shap"]],
        "textposition": "outside",
        "cliponaxis": False,
        "marker": {"color": colours},
        "hoverinfo": "skip",
    }
    labels = [
        style.label_above(value, f"{name} {number_text(value)}")
        | {"xanchor": "right" if value == min(ends.values()) else "left"}
        for name, value in ends.items()
    ]
    return chart(
        table,
        [bars],
        {"title": text(capitalised(scale)), "range": [min(reach) - 0.2 * width, max(reach) + 0.2 * width]},
        style.labelled_rows(table["feature"]),
        110 + 28 * len(table),
        shapes=[style.rule("x", value) for value in ends.values()],
        annotations=labels,
    )


def _largest_contributions(features: pd.DataFrame, timeline: Timeline, count: int) -> pd.DataFrame:
    """The `count` largest SHAP values, and a row with the sum of the others."""
    top = features.loc[features["shap"].abs().nlargest(count).index]
    table = top[[*FEATURE_KEYS, "shap"]].assign(feature=feature_labels(top, timeline))
    others = len(features) - len(top)
    if not others:
        return table
    rest = {"feature": f"{others:,} other features", "shap": features["shap"].sum() - top["shap"].sum()}
    return pd.concat([table, pd.DataFrame([rest])], ignore_index=True)
