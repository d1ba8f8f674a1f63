"""Figures and tables of the tests of single behaviours. A `row` is one of `OutcomeEffects.overall`."""

import numpy as np
import pandas as pd

from convolens.core.figures import style
from convolens.core.figures.effect_kinds import LARGEST_ODDS_RATIO, ShownEffect, shown_effect
from convolens.core.figures.finding_wording import stretch_name, timing_sentence
from convolens.core.figures.outcome_kinds import shown_outcome
from convolens.core.figures.performance import FEWEST_IN_BIN, MOST_BINS, MOST_DOTS
from convolens.core.figures.style import Chart, Trace, chart, text
from convolens.core.figures.timeline import Timeline
from convolens.core.figures.wording import behaviour_labels, plain
from convolens.core.results.effect_queries import Behaviour, OutcomeEffects, behaviours_of

TOP_BEHAVIOURS = 20
MOST_BEHAVIOURS = 500
REMARKS = {"stretch": "in a stretch", "within": "within", "between": "between"}  # By `found_by`.
MARKS = {  # By whether a row is a finding, and whether it is a hypothesis.
    (True, True): ("hypothesis, supported", "diamond"),
    (False, True): ("hypothesis, not supported", "diamond-open"),
    (True, False): ("finding", "circle"),
    (False, False): ("not a finding", "circle-open"),
}
BAND = {"type": "rect", "fillcolor": style.ACCENT, "opacity": 0.1, "line": {"width": 0}, "layer": "below"}
LOG_TICKS = [0.001, 0.01, 0.02, 0.05, 0.1, 0.2, 0.5, 1, 2, 5, 10, 20, 50, 100, 1000]
CLOSE_LOG_TICKS = [0.33, 0.5, 0.67, 0.8, 1, 1.25, 1.5, 2, 3]
UNITS = {"person": "people", "partner": "partners", "pair": "pairs"}
JITTER = 0.15


def labels(rows: pd.DataFrame) -> list[str]:
    """Each behaviour's label, with its modality if two would read alike."""
    words = pd.Series(behaviour_labels(rows), rows.index, dtype="str")
    return words.where(~words.duplicated(keep=False), words + " (" + rows["modality"] + ")").tolist()


def in_sets(rows: pd.DataFrame) -> pd.DataFrame:
    """The findings set by set, then the other hypotheses, and then the rest. The strongest stay first in each."""
    ranked = rows.assign(is_unnamed=~rows["finding"] & ~rows["hypothesis"])
    return rows.loc[ranked.sort_values(["finding_set", "is_unnamed"], kind="stable").index]


def top_rows(rows: pd.DataFrame, count: int) -> pd.DataFrame:
    """Of these overall rows, `in_sets`: every hypothesis, and then each set's lead before any weaker behaviour."""
    leads_set = rows["finding"] & ~rows["finding_set"].duplicated()
    priority = rows.assign(leads_set=leads_set).sort_values(["hypothesis", "leads_set"], ascending=False, kind="stable")
    return in_sets(rows[rows.index.isin(priority.index[: max(count, rows["hypothesis"].sum())])])


def _effect_axis(kind: ShownEffect, table: pd.DataFrame) -> Trace:
    """It spans the intervals and no effect. An odds ratio's is logarithmic."""
    limits = np.append(table[["low", "high"]].to_numpy(float), kind.no_effect)
    axis: Trace = {"title": f"{kind.heading}, with 95% interval", "zeroline": False}
    if kind.is_logarithmic:
        limits = limits.clip(1 / LARGEST_ODDS_RATIO, LARGEST_ODDS_RATIO)
        is_close = limits.min() >= CLOSE_LOG_TICKS[0] and limits.max() <= CLOSE_LOG_TICKS[-1]
        ticks = CLOSE_LOG_TICKS if is_close else LOG_TICKS
        axis |= {"type": "log", "tickvals": ticks, "ticktext": [f"{tick:g}" for tick in ticks]}
        limits = np.log10(limits)
    margin = 0.05 * np.ptp(limits) or 0.1
    return axis | {"range": [limits.min() - margin, limits.max() + margin]}


def _estimates(kind: ShownEffect, rows: pd.DataFrame, axis: str, colour: str, symbol: str = "circle") -> Trace:
    """A dot with whiskers for each row's effect, along this axis."""
    return {
        "type": "scatter",
        "mode": "markers",
        axis: rows["effect"].tolist(),
        f"error_{axis}": style.whiskers(rows.assign(value=rows["effect"])) | {"color": colour},
        "marker": {"size": 9, "color": colour, "symbol": symbol},
        "text": list(map(kind.estimate, rows["effect"], rows["low"], rows["high"])),
        "hovertemplate": "%{text}<extra></extra>",
    }


def forest_plot(effects: OutcomeEffects, rows: pd.DataFrame) -> Chart:
    """These tested rows from the top, with a band behind each set of several. A click gives a `Behaviour` as text."""
    kind = shown_effect(effects.summary)
    placed = rows.assign(place=range(len(rows)))
    traces = []
    for (is_finding, is_hypothesis), (name, symbol) in MARKS.items():
        marked = placed[(placed["finding"] == is_finding) & (placed["hypothesis"] == is_hypothesis)]
        if len(marked):
            dots = _estimates(kind, marked, "x", style.ACCENT if is_finding else style.GREY, symbol)
            targets = [[str(behaviour)] for behaviour in behaviours_of(marked)]
            traces.append(dots | {"y": marked["place"].tolist(), "name": name, "customdata": targets})
    bands = [
        BAND | {"xref": "paper", "x0": 0, "x1": 1, "y0": places.min() - 0.42, "y1": places.max() + 0.42}
        for _, places in placed.groupby("finding_set")["place"]
        if len(places) > 1
    ]
    remarks = _remarks(rows)
    names = [f"{label} [{remark}]" if remark else label for label, remark in zip(labels(rows), remarks, strict=True)]
    return chart(
        effects_table(effects, rows),
        traces,
        _effect_axis(kind, rows),
        style.labelled_rows(names) | {"showgrid": False},
        120 + 24 * len(rows),
        shapes=[style.rule("x", kind.no_effect), *bands],
        showlegend=True,
    )


def _remarks(rows: pd.DataFrame) -> list[str]:
    """Why a row's interval and its mark can seem to disagree."""
    return [REMARKS.get(found_by, "") for found_by in rows["found_by"]]


def forest_caption(effects: OutcomeEffects, drawn: pd.DataFrame) -> str:
    """What the forest plot of these rows means, and what it leaves out."""
    sentences = [shown_effect(effects.summary).definition, "The intervals are not adjusted for the number of tests."]
    if drawn["finding_set"].dropna().duplicated().any():
        sentences.append("Findings in one band go together.")
    if left_out := len(effects.tested) - len(drawn):
        findings = effects.overall["finding"].sum() - drawn["finding"].sum()
        among = f", including {findings:,} of the findings" if findings else ""
        sentences.append(f"Not drawn: {left_out:,} of the {len(effects.tested):,} tested behaviours{among}.")
    return " ".join(sentences)


def effects_table(effects: OutcomeEffects, rows: pd.DataFrame) -> pd.DataFrame:
    """These overall rows with readable headings, and without the columns that are empty in all of them."""
    named = rows.dropna(subset="stretch_first")
    status = rows["finding"].map({True: "finding"}).astype("str").mask(rows["effect"].isna(), "not testable")
    table = pd.DataFrame(
        {
            "Behaviour": pd.Series(behaviour_labels(rows), rows.index),
            "Modality": rows["modality"].map(plain),
            shown_effect(effects.summary).heading: rows["effect"],
            "95% low": rows["low"],
            "95% high": rows["high"],
            "p": rows["p_value"],
            "Adjusted p": rows["p_adjusted"],
            "q": rows["q_value"],
            "Result": status,
            "Hypothesis": rows["hypothesis"].map({True: "yes"}),
            "Set": rows["finding_set"],
            "Only": rows["found_by"].map(REMARKS),
            "Timing p": rows["timing_p"],
            "Differs in": pd.Series([stretch_name(effects, row) for _, row in named.iterrows()], named.index, "str"),
            "n": rows["n"],
        },
        rows.index,
    )
    if effects.overall["modality"].nunique() == 1:
        table = table.drop(columns="Modality")
    return table.dropna(axis="columns", how="all")


def table_caption(effects: OutcomeEffects) -> str:
    """What the p-values of `effects_table` allow for."""
    caption = (
        "A finding has an adjusted p of at most 0.05. That p allows for all of this outcome's behaviours and groups, "
        f"and comes from {effects.summary['permutations']:,} permutations, which limit how low it can be."
    )
    if effects.overall["hypothesis"].any():
        caption += " A hypothesis has no direction, and its adjusted p allows only for the other hypotheses (Holm)."
    return f"{caption} q is the false discovery rate."


def course_plot(effects: OutcomeEffects, row: pd.Series, course: pd.DataFrame) -> Chart:
    """The effect in each interval, around that of the whole conversation. Only a named stretch is shaded."""
    kind = shown_effect(effects.summary)
    timeline = Timeline.from_settings(effects.summary["settings"])
    indices = range(course["interval_index"].max() + 1)
    dots = _estimates(kind, course, "y", style.ACCENT)
    dots |= {"x": timeline.spans(course["interval_index"]), "name": f"one {timeline.unit} alone"}
    whole: Trace = {"type": "scatter", "mode": "lines", "name": "whole conversation", "hoverinfo": "skip"}
    whole |= {"x": timeline.spans(indices), "y": [row["effect"]] * len(indices), "line": {"color": style.SERIES[1]}}
    shapes = [style.rule("y", kind.no_effect)]
    if pd.notna(row["stretch_first"]):
        edges = {"x0": int(row["stretch_first"]) - 0.5, "x1": int(row["stretch_last"]) + 0.5}
        shapes.append(BAND | edges | {"yref": "paper", "y0": 0, "y1": 1})
    y_axis = _effect_axis(kind, pd.concat([course, row[["low", "high"]].to_frame().T]))
    table = course.assign(interval=timeline.spans(course["interval_index"]))
    return chart(table, [whole, dots], timeline.axis, y_axis, 360, shapes=shapes, showlegend=True)


def course_caption(effects: OutcomeEffects, row: pd.Series) -> str:
    """What the timing test said, and how to read the `course_plot`."""
    unit = Timeline.from_settings(effects.summary["settings"]).unit
    caveat = f"So no {unit} should be singled out."
    if pd.notna(row["stretch_first"]):
        caveat = "That stretch was picked for differing most, which can overstate the difference."
    noise = f"One {unit} is a noisier measure than the whole conversation, so its effect tends to be weaker."
    return f"{timing_sentence(effects, row)} {caveat} {noise}"


def split_plot(effects: OutcomeEffects, row: pd.Series) -> Chart:
    """The overall effect above its parts within and between the people, partners or pairs who recur."""
    kind = shown_effect(effects.summary)
    units = UNITS[effects.summary["split_by"]]
    names = {"overall": "Overall", "within": f"Within {units}", "between": f"Between {units}"}
    behaviour = Behaviour.from_row(row)
    rows = pd.concat([behaviour.rows_in(effects.overall), behaviour.rows_in(effects.split)]).set_index("level")
    table = rows.reindex(list(names))[["effect", "low", "high", "p_value"]].dropna(subset="effect").reset_index()
    dots = _estimates(kind, table, "x", style.ACCENT) | {"y": list(range(len(table)))}
    y_axis = style.labelled_rows(table["level"].map(names))
    return chart(table, [dots], _effect_axis(kind, table), y_axis, 220, shapes=[style.rule("x", kind.no_effect)])


def split_caption(effects: OutcomeEffects) -> str:
    unit = effects.summary["split_by"]
    return (
        f"Within compares the observations of one {unit}, and between compares the means of different {UNITS[unit]}. "
        "Neither is adjusted for the number of tests."
    )


def class_means_plot(effects: OutcomeEffects, row: pd.Series) -> Chart:
    """Each class's mean of the behaviour, as the model estimates it."""
    table = Behaviour.from_row(row).rows_in(effects.class_means)[["class", "mean", "low", "high"]]
    dots = {
        "type": "scatter",
        "mode": "markers",
        "x": table["mean"].tolist(),
        "y": list(range(len(table))),
        "error_x": style.whiskers(table.assign(value=table["mean"])) | {"color": style.ACCENT},
        "marker": {"size": 9, "color": style.ACCENT},
        "hovertemplate": "%{x:.2f}<extra></extra>",
    }
    x_axis = {"title": "Mean, in SD from that of all classes, with 95% interval", "zeroline": False}
    y_axis = style.labelled_rows(table["class"])
    return chart(table, [dots], x_axis, y_axis, 130 + 30 * len(table), shapes=[style.rule("x", 0)])


def raw_data_plot(effects: OutcomeEffects, row: pd.Series, data: pd.DataFrame) -> Chart:
    """The outcome against the behaviour as it was measured, for `data` from `effect_queries.raw_data`."""
    kind = shown_effect(effects.summary)
    y_axis: Trace = {"title": text(effects.outcome), "zeroline": False}
    heights = data["observed"]
    jitter = 0.0
    if heights.isna().all():  # Each class, or no and yes, has a row.
        classes = sorted(data["label"].unique()) if not kind.has_sign else ["no", "yes"]
        heights = data["label"].map({name: place for place, name in enumerate(classes)})
        y_axis |= {"tickvals": list(range(len(classes))), "ticktext": style.texts(classes)}
        jitter = JITTER
    points = data.assign(height=heights)
    sample = points.sample(min(len(points), MOST_DOTS), random_state=0).sort_index()
    outcomes = sample["label"].where(sample["observed"].isna(), sample["observed"].map("{:g}".format))
    dots = {
        "type": "scatter",
        "mode": "markers",
        "name": shown_outcome(effects.summary).noun,
        "x": sample["value"].tolist(),
        "y": (sample["height"] + np.random.default_rng(0).uniform(-jitter, jitter, len(sample))).tolist(),
        "text": [f"{who}: {text(outcome)}" for who, outcome in zip(style.row_names(sample), outcomes, strict=True)],
        "marker": {"size": 6, "opacity": 0.45, "color": style.GREY},
        "hovertemplate": "%{text}<br>behaviour %{x:.3g}<extra></extra>",
    }
    x_axis = {"title": text(behaviour_labels(row.to_frame().T)[0]), "zeroline": False}
    table = data.dropna(axis="columns", how="all")
    return chart(table, [dots, _means(kind, points)], x_axis, y_axis, 360, showlegend=True)


def _means(kind: ShownEffect, points: pd.DataFrame) -> Trace:
    """The behaviour's mean in each class, or else the outcome's in each bin of like values."""
    bins = points["height"]
    look = {"mode": "markers", "name": "class mean"}
    if kind.has_sign:
        bins = np.ceil(points["value"].rank(pct=True) * np.clip(len(points) // FEWEST_IN_BIN, 1, MOST_BINS))
        what = "share of yes" if points["observed"].isna().all() else "mean"
        look = {"mode": "lines+markers", "name": f"{what} among like values"}
    means = points.groupby(bins.to_numpy())[["value", "height"]].mean()
    return look | {
        "type": "scatter",
        "x": means["value"].tolist(),
        "y": means["height"].tolist(),
        "line": {"color": style.ACCENT},
        "marker": {"size": 10, "color": style.ACCENT},
        "hovertemplate": f"behaviour %{{x:.3g}}{', outcome %{y:.3g}' if kind.has_sign else ''}<extra></extra>",
    }


def raw_data_caption(data: pd.DataFrame) -> str:
    caption = "The behaviour over the whole conversation, as measured: nothing is allowed for, and no outlier is moved."
    if len(data) > MOST_DOTS:
        caption += f" The dots are a sample of {MOST_DOTS:,} of {len(data):,}."
    return caption


def companions_table(effects: OutcomeEffects, row: pd.Series) -> pd.DataFrame:
    """The other findings of its set."""
    companions = effects.companions(Behaviour.from_row(row))
    return pd.DataFrame(
        {
            "Goes with": labels(companions),
            "r": companions["r"],
            shown_effect(effects.summary).heading: companions["effect"],
        }
    )
