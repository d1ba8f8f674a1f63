"""Equal parts, and features of the whole conversation, on transcripts whose values can be worked out by hand."""

import numpy as np
import pandas as pd
import pytest

import convolens
from convolens.core.errors import InputError
from convolens.core.evaluation.ablations import Ablation
from convolens.core.evaluation.sensitivity import alternatives
from convolens.core.features.intervals import WHOLE, Grid
from convolens.core.features.table import FeatureTable, columns_in
from convolens.core.figures.timeline import Timeline
from convolens.core.study.settings_file import load_settings
from convolens.core.study.understanding_text import describe
from tests.helpers import write
from tests.integration.pipelines.test_check import checked


def talk_study(folder, lengths, settings=""):
    """Ann talks for 2 s in every 10 s of the first two minutes, and for 5 s in every 10 s after that."""
    rows = ["conversation,participant,speaker,transcript,end"]
    for number, seconds in enumerate(lengths):
        lines = ["start,end,speaker,text"]
        for time in range(0, seconds, 10):
            lines += [f"{time},{time + (2 if time < 120 else 5)},Ann,well then", f"{time + 6},{time + 9},Ben,I see"]
        write(folder, f"t{number}.csv", "\n".join(lines))
        rows += [f"c{number},{name}{number},{name},t{number}.csv,{seconds}" for name in ("Ann", "Ben")]
    write(folder, "recordings.csv", "\n".join(rows))
    write(folder, "study.toml", f'language = "en"\ntext.similarity = false\n{settings}')
    return folder


def anns_values(folder, name="talk_time", **settings):
    """By interval, a value per conversation."""
    features = convolens.load_study(folder, jobs=1, **settings).features()
    own = features[(features["name"] == name) & (features["side"] == "self")]
    own = own[own["participant"].str.startswith("Ann")]
    by_interval = own.groupby(own["interval_index"].fillna(WHOLE))["value"]
    return {index: pytest.approx(values.tolist(), nan_ok=True) for index, values in by_interval}


def test_the_whole_conversation_has_the_later_intervals_by_their_recorded_time(tmp_path):
    talk_study(tmp_path, [120, 220, 260])
    whole = [0.2, (120 * 0.2 + 100 * 0.5) / 220, (120 * 0.2 + 120 * 0.5) / 240]
    assert anns_values(tmp_path) == {WHOLE: whole, 0: [0.2] * 3, 1: [0.2] * 3}
    assert anns_values(tmp_path, intervals={"count": 1, "whole": True}) == {WHOLE: whole, 0: [0.2] * 3}
    assert WHOLE in anns_values(tmp_path, "speech_rate")  # From a later stage.
    result = checked(tmp_path)
    assert "9.7 of 10.0 recorded minutes are used (97%), in 2 intervals of 60 s and in" in "\n".join(describe(result))
    assert [item.names for item in result.left_out if item.step == "intervals"] == [["240 to 260 s"]]


@pytest.mark.parametrize(
    ("lengths", "settings"),
    [
        ([140, 140], {}),
        ([120, 240], {"preset": "paper", "speech": {"turn_taking": True}}),
        ([120, 240], {"intervals": {"count": 2}}),
        ([120, 240], {"intervals": {"whole": False}}),
    ],
)
def test_where_the_whole_conversation_is_not_added(tmp_path, lengths, settings):
    assert anns_values(talk_study(tmp_path, lengths), **settings) == {0: [0.2, 0.2], 1: [0.2, 0.2]}


def test_parts_are_equal_shares_of_each_conversation_and_lose_nothing(tmp_path):
    talk_study(tmp_path, [90, 180, 360, 240], "intervals = {seconds = 30, count = 2}")
    parts = {0: [0.2] * 4, 1: [0.2, 0.2, 0.5, 0.35], 2: [0.2, 0.5, 0.5, 0.5]}
    assert anns_values(tmp_path, intervals={"parts": 3}) == parts
    result = checked(tmp_path, "intervals.parts=3")
    assert "14.5 of 14.5 recorded minutes are used (100%), in 3 equal parts" in "\n".join(describe(result))
    assert not [item for item in result.left_out if item.step == "intervals"]

    results = convolens.load_study(tmp_path, jobs=1, intervals={"parts": 3}).run()
    assert results.table("coverage")["share"].to_numpy() == pytest.approx(1)
    assert "over 3 equal parts of each conversation" in results.report().read_text("utf-8")
    assert list(results.plot("coverage").data[0].x) == ["1 of 3", "2 of 3", "3 of 3"]


def test_a_pseudo_pair_has_the_parts_that_the_stranger_fills():
    assert [Grid(100, 3).filled_by(seconds).count for seconds in (90, 260, 299, 900)] == [0, 2, 3, 3]


def test_simulated_speakers_who_ignore_each_other_show_no_synchrony_in_parts(tmp_path):
    random = np.random.default_rng(0)
    lengths = random.integers(60, 400, 40)
    talk_study(tmp_path, lengths, 'speech.transcript_times = "trust"')
    for number, seconds in enumerate(lengths):
        times = {name: np.cumsum(random.uniform(0.5, 5, 2 * seconds)).reshape(-1, 2) for name in ("Ann", "Ben")}
        lines = [f"{start},{end},{name},well" for name in times for start, end in times[name] if start < seconds]
        write(tmp_path, f"t{number}.csv", "\n".join(["start,end,speaker,text", *lines]))
    synchrony = convolens.load_study(tmp_path, jobs=1, intervals={"parts": 3}).run().table("synchrony")
    assert {"talk_difference", "overlap_time"} <= set(synchrony["name"])
    assert synchrony["p_adjusted"].min() > 0.05


@pytest.mark.parametrize("other", ["seconds = 60", "count = 2"])
def test_parts_with_another_way_to_cut_is_refused(tmp_path, other):
    with pytest.raises(InputError, match="take out 'seconds' and 'count'"):
        load_settings(write(tmp_path, "study.toml", f"[intervals]\nparts = 3\n{other}"))


def test_seconds_on_the_command_line_replace_the_files_parts(tmp_path):
    intervals = load_settings(write(tmp_path, "study.toml", "intervals.parts = 3"), ["intervals.seconds=30"]).intervals
    assert (intervals.parts, intervals.seconds) == (None, 30)


def test_the_words_for_intervals():
    parts = Timeline.from_settings(load_settings(None, ["intervals.parts=3"]).model_dump())
    released = Timeline.from_settings({"intervals": {"seconds": 90, "count": None}})
    assert [parts.label(1), released.label(1), parts.label(None)] == [
        "part 2 of 3",
        "minute 1:30-3",
        "whole conversation",
    ]


def test_sensitivity_varies_the_parts_and_keeps_the_whole():
    recut = [one for one in alternatives(load_settings(None, ["intervals.parts=3"]), False, 3) if one.changes_features]
    assert [(one.label, one.settings.intervals.parts) for one in recut] == [("parts_6", 6), ("parts_2", 2)]
    for whole in (True, False):
        recut = [one for one in alternatives(load_settings(), False, 4, whole) if one.changes_features]
        assert [one.settings.intervals.limit for one in recut] == ([None, None] if whole else [8, 2])


def test_a_behaviour_is_taken_over_the_whole_and_no_ablation_sees_it():
    values = np.array([[1, 9, 9], [3, 0, 0], [np.nan, 1, 3]])
    table = FeatureTable(columns_in([("visual", "self", "smile")], [WHOLE, 0, 1]), values)
    assert table.over_conversation().values.ravel().tolist() == [1, 3, 2]
    for ablation in (Ablation("shuffled"), Ablation("without", 0)):
        assert WHOLE not in set(ablation.table(table, 0).columns["interval_index"])


def test_a_features_table_keeps_every_interval_and_gains_the_whole_on_request(tmp_path):
    write(tmp_path, "recordings.csv", "conversation,participant\nc0,Ann0\nc1,Ann1")
    rows = {"conversation": ["c0", "c1", "c1"], "participant": ["Ann0", "Ann1", "Ann1"], "interval_index": [0, 0, 1]}
    pd.DataFrame(rows).assign(lean=[1, 2, 6]).to_csv(tmp_path / "f.csv", index=False)
    write(tmp_path, "study.toml", 'features = "f.csv"')
    assert anns_values(tmp_path, "lean") == {0: [1, 2], 1: [np.nan, 6]}
    assert anns_values(tmp_path, "lean", intervals={"whole": True, "count": 1}) == {WHOLE: [1, 4], 0: [1, 2]}
    with pytest.raises(InputError, match="numbers 2 intervals, but the settings say parts = 1"):
        anns_values(tmp_path, "lean", intervals={"parts": 1})
