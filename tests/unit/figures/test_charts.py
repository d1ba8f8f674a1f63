"""What each figure draws, read back from Plotly's own validated objects."""

import base64
import io
import re

import numpy as np
import pandas as pd
import plotly.graph_objects as go
import pytest
from PIL import Image
from sklearn.metrics import roc_auc_score

from convolens.core.figures import conversation, importance, performance, stability, time
from convolens.core.figures.timeline import Minutes

IMPORTANCE = pd.DataFrame(
    {
        "position": range(4),
        "interval_index": [0, 1, 0, 1],
        "modality": ["visual", "visual", "audio", "audio"],
        "side": ["self", "partner", "self", "self"],
        "name": ["AU12_median", "AU12_median", "F0_mean", "F0_mean"],
        "value": [0.01, 0.04, 0.02, 0.03],
        "low": [0.0, 0.03, 0.01, 0.01],
        "high": [0.02, 0.06, 0.03, 0.04],
        "share": [0.1, 0.4, 0.2, 0.3],
        "chance_high": 0.025,
    }
)
TOTALS = pd.DataFrame(
    {"modality": "all", "interval_index": [0, 1], "value": [0.3, 0.7], "low": [0.2, 0.6], "high": [0.5, 0.8]}
).assign(chance_high=0.6)
EFFECTS = pd.DataFrame(
    {"conversation": "c", "participant": list("abcde") * 2, "position": [1] * 5 + [3] * 5}
    | {"value": [1.0, 2, 3, 4, 5] * 2, "shap": [-0.2, -0.1, 0, 0.1, 0.2] + [0.05] * 5}
)


def drawn(chart):
    return go.Figure(chart.figure.to_dict())


def test_interval_bars_stack_up_to_the_totals_that_carry_the_whiskers():
    visual, audio, whiskers, chance = drawn(importance.interval_bars(IMPORTANCE, TOTALS, Minutes(30))).data
    assert (visual.name, visual.x, visual.y, audio.y) == ("visual", ("0-0:30", "0:30-1"), (0.1, 0.4), (0.2, 0.3))
    assert np.add(visual.y, audio.y) == pytest.approx(whiskers.y)
    assert np.add(whiskers.y, whiskers.error_y.array) == pytest.approx(TOTALS["high"])
    assert np.subtract(whiskers.y, whiskers.error_y.arrayminus) == pytest.approx(TOTALS["low"])
    assert chance.y == (0.6, 0.6)
    own = drawn(importance.interval_bars(IMPORTANCE, TOTALS, Minutes(30), "side")).data[0]
    assert own.y == pytest.approx([0.3, 0.3])


def test_a_click_on_the_heatmap_names_the_cell_under_it():
    chart = importance.modality_heatmap(IMPORTANCE, Minutes(60), per_feature=False)
    assert chart.figure.data[0]["z"].tolist() == [[0.1, 0.4], [0.2, 0.3]]
    targets = drawn(chart).data[1]
    assert (targets.x[2], targets.y[2], list(targets.customdata[2])) == ("0-1", "audio", [0, "audio"])


def test_each_top_feature_stands_in_the_row_of_its_label():
    figure = drawn(importance.top_features(IMPORTANCE.nlargest(3, "value"), Minutes(60)))
    labels = figure.layout.yaxis.ticktext
    bars = {labels[row]: value for trace in figure.data for row, value in zip(trace.y, trace.x, strict=True)}
    assert [(value, label.split()[0], label[-3:]) for label, value in bars.items()] == [
        (0.04, "Partner's", "1-2"),
        (0.03, "Own", "1-2"),
        (0.02, "Own", "0-1"),
    ]
    assert figure.layout.shapes[0].x0 == 0.025


def test_the_beeswarm_puts_high_values_where_their_shap_is_and_hides_no_dot():
    shapes = drawn(importance.beeswarm(IMPORTANCE.loc[[1, 3]], EFFECTS, Minutes(60), "estimate")).layout.shapes
    dots = {
        shape.line.color: [
            ((float(left) + float(right)) / 2, float(y))
            for left, y, right in re.findall(r"M(.+?),(.+?)H([^M]+)", shape.path)
        ]
        for shape in shapes
    }
    assert (0.2, 0) in [(round(x, 2), y) for x, y in dots["#6A3FA8"]]
    assert len({dot for shade in dots.values() for dot in shade}) == len(EFFECTS)


def test_the_waterfall_leads_from_the_base_value_to_the_prediction():
    decision = pd.Series({"shap": [0.1, -0.3, 0.02, 0.01], "base_value": 0.5})
    figure = drawn(importance.waterfall(IMPORTANCE, decision, 0.33, "probability of a yes", Minutes(60), count=2))
    assert figure.data[0].x == pytest.approx([-0.3, 0.1, 0.03])
    assert figure.data[0].base == pytest.approx([0.5, 0.2, 0.3])
    assert figure.layout.yaxis.ticktext[-1] == "2 other features"


def test_groups_are_compared_on_the_same_features():
    other = IMPORTANCE.assign(share=[0.7, 0.1, 0.1, 0.1])
    first, second = drawn(importance.groups_by_feature({"a": IMPORTANCE, "b": other}, Minutes(60), count=1)).data
    assert (first.x, second.x) == ((0.4, 0.1), (0.1, 0.7))


def test_the_area_under_the_drawn_curve_is_the_auc():
    random = np.random.default_rng(0)
    yes = random.random(80) < 0.4
    predictions = pd.DataFrame({"label": np.where(yes, "yes", "no"), "score": (yes + random.normal(size=80)).round(1)})
    (curve,) = performance.roc_curves(predictions).figure.data
    assert np.trapezoid(curve["y"], curve["x"]) == pytest.approx(roc_auc_score(yes, predictions["score"]))


def test_the_confusion_matrix_has_true_classes_in_rows():
    (grid,) = performance.confusion_matrix(pd.Series(["no", "no", "yes"]), pd.Series(["yes"] * 3)).figure.data
    assert (list(grid["y"]), grid["z"].tolist()) == (["no", "yes"], [[0, 2], [0, 1]])


def test_dots_and_lines_show_their_values_intervals_and_chance():
    table = pd.DataFrame({"label": ["a", "b"], "value": [0.6, 0.7], "low": [0.5, 0.65], "high": [0.8, 0.75]})
    dots = drawn(performance.dot_plot(table, "AUC", 0.5))
    assert (dots.data[0].x, dots.data[0].y, dots.layout.shapes[0].x0) == ((0.6, 0.7), (0, 1), 0.5)
    lines = drawn(performance.line_plot(table.assign(series="s", x=["0-1", "1-2"]), "Minute", "AUC", 0.4))
    assert lines.data[0].error_y.array == pytest.approx([0.2, 0.05])
    assert lines.layout.yaxis.range == pytest.approx([0.37, 0.83])


def test_jaccard_bars_are_shares_of_the_pairs():
    permuted, real = drawn(stability.jaccard_distribution(np.array([0.5, 0.5, 1.0, 0.9]), np.array([0.0]))).data
    assert (permuted.y[0], sum(real.y), real.x[int(np.argmax(real.y))]) == pytest.approx((1, 1, 0.5))


def test_the_interval_heatmap_is_mirrored():
    pairs = pd.DataFrame({"interval_a": [0, 0, 1], "interval_b": [1, 2, 2], "median_abs_r": [0.1, 0.2, 0.3]})
    values = time.interval_heatmap(pairs, Minutes(60)).figure.data[0]["z"]
    np.testing.assert_array_equal(values, [[np.nan, 0.1, 0.2], [0.1, np.nan, 0.3], [0.2, 0.3, np.nan]])


def test_the_image_is_the_field_of_the_trace_and_speech_is_shaded():
    samples = np.random.default_rng(0).random((3, 224))
    stored = {"samples": samples.ravel(), "units": ["AU04", "AU06", "AU12"], "step": 0.5, "speech": [30.0, 60.0]}
    trace = conversation.stored_trace(pd.Series(stored | {"lost": [], "speech_source": "transcript"}))
    shown = conversation.FaceWindow(stored["units"], trace, 0.0, masked=False, average_first=True)
    source = drawn(conversation.rgb_image(shown)).data[0].source
    pixels = np.asarray(Image.open(io.BytesIO(base64.b64decode(source.partition(",")[2]))))
    scaled = 2 * (samples - samples.min(axis=1, keepdims=True)) / np.ptp(samples, axis=1, keepdims=True) - 1
    angles = np.arccos(scaled.clip(-1, 1))
    expected = np.sin(angles[:, :, None] - angles[:, None, :])
    np.testing.assert_allclose(pixels.transpose(2, 0, 1) / 127.5 - 1, expected, atol=0.01)
    assert len(drawn(conversation.channel_images(shown)).data) == 3
    speech = conversation.trace_lines(shown).figure.data[0]
    assert speech["x"].tolist() == [0.5, 0.5, 1, 1]
