import pandas as pd
import pytest

import convolens

IDS = {"conversation": ["a", "a", "b", "b", "c", "c"], "participant": [1, 2, 3, 4, 5, 6]}
FEATURES = pd.DataFrame(IDS | {"smile": [0.1, 0.4, 0.2, 0.9, 0.5, 0.3]})


def analyse(columns, features=FEATURES, **arguments):
    recordings = pd.DataFrame(IDS | columns)
    return convolens.analyse(recordings, features, only="features", jobs=1, **arguments)


def test_the_types_of_pandas_become_outcomes_and_covariates():
    scale = pd.CategoricalDtype(["low", "middle", "high"], ordered=True)
    columns = {
        "Again": pd.array([True, False, None, True, False, False], "boolean"),
        "liking": pd.array([1, 5, None, 3, 2, 2], "Int64"),
        "warmth": pd.Series(["high", "low", "middle", None, "low", "low"], dtype=scale),
        "task": pd.Categorical([1, 1, 2, 2, 3, 3]),
        "wave": pd.Categorical([1, 1, 2, 2, 3, 3]),
        "decision": ["not", "asked", "for", "", "", ""],
    }
    outcomes = {"Again": None, "liking": {}, "warmth": {}, "task": {}, "high": {"column": "liking", "at_least": 3}}
    results = analyse(columns, outcomes=outcomes, covariates="wave")
    observations = results.table("observations").set_index("outcome")
    assert set(observations.index) == set(outcomes)
    assert list(observations.loc["Again", "label"]) == ["yes", "no", "yes", "no", "no"]
    assert list(observations.loc["high", "label"]) == ["no", "yes", "yes", "no", "no"]
    assert list(observations.loc["liking", "observed"]) == [1, 5, 3, 2, 2]
    assert list(observations.loc["warmth", "observed"]) == [3, 1, 2, 1, 1]
    assert list(observations.loc["task", "label"]) == ["1", "2", "3"]
    assert "Covariate 'wave', categorical" in results.table("runs")["log"][0]


@pytest.mark.parametrize(
    ("columns", "arguments", "expected"),
    [
        (
            {"y": [1, 2, "x", 4, 5, 6], "note": ["two\nlines"] * 6},
            {"outcomes": "y"},
            ["recordings.iloc[2]: 'y' should be a number", 'in the argument outcomes["y"].'],
        ),
        ({"y": [1, 2, -99, 4, 5, 6]}, {"outcomes": "y"}, ["recordings: column 'y'", "missing_values=[-99]"]),
        ({"liking": range(6)}, {"outcomes": "likng"}, ["the call names 'likng'", "Did you mean 'liking'?"]),
        ({"y": range(6)}, {"outcomes": "y", "covariates": "y"}, ["'y' is both an outcome and a covariate"]),
        ({"y": range(6)}, {"outcomes": {"y": "number"}}, ["should have a dict of settings"]),
        ({"y": [None] * 6}, {"outcomes": "y"}, ["take 'y' out of 'outcomes'"]),
        ({"decision": range(6)}, {}, ["in the argument 'decisions'", 'outcomes=["decision"]']),
        ({"participant": [1, 1, 3, 4, 5, 6]}, {}, ["recordings.iloc[1]", "already in recordings.iloc[0]"]),
        ({}, {"features": FEATURES.assign(interval_index=1)}, ['feature_settings={"first_interval": 1}']),
        ({}, {"features": FEATURES.drop(columns="participant")}, ["'features' needs the columns"]),
        ({}, {"sed": 1}, ["There is no setting 'sed'"]),
    ],
)
def test_errors_speak_of_dataframes_and_arguments(columns, arguments, expected):
    with pytest.raises(convolens.InputError) as refusal:
        analyse(columns, **arguments)
    message = str(refusal.value)
    assert all(part in message for part in expected), message
    assert not any(word in message for word in (".toml", ".csv", "convolens-"))


def test_the_coding_of_decisions_holds_for_a_lone_outcome():
    results = analyse({"liking": [1, 2, 3, 4, 5, 6]}, outcomes=["liking"], decisions={"at_least": 5})
    assert list(results.table("observations")["label"]) == ["no"] * 4 + ["yes"] * 2


def test_the_features_table_can_have_settings():
    results = analyse({}, FEATURES.assign(interval_index=1), feature_settings={"first_interval": 1})
    assert set(results.table("features")["interval_index"]) == {0}
