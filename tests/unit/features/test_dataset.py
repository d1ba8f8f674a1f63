import numpy as np

from convolens.core.features.dataset import FeatureDataset
from convolens.core.features.table import FeatureTable, interval_columns


def test_a_gap_that_comes_and_goes_is_missing_data_only_where_its_cause_is_unknown():
    gap = np.nan
    # Each row has pauses and talk in two intervals: one gap, an empty interval, and a feature that it never has.
    values = np.array([[gap, 1, 1, 1], [gap, gap, 1, 1], [gap, 1, gap, 1]])
    features = FeatureTable(interval_columns([("turn_taking", "self", name) for name in ("pause", "talk")], 2), values)
    coverage = FeatureTable(interval_columns([("linguistic", "self", "share")], 2), np.ones((3, 2)))

    def missing(coverage, gaps):
        return FeatureDataset(features, coverage, np.ones(3)).control(gaps).values[:, 1].tolist()

    assert missing(coverage, "all") == [0.25, 0.5, 0.5]
    assert missing(coverage, "unrecorded") == [0, 0.5, 0.5]
    assert missing(coverage, "empty intervals") == [0, 0.5, 0]
    assert missing(coverage.select([False, False]), "unrecorded") == [0.25, 0.5, 0.5]
