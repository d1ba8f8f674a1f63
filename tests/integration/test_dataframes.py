"""DataFrames as pandas leaves them after a merge or an aggregation."""

import numpy as np
import pandas as pd
import pytest

import convolens

IDS = ["conversation", "participant"]
RECORDINGS = pd.DataFrame({"conversation": [1, 1, 2, 2], "participant": [1, 2, 3, 4], 5: [True, False, False, True]})


def own_features(results):
    features = results.table("features").query("side == 'self'")
    return features.pivot(index="participant", columns="name", values="value").to_dict()


def test_float_ids_column_levels_and_durations_are_read_as_meant():
    pauses = pd.concat([RECORDINGS[IDS]] * 2).assign(pause=pd.to_timedelta(np.arange(8), unit="s"))
    features = pauses.groupby(IDS).agg(["mean", "max"])
    recordings = RECORDINGS.astype({"participant": float, "conversation": "category"})
    results = convolens.analyse(recordings, features, outcomes=recordings.columns[2:], jobs=1)
    assert own_features(results) == {
        "pause_mean": {"1": 2, "2": 3, "3": 4, "4": 5},
        "pause_max": {"1": 4, "2": 5, "3": 6, "4": 7},
    }
    decisions = results.table("observations").set_index("participant")["label"]
    assert decisions.to_dict() == {"1": "yes", "2": "no", "3": "no", "4": "yes"}


def test_a_series_is_one_feature_and_is_saved_into_a_new_folder(tmp_path):
    smile = RECORDINGS.assign(smile=[0.5, 1.5, 2.5, 3.5]).set_index(IDS)["smile"]
    saved = convolens.analyse(RECORDINGS, smile, outcomes=[5], jobs=1).save(tmp_path / "new" / "kept.duckdb")
    assert own_features(convolens.open_results(saved)) == {"smile": {"1": 0.5, "2": 1.5, "3": 2.5, "4": 3.5}}


def test_without_files_the_durations_come_from_start_and_end():
    recordings = RECORDINGS.assign(start=[10, 10, None, None], end=[310, 310, 450, 450])
    results = convolens.analyse(recordings, RECORDINGS[IDS].assign(laughs=[1, 2, 3, 4]), outcomes=[5], jobs=1)
    assert results.table("recordings").sort_values("participant")["duration"].tolist() == [300, 300, 450, 450]


@pytest.mark.parametrize(
    ("features", "message"),
    [
        (np.zeros((4, 2)), "'features' should be a pandas DataFrame .* 'ndarray'"),
        (RECORDINGS[[*IDS, "participant"]], "'features' has several columns called 'participant'"),
    ],
)
def test_what_is_no_table_is_refused_by_its_argument(features, message):
    with pytest.raises(convolens.InputError, match=message):
        convolens.analyse(RECORDINGS, features, jobs=1)
